/* Names for sampled code that was built without the plugin, and machine code for reports to show.
 */
#include "runtime/recorder/process/module.h"

#include "lib/format/source.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#include <unistd.h>

struct symbol {
    uint64_t start;
    uint64_t size; /* 0 for a label, until it is given one.  */
    uint64_t section_end;
    const char *name;
    int rank;
    const char *unit; /* For a static function, the source that the symbol table names.  */
    char *home;       /* Once its code is written; see symbol_record.  */
    bool is_written;  /* Its code.  */
};

typedef ARRAY(struct symbol) symbol_array;

/* What is known of a module while its sampled addresses are given names.  */
struct naming {
    struct module *module;
    struct output *output;
    Dwfl_Module *debug;
    symbol_array symbols;
    symbol_array functions; /* Those that have unwind information.  They have no names.  */
    struct table stems;     /* For each name up to its first dot, how many functions have it.  */
};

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

/* The size of the code section with this INDEX in ELF that follows SYMBOL; 0 if it is not code.  */
static uint64_t code_after(const GElf_Sym *symbol, Elf *elf, GElf_Word index)
{
    GElf_Shdr header;

    return gelf_getshdr(elf_getscn(elf, index), &header) && (header.sh_flags & SHF_EXECINSTR) &&
                   symbol->st_value - header.sh_addr < header.sh_size
               ? header.sh_addr + header.sh_size - symbol->st_value
               : 0;
}

/* Assembly may give a function neither a type nor a size.  Tools leave marks of their own in code,
   such as "$x" and ".annobin".  */
static bool names_code(const char *name, const GElf_Sym *symbol)
{
    const int type = GELF_ST_TYPE(symbol->st_info);

    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && !strchr("$.", name[0]));
}

/* Keeps the best name of each address, and drops the labels within functions.  Any other label
   reaches to the next symbol, or to the next of the FUNCTIONS that have unwind information.  */
static void size_labels(symbol_array *symbols, const symbol_array *functions)
{
    const struct symbol *end = symbols->items + symbols->count;
    uint64_t covered = 0;

    symbols->count = 0;
    for (struct symbol *symbol = symbols->items; symbol < end; symbol++) {
        const struct symbol *next = symbol + 1 < end ? symbol + 1 : NULL;
        const struct symbol *function = array_floor(functions, symbol->start);

        if ((next && next->start == symbol->start) || (!symbol->size && symbol->start < covered))
            continue;
        if (!symbol->size) {
            uint64_t limit = symbol->section_end;
            if (next && next->start < limit)
                limit = next->start;
            if (function && function->size && function->start + function->size < limit)
                limit = function->start + function->size;
            symbol->size = limit - symbol->start;
        }
        covered = symbol->start + symbol->size;
        symbols->items[symbols->count++] = *symbol;
    }
}

static symbol_array read_symbols(const struct module *module, Dwfl_Module *debug,
                                 const symbol_array *functions)
{
    static const char *const linkage_tables[] = {".plt", ".plt.sec", ".plt.got"};
    symbol_array symbols = {0};
    const char *unit = NULL;

    for (int i = 1, count = dwfl_module_getsymtab(debug); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section;
        Elf *elf;
        const char *name = dwfl_module_getsym_info(debug, i, &symbol, &start, &section, &elf, NULL);
        const uint64_t room = name ? code_after(&symbol, elf, section) : 0;

        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            unit = name;
        if (name && symbol.st_shndx != SHN_UNDEF && names_code(name, &symbol) &&
            (room || (symbol.st_size && GELF_ST_TYPE(symbol.st_info) != STT_NOTYPE)))
            array_push(&symbols, {start, symbol.st_size, start + room, name, rank_of(name, &symbol),
                                  .unit = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? unit : NULL});
    }
    for (size_t i = 0; i < COUNT_OF(linkage_tables); i++) {
        GElf_Shdr header;
        if (binary_section(&module->binary, linkage_tables[i], &header) && header.sh_size)
            array_push(&symbols, {header.sh_addr, header.sh_size, .name = "[plt]"});
    }
    array_sort(&symbols, best_name_last);
    size_labels(&symbols, functions);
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

    if (module->shown_written == table_count(&module->shown))
        return;
    ARRAY_EACH (place, &dictionary->places) {
        const uint32_t index = table_find(
            &module->shown, &dictionary->functions.items[place->function].entry, sizeof(uint64_t));

        if (index != NO_INDEX && index >= module->shown_written)
            write_code(module, output, place->start, place->end - place->start);
    }
    module->shown_written = table_count(&module->shown);
}

/* A stripped library's unwinding tables still tell where each function starts.  */
static symbol_array read_functions(struct module *module)
{
    symbol_array functions = {0};

    ARRAY_EACH (start, binary_functions(&module->binary)) {
        if (functions.count)
            array_last(&functions)->size = *start - array_last(&functions)->start;
        array_push(&functions, {.start = *start});
    }
    return functions;
}

/* The normalised path of a file that libdw calls NAME, to be freed; or null.  */
static char *path_of(const char *name, const char *directory)
{
    /* libdw has put it before some names already, which matters if it is relative.  */
    if (name && directory && strncmp(name, directory, strlen(directory)) == 0 &&
        name[strlen(directory)] == '/')
        directory = NULL;
    return name ? source_path(directory, name) : NULL;
}

