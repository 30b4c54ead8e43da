#include "lib/format/object.h"

#include "lib/format/dictionary.h"

#include <string.h>

/* A dictionary has addresses of 8 bytes, in code, and offsets of 4, in itself.  Those are all the
   kinds of relocation that it takes, on any machine.  */
static void relocate(Elf *elf, Elf_Scn *relocations, const GElf_Shdr *header,
                     Elf_Data *large_indexes, uint8_t *bytes, size_t size)
{
    Elf_Data *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
    GElf_Rela entry;

    for (int i = 0; gelf_getrela(elf_getdata(relocations, NULL), i, &entry); i++) {
        GElf_Sym symbol;
        GElf_Word index;
        GElf_Shdr target;

        if (!gelf_getsymshndx(symbols, large_indexes, (int)GELF_R_SYM(entry.r_info), &symbol,
                              &index))
            continue;
        index = symbol.st_shndx == SHN_XINDEX ? index : symbol.st_shndx;

        const uint64_t value = ((uint64_t)index << 32) + symbol.st_value + (uint64_t)entry.r_addend;
        const size_t width =
            gelf_getshdr(elf_getscn(elf, index), &target) && (target.sh_flags & SHF_ALLOC) ? 8 : 4;
        const uint64_t word = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB
                                  ? htobe64(value << 8 * (sizeof value - width))
                                  : htole64(value);
        if (entry.r_offset < size && size - entry.r_offset >= width)
            memcpy(bytes + entry.r_offset, &word, width);
    }
}

/* Appends all the sections called NAME.  */
static void append_sections(Elf *elf, const char *name, byte_array *out)
{
    size_t names = 0;
    size_t count = 0;
    Elf_Data *large_indexes = NULL;
    GElf_Shdr header;

    elf_getshdrstrndx(elf, &names);
    elf_getshdrnum(elf, &count);

    struct part {
        size_t start; /* In OUT.  */
        size_t size;
    } *parts = MEMORY_NEW(struct part, count + 1);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        Elf_Data *data = found && strcmp(found, name) == 0 ? elf_getdata(section, NULL) : NULL;

        if (found && header.sh_type == SHT_SYMTAB_SHNDX)
            large_indexes = elf_getdata(section, NULL);
        if (data && data->d_buf) {
            parts[elf_ndxscn(section)] = (struct part){out->count, data->d_size};
            put_bytes(out, data->d_buf, data->d_size);
        }
    }

    GElf_Ehdr file;
    const bool is_object = gelf_getehdr(elf, &file) && file.e_type == ET_REL;
    for (Elf_Scn *section = NULL; is_object && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_info < count && parts[header.sh_info].size)
            relocate(elf, section, &header, large_indexes, out->items + parts[header.sh_info].start,
                     parts[header.sh_info].size);
    free(parts);
}

void object_read_dictionary(Elf *elf, byte_array *out)
{
    append_sections(elf, DICTIONARY_UNIT_SECTION, out);
    append_sections(elf, DICTIONARY_SECTION, out);
}
