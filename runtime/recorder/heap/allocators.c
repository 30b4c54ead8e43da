#include "runtime/recorder/heap/allocators.h"

#include <fnmatch.h>
#include <string.h>
#include <inttypes.h>

/* The first pattern that fits decides.  jemalloc may have been built with the prefix "je_".  */
static const struct {
    const char *pattern;
    enum allocator_kind kind;
} functions[] = {
    {"malloc", ALLOCATOR_MALLOC},
    {"valloc", ALLOCATOR_MALLOC},
    {"pvalloc", ALLOCATOR_MALLOC},
    {"mallocx", ALLOCATOR_MALLOC},
    {"malloc_with_usize", ALLOCATOR_MALLOC},
    {"memalign", ALLOCATOR_MEMALIGN},
    {"aligned_alloc", ALLOCATOR_MEMALIGN},
    {"calloc", ALLOCATOR_CALLOC},
    {"calloc_with_usize", ALLOCATOR_CALLOC},
    {"posix_memalign", ALLOCATOR_POSIX_MEMALIGN},
    {"realloc", ALLOCATOR_REALLOC},
    {"realloc_with_usize", ALLOCATOR_REALLOC},
    {"rallocx", ALLOCATOR_REALLOC},
    {"free", ALLOCATOR_FREE},
    {"free_sized", ALLOCATOR_FREE},
    {"free_aligned_sized", ALLOCATOR_FREE},
    {"free_with_usize", ALLOCATOR_FREE},
    {"dallocx", ALLOCATOR_FREE},
    {"sdallocx", ALLOCATOR_FREE},
    {"_Zn[wa]m", ALLOCATOR_NEW},
    {"_Zn[wa]mSt11align_val_t", ALLOCATOR_ALIGNED_NEW},
    {"_Zn[wa]mRKSt9nothrow_t", ALLOCATOR_MALLOC},
    {"_Zn[wa]mSt11align_val_tRKSt9nothrow_t", ALLOCATOR_MALLOC},
    {"_Zd[la]Pv", ALLOCATOR_FREE},
    {"_Zd[la]Pvm", ALLOCATOR_FREE},
    {"_Zd[la]Pv*_t", ALLOCATOR_FREE},
};

/* What a module's symbols show.  */
struct survey {
    ARRAY(struct allocator_entry) plain; /* Without the prefix, with it, and C++'s operators.  */
    ARRAY(struct allocator_entry) prefixed;
    ARRAY(struct allocator_entry) operators;
    bool has_malloc;
    bool is_known;          /* The functions without the prefix are an allocator's.  */
    bool has_own_operators; /* And so are the operators.  */
};

static void survey_symbol(struct survey *survey, const char *name, const GElf_Sym *symbol)
{
    const bool has_prefix = strncmp(name, "je_", strlen("je_")) == 0;
    const char *bare = has_prefix ? name + strlen("je_") : name;

    survey->has_malloc |= strcmp(name, "malloc") == 0 && GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    survey->is_known |= strcmp(name, "__libc_malloc") == 0 || strcmp(name, "mallocx") == 0;
    survey->has_own_operators |= strstr(name, "handleOOMmb") || strcmp(name, "tc_new") == 0;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (functions[i].pattern[0] != bare[0] || fnmatch(functions[i].pattern, bare, 0) != 0)
            continue;

        const struct allocator_entry entry = {
            symbol->st_value, symbol->st_value + symbol->st_size, functions[i].kind,
            strcmp(bare, "malloc") == 0          ? SERVES_NEW
            : strcmp(bare, "aligned_alloc") == 0 ? SERVES_ALIGNED_NEW
                                                 : SERVES_NONE};
        if (bare[0] == '_')
            array_push(&survey->operators, entry);
        else if (has_prefix)
            array_push(&survey->prefixed, entry);
        else
            array_push(&survey->plain, entry);
        return;
    }
}