/* The file that defines SYMBOL, to be freed; or null.  */
static char *home_of(Dwfl_Module *debug, const struct symbol *symbol)
{
    Dwarf_Addr bias;
    Dwarf_Attribute directory;
    Dwarf_Die *unit = dwfl_module_addrdie(debug, symbol->start, &bias);
    Dwarf_Die *scopes = NULL;
    Dwarf_Die *outer = NULL;
    char *home = NULL;

    /* The first call stops at an inlined function; the second gives what that was inlined into. */
    const int count = unit && dwarf_getscopes(unit, symbol->start - bias, &scopes) > 0
                          ? dwarf_getscopes_die(&scopes[0], &outer)
                          : 0;
    for (int i = 0; i < count && !home; i++)
        if (dwarf_tag(&outer[i]) == DW_TAG_subprogram)
            home = path_of(dwarf_decl_file(&outer[i]),
                           dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &directory)));
    free(scopes);
    free(outer);
    return home ? home : path_of(symbol->unit, NULL);
}

static uint32_t *stem_count(struct naming *naming, const struct symbol *symbol)
{
    return table_get(&naming->stems, symbol->name, strcspn(symbol->name, "."), sizeof(uint32_t));
}

static void write_code_once(struct naming *naming, struct symbol *symbol)
{
    if (!symbol || symbol->is_written)
        return;
    write_code(naming->module, naming->output, symbol->start, symbol->size);
    symbol->is_written = true;
    if (symbol->name && *stem_count(naming, symbol) > 1)
        symbol->home = home_of(naming->debug, symbol);
}

static void write_symbol(struct naming *naming, uint64_t address)
{
    struct symbol *symbol = array_floor(&naming->symbols, address);
    Dwfl_Line *row = dwfl_module_getsrc(naming->debug, address);
    int line = 0;
    char *file =
        path_of(dwfl_lineinfo(row, NULL, &line, NULL, NULL, NULL), dwfl_line_comp_dir(row));
    char *name = NULL;

    if (symbol && address - symbol->start < symbol->size)
        name = memory_format("%.*s", (int)strcspn(symbol->name, "@"), symbol->name);
    write_code_once(naming, name ? symbol : array_floor(&naming->functions, address));
    if (name || file)
        output_write(
            naming->output,
            (struct record){RECORD_SYMBOL, .symbol = {naming->module->number, address, name, file,
                                                      (uint64_t)line, name ? symbol->home : NULL}});
    free(name);
    free(file);
}

static void write_symbols(struct module *module, struct output *output, Dwfl_Module *debug)
{
    struct naming naming = {module, output, debug, .functions = read_functions(module)};

    naming.symbols = read_symbols(module, debug, &naming.functions);
    ARRAY_EACH (symbol, &naming.symbols)
        *stem_count(&naming, symbol) += !strstr(symbol->name, ".cold");
    for (uint32_t i = 0; i < table_count(&module->unnamed); i++)
        write_symbol(&naming, *(const uint64_t *)table_key(&module->unnamed, i));
    ARRAY_EACH (symbol, &naming.symbols)
        free(symbol->home);
    array_free(&naming.symbols);
    array_free(&naming.functions);
    table_free(&naming.stems);
}

/* Returns null if the file cannot be read.  *SESSION is to be ended either way.  */
static Dwfl_Module *open_debug(const struct module *module, Dwfl **session)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};

    /* Separate debug files are looked for on this machine only.  */
    unsetenv("DEBUGINFOD_URLS");
    *session = dwfl_begin(&callbacks);

    Dwfl_Module *debug =
        dwfl_report_elf(*session, module->path, module->path, dup(module->descriptor), 0, true);
    return debug && dwfl_report_end(*session, NULL, NULL) == 0 ? debug : NULL;
}

static void keep_names(struct module *module, Dwfl_Module *debug)
{
    symbol_array functions = read_functions(module);
    symbol_array symbols = read_symbols(module, debug, &functions);

    ARRAY_EACH (symbol, &symbols)
        array_push(&module->names,
                   {symbol->start, symbol->size,
                    memory_format("%.*s", (int)strcspn(symbol->name, "@"), symbol->name)});
    array_free(&symbols);
    array_free(&functions);
}

/* A checkpoint has no time for lines.  */
static void preview_symbols(struct module *module, struct output *output)
{
    for (uint32_t i = 0; i < table_count(&module->unnamed); i++) {
        const uint64_t address = *(const uint64_t *)table_key(&module->unnamed, i);
        const struct code_name *name = array_floor(&module->names, address);

        if (name && address - name->start < name->size)
            output_write(output, (struct record){RECORD_SYMBOL,
                                                 .symbol = {module->number, address, name->text}});
    }
}

void module_write_symbols(struct module *module, struct output *output)
{
    write_shown_code(module, output);
    if (!module->binary.segments.count || table_count(&module->unnamed) == 0)
        return;
    if (!output->is_previewing || !module->has_names) {
        Dwfl *session;
        Dwfl_Module *debug = open_debug(module, &session);

        if (debug && output->is_previewing)
            keep_names(module, debug);
        else if (debug)
            write_symbols(module, output, debug);
        module->has_names |= output->is_previewing;
        dwfl_end(session);
    }
    if (output->is_previewing)
        preview_symbols(module, output);
}

void module_forget_names(struct module *module)
{
    ARRAY_EACH (name, &module->names)
        free(name->text);
    array_free(&module->names);
    module->has_names = false;
}
