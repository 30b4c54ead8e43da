#include "lib/import/pprof/mapped.h"

#include <string.h>
#include <sys/stat.h>

struct mappings mapped_parse(char *text)
{
    struct mappings mappings = {0};

    for (char *line; (line = strsep(&text, "\n"));) {
        struct mapped_file file = {.start = strtoull(line, &line, 16)};
        if (*line != '-')
            continue;
        file.end = strtoull(line + 1, &line, 16);
        if (!strchr(take_word(&line), 'x'))
            continue;
        file.offset = strtoull(take_word(&line), NULL, 16);
        take_word(&line);
        file.inode = strtoull(take_word(&line), NULL, 10);
        file.path = trimmed(line);
        array_push(&mappings.files, file);
    }
    array_sort(&mappings.files, array_compare_keys);
    return mappings;
}

/* The profile has no build ids, so only the inode tells that a file is the one that ran.  */
static void open_file(struct mapped_file *file)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    struct stat status;

    file->is_tried = true;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_ino != file->inode)
        return;
    file->session = dwfl_begin(&callbacks);
    file->module = dwfl_report_elf(file->session, file->path, file->path, -1, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
}

/* The address in MODULE of what lies at OFFSET in its file, or 0.  */
static uint64_t address_at(Dwfl_Module *module, uint64_t offset)
{
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    GElf_Phdr header;

    for (int i = 0; elf && gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_LOAD && offset - header.p_offset < header.p_filesz)
            return offset - header.p_offset + header.p_vaddr + bias;
    return 0;
}

static struct frame look_up(struct mappings *mappings, uint64_t address)
{
    struct mapped_file *file = array_floor(&mappings->files, address);

    if (!file || address >= file->end)
        return (struct frame){0};
    if (!file->is_tried)
        open_file(file);

    struct frame frame = {.module = file->path};
    const uint64_t own =
        file->module ? address_at(file->module, address - file->start + file->offset) : 0;
    if (own) {
        Dwfl_Line *source = dwfl_module_getsrc(file->module, own);
        int line = 0;

        frame.function = dwfl_module_addrname(file->module, own);
        frame.file = source ? dwfl_lineinfo(source, NULL, &line, NULL, NULL, NULL) : NULL;
        frame.line = (uint32_t)line;
    }
    return frame;
}

/* A return address may already belong to the next function.  */
struct frame mapped_frame(struct import *import, struct mappings *mappings, uint64_t address,
                          bool is_return)
{
    const uint64_t key[] = {address, is_return};
    struct frame *frame = TABLE_GET(&mappings->frames, key, struct frame);

    if (frame->function)
        return *frame;
    *frame = look_up(mappings, address - is_return);
    frame->function =
        frame->function
            ? IMPORT_TEXT(import, "%.*s", (int)strcspn(frame->function, "@"), frame->function)
            : IMPORT_TEXT(import, "0x%llx", (unsigned long long)address);
    return *frame;
}

void mapped_free(struct mappings *mappings)
{
    ARRAY_EACH (file, &mappings->files)
        dwfl_end(file->session);
    array_free(&mappings->files);
    table_free(&mappings->frames);
}
