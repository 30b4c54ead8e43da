/* Names for sampled code that was built without the plugin, and machine code for reports to show.
 */
#include "runtime/recorder/process/module.h"

#include <elfutils/libdwfl.h>
#include <string.h>
#include <unistd.h>

struct symbol {
    uint64_t start;
    uint64_t size;
    const char *name;
    int rank;
    bool is_written; /* Its code.  */
};

typedef ARRAY(struct symbol) symbol_array;

/* Of several names for one function, users know the one that is public and plain.  */
static int best_name_last(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;

    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : strcmp(b->name, a->name);
}

static int rank_of(const char *name, const GElf_Sym *symbol)
{
    bool is_old_version = strchr(name, '@') && !strstr(name, "@@");

    return 8 * (symbol->st_size == 0) + 4 * is_old_version +
           2 * (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) + (name[0] == '_');
}

static symbol_array read_symbols(const struct module *module, Dwfl_Module *debug)
{
    static const char *const linkage_tables[] = {".plt", ".plt.sec", ".plt.got"};
    symbol_array symbols = {0};

    for (int i = 1, count = dwfl_module_getsymtab(debug); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(debug, i, &symbol, &start, NULL, NULL, NULL);
        if (name && symbol.st_shndx != SHN_UNDEF &&
            (GELF_ST_TYPE(symbol.st_info) == STT_FUNC ||
             GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC))
            array_push(&symbols, {start, symbol.st_size, name, rank_of(name, &symbol), false});
    }
    for (size_t i = 0; i < COUNT_OF(linkage_tables); i++) {
        GElf_Shdr header;
        if (binary_section(&module->binary, linkage_tables[i], &header))
            array_push(&symbols, {header.sh_addr, header.sh_size, "[plt]", 0, false});
    }
    array_sort(&symbols, best_name_last);
    return symbols;
}

static void write_code(struct module *module, struct output *output, uint64_t start, uint64_t size)
{
    const uint64_t largest = 4 << 20;
    const uint8_t *bytes = size <= largest ? binary_bytes(&module->binary, start, size) : NULL;

    if (bytes)
        output_write(output,
                     (struct record){RECORD_CODE, .code = {module->number, start, {bytes, size}}});
}

static void write_shown_code(struct module *module, struct output *output)
{
    const struct dictionary *dictionary = &module->binary.dictionary;

    ARRAY_EACH (place, &dictionary->places)
        if (table_find(&module->shown, &dictionary->functions.items[place->function].entry,
                       sizeof(uint64_t)) != NO_INDEX)
            write_code(module, output, place->start, place->end - place->start);
}

/* A stripped library's unwinding tables still tell where each function starts.  */
static symbol_array read_functions(struct module *module)
{
    symbol_array functions = {0};

    ARRAY_EACH (function, binary_functions(&module->binary)) {
        if (functions.count)
            array_last(&functions)->size =
                (uint64_t)function->start - array_last(&functions)->start;
        array_push(&functions, {.start = (uint64_t)function->start});
    }
    return functions;
}

static void write_code_once(struct module *module, struct output *output, struct symbol *symbol)
{
    if (symbol && !symbol->is_written) {
        write_code(module, output, symbol->start, symbol->size);
        symbol->is_written = true;
    }
}

static void write_symbol(struct module *module, struct output *output, Dwfl_Module *debug,
                         const symbol_array *symbols, const symbol_array *functions,
                         uint64_t address)
{
    struct symbol *symbol = array_floor(symbols, address);
    Dwfl_Line *row = dwfl_module_getsrc(debug, address);
    int line = 0;
    const char *file = row ? dwfl_lineinfo(row, NULL, &line, NULL, NULL, NULL) : NULL;
    char *name = NULL;

    if (symbol && address - symbol->start < symbol->size)
        name = memory_format("%.*s", (int)strcspn(symbol->name, "@"), symbol->name);
    write_code_once(module, output, name ? symbol : array_floor(functions, address));
    if (name || file)
        output_write(output,
                     (struct record){RECORD_SYMBOL, .symbol = {module->number, address, name, file,
                                                               (uint64_t)line}});
    free(name);
}

void module_write_symbols(struct module *module, struct output *output)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};

    write_shown_code(module, output);
    if (!module->binary.segments.count || table_count(&module->unnamed) == 0)
        return;

    /* Separate debug files are looked for on this machine only.  */
    unsetenv("DEBUGINFOD_URLS");

    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *debug =
        dwfl_report_elf(session, module->path, module->path, dup(module->descriptor), 0, true);
    if (debug && dwfl_report_end(session, NULL, NULL) == 0) {
        symbol_array symbols = read_symbols(module, debug);
        symbol_array functions = read_functions(module);
        for (uint32_t i = 0; i < table_count(&module->unnamed); i++)
            write_symbol(module, output, debug, &symbols, &functions,
                         *(const uint64_t *)table_key(&module->unnamed, i));
        array_free(&symbols);
        array_free(&functions);
    }
    dwfl_end(session);
}
