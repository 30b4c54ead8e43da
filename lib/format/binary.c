#include "lib/format/binary.h"

#include "lib/format/object.h"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <string.h>

/* About what its readers allocate for each byte of a dictionary.  */
enum {
    MEMORY_PER_BYTE = 16
};

static void read_segments(struct binary *binary)
{
    size_t count = 0;

    elf_getphdrnum(binary->elf, &count);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(binary->elf, (int)i, &header))
            break;
        if (header.p_type == PT_LOAD)
            array_push(&binary->segments, {header, NULL});
    }
}

static bool read_dictionary(struct binary *binary, struct failure *failure)
{
    object_read_dictionary(binary->elf, &binary->encoded);
    memory_expect(MEMORY_PER_BYTE * binary->encoded.count);
    if (binary->encoded.count && binary->segments.count == 0)
        return FAIL(failure, "it is an object file; link it first");
    if (dictionary_skim(&binary->dictionary, binary->encoded.items, binary->encoded.count, failure))
        return true;
    dictionary_free(&binary->dictionary);
    array_free(&binary->encoded);
    return false;
}

void binary_resume(struct binary *binary, int descriptor)
{
    const void *build_id;

    /* Not mapped: a file that shrank meanwhile would kill the reader.  */
    binary->elf = elf_begin(descriptor, ELF_C_READ, NULL);

    const ssize_t size =
        elf_kind(binary->elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(binary->elf, &build_id) : 0;
    if (size > 0)
        binary->build_id = (struct cursor){build_id, (size_t)size, false};
}

bool binary_open(struct binary *binary, int descriptor, struct failure *failure)
{
    elf_version(EV_CURRENT);
    *binary = (struct binary){0};
    binary_resume(binary, descriptor);
    if (elf_kind(binary->elf) != ELF_K_ELF)
        return FAIL(failure, "not an ELF executable or library");
    read_segments(binary);
    return read_dictionary(binary, failure);
}

void binary_suspend(struct binary *binary)
{
    ARRAY_EACH (segment, &binary->segments)
        segment->bytes = NULL;
    binary->build_id = (struct cursor){0};
    elf_end(binary->elf);
    binary->elf = NULL;
}

void binary_free(struct binary *binary)
{
    dictionary_free(&binary->dictionary);
    array_free(&binary->encoded);
    array_free(&binary->segments);
    array_free(&binary->functions);
    elf_end(binary->elf);
    *binary = (struct binary){0};
}

struct binary_segment *binary_segment_at(const struct binary *binary, uint64_t address)
{
    ARRAY_EACH (segment, &binary->segments)
        if (address - segment->header.p_vaddr < segment->header.p_memsz)
            return segment;
    return NULL;
}

const uint8_t *binary_bytes(struct binary *binary, uint64_t address, size_t size)
{
    struct binary_segment *segment = binary_segment_at(binary, address);

    if (!segment)
        return NULL;

    const GElf_Phdr *header = &segment->header;
    uint64_t offset = address - header->p_vaddr;
    if (offset > header->p_filesz || size > header->p_filesz - offset)
        return NULL;
    if (!segment->bytes) {
        Elf_Data *data = elf_getdata_rawchunk(binary->elf, (int64_t)header->p_offset,
                                              header->p_filesz, ELF_T_BYTE);
        if (!data)
            return NULL;
        segment->bytes = data->d_buf;
    }
    return segment->bytes + offset;
}

Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header)
{
    size_t names;

    if (!binary->elf || elf_getshdrstrndx(binary->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(binary->elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

/* From .eh_frame itself, because static programs have no .eh_frame_hdr.  */
const number_array *binary_functions(struct binary *binary)
{
    GElf_Shdr header;
    Elf_Scn *section =
        binary->has_read_functions ? NULL : binary_section(binary, ".eh_frame", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

    binary->has_read_functions = true;
    if (!data || !data->d_buf)
        return &binary->functions;

    const unsigned char *identity = (const unsigned char *)elf_getident(binary->elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;
         dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0; offset = next) {
        struct cursor start = {entry.fde.start, sizeof(int32_t), false};
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (long)start.left)
            continue;

        /* Compilers give the start as a distance from where they give it.  */
        array_push(&binary->functions, header.sh_addr + (entry.fde.start - (uint8_t *)data->d_buf) +
                                           (int32_t)get_word(&start, sizeof(int32_t),
                                                             identity[EI_DATA] == ELFDATA2MSB));
    }
    array_sort(&binary->functions, array_compare_keys);
    return &binary->functions;
}

uint64_t binary_function_start(struct binary *binary, uint64_t address)
{
    const uint64_t *start = array_floor(binary_functions(binary), address);

    return start ? *start : 0;
}