static void survey_symbols(struct survey *survey, const struct module *module, const char *table)
{
    GElf_Shdr header;
    Elf_Scn *section = binary_section(&module->binary, table, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;

    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(module->binary.elf, header.sh_link, symbol.st_name);

        if (name && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            survey_symbol(survey, name, &symbol);
    }
}

static void add_entry(struct module *module, struct allocator_entry entry)
{
    ARRAY_EACH (known, &module->allocators) {
        if (known->start == entry.start) {
            known->serves = known->serves ? known->serves : entry.serves;
            return;
        }
    }
    array_push(&module->allocators, entry);
}

/* Operators come last, since they need the others.  */
static void find_allocators(struct module *module, struct output *output)
{
    struct survey survey = {0};

    module->has_sought_allocators = true;
    survey_symbols(&survey, module, ".dynsym");
    survey_symbols(&survey, module, ".symtab");
    survey.has_own_operators |= strstr(basename(module->path), "libjemalloc") != NULL;
    ARRAY_EACH (entry, &survey.plain)
        if (survey.is_known)
            add_entry(module, *entry);
    ARRAY_EACH (entry, &survey.prefixed)
        add_entry(module, *entry);
    ARRAY_EACH (entry, &survey.operators) {
        if (!survey.has_own_operators)
            entry->kind = ALLOCATOR_KINDS;
        add_entry(module, *entry);
    }
    module->has_own_malloc = survey.has_malloc && !survey.is_known;
    if (module->has_own_malloc)
        output_notice(output, 0,
                      "%s has a malloc of its own, so --heap sees only what that takes from "
                      "glibc's or jemalloc",
                      module->path);
    array_free(&survey.plain);
    array_free(&survey.prefixed);
    array_free(&survey.operators);
}

struct diverter {
    struct diversions diversions;
    const struct module *module;
    const uint64_t *hooks;
};

/* A function too short for a jump only leads to another.  */
static bool make_annex(void *state, uint64_t address, byte_array *code, struct failure *failure)
{
    struct diverter *diverter = state;
    struct diversions *diversions = &diverter->diversions;
    uint64_t servers[SERVES_ALIGNED_NEW + 1] = {0};

    diversions->annex = address;
    diversions->code = code;
    diversions->patches.count = diversions->stand_ins.count = 0;
    ARRAY_EACH (entry, &diverter->module->allocators) {
        const bool is_new = entry->kind == ALLOCATOR_NEW || entry->kind == ALLOCATOR_ALIGNED_NEW;
        const uint64_t server =
            !is_new ? 0 : servers[entry->kind == ALLOCATOR_NEW ? SERVES_NEW : SERVES_ALIGNED_NEW];

        if (entry->kind == ALLOCATOR_KINDS || entry->end - entry->start < arch_diversion_reach)
            continue;
        servers[entry->serves] =
            arch_divert(diversions, &(struct diversion){entry->start, entry->end - entry->start,
                                                        diverter->hooks[entry->kind], server,
                                                        diverter->hooks[ALLOCATOR_KINDS]});
        if (!servers[entry->serves] || (is_new && !server))
            return FAIL(failure, "the start of its function at %#" PRIx64 " cannot be moved",
                        entry->start);
    }
    return true;
}

static void note_diversions(struct process *process, struct module *module,
                            const struct diversions *diversions)
{
    ARRAY_EACH (stand_in, &diversions->stand_ins)
        if (stand_in->end > stand_in->start)
            array_push(&process->stand_ins, *stand_in);
    array_sort(&process->stand_ins, array_compare_keys);
    module->diverted.count = 0;
    ARRAY_EACH (patch, &diversions->patches)
        array_push(&module->diverted, patch->address);
    array_sort(&module->diverted, array_compare_keys);
}

bool divert_allocator(struct target *target, const struct mapping *mapping, struct output *output)
{
    struct module *module = mapping->module;
    uint64_t hooks[ALLOCATOR_KINDS + 1];
    struct diverter diverter = {{.binary = &module->binary, .bias = mapping->bias}, module, hooks};
    struct failure failure;
    bool has_any = false;

    if (!module->has_sought_allocators && module->descriptor >= 0 && !module_is_linker(module))
        find_allocators(module, output);
    ARRAY_EACH (entry, &module->allocators)
        has_any |= entry->kind != ALLOCATOR_KINDS;
    if (!has_any)
        return !module->has_own_malloc;
    memcpy(hooks, target->message->allocators, sizeof hooks);

    const bool is_done =
        target_add_annex(target, mapping, module->allocators.count * DIVERSION_SIZE, make_annex,
                         &diverter, &failure) &&
        target_clear_the_way(target, mapping, &diverter.diversions.patches, &failure) &&
        target_patch(target, mapping, &diverter.diversions.patches, false, &failure);
    if (is_done)
        note_diversions(target->process, module, &diverter.diversions);
    else
        output_notice(output, 0, "--heap cannot follow the allocator in %s: %s", module->path,
                      failure.message);
    target_release_threads(target);
    array_free(&diverter.diversions.patches);
    array_free(&diverter.diversions.stand_ins);
    return is_done;
}

bool is_diverted(const struct module *module, uint64_t address)
{
    const uint64_t *start = array_floor(&module->diverted, address);

    return start && address - *start < arch_diversion_reach;
}

bool is_operator_new(const struct stack_frame *frame)
{
    if (frame->module && !frame->range)
        ARRAY_EACH (entry, &frame->module->allocators)
            if (frame->address >= entry->start && frame->address < entry->end)
                return true;
    return false;
}
