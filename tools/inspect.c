#include "tools/tools.h"

#include "lib/format/binary.h"
#include "lib/format/recording.h"
#include "lib/report/text/dictionary.h"

#include <errno.h>
#include <string.h>

static const struct syntax syntax = {
    "inspect",
    ":h",
    (const struct option[]){{"ranges", no_argument, NULL, 'r'},
                            {"summary", no_argument, NULL, 's'},
                            {"help", no_argument, NULL, 'h'},
                            {0}},
    "Usage: tagprof inspect [OPTION]... FILE [FUNCTION]...\n"
    "Show the dictionary of an executable or library: its tags, and each function's spanning\n"
    "tree, counters and frequency expressions. For a recording, show the counts as well.\n"
    "A FUNCTION may be a shell pattern.\n"
    "\n"
    "      --summary   only sizes, units, tags, and what each rule matched\n"
    "      --ranges    each range of addresses instead, as tab-separated fields: start, end,\n"
    "                  kind, count, symbol, edge, line, inline chain and tags\n"
    "  -h, --help      print this\n",
};

struct inspected_module {
    char *path;
    byte_array section;
    struct dictionary dictionary;
    uint64_t **counters; /* Summed over the threads.  */
};

typedef ARRAY(struct inspected_module) module_array;

static struct inspected_module *module_numbered(const module_array *modules, uint64_t number)
{
    return number - 1 < modules->count ? &modules->items[number - 1] : NULL;
}

/* The sums of the function at ADDRESS, or null.  */
static uint64_t **sums_at(const struct inspected_module *module, uint64_t address, size_t *count)
{
    const struct dictionary_function *function;

    if (!module || !module->counters || !dictionary_find(&module->dictionary, address, &function))
        return NULL;
    *count = dictionary_reading_size(function);
    return &module->counters[function - module->dictionary.functions.items];
}

static void start_counting(struct inspected_module *module, const struct record_numbers *left_out)
{
    module->counters = MEMORY_NEW(uint64_t *, module->dictionary.functions.count);
    for (size_t i = 0; i < module->dictionary.functions.count; i++)
        if (module->dictionary.functions.items[i].flags & FUNCTION_COUNTED)
            module->counters[i] = MEMORY_NEW(
                uint64_t, dictionary_reading_size(&module->dictionary.functions.items[i]));
    for (size_t i = 0, count; i < left_out->count; i++) {
        uint64_t **sums = sums_at(module, left_out->items[i], &count);
        if (sums) {
            free(*sums);
            *sums = NULL;
        }
    }
}

static void add_counters(struct inspected_module *module, const struct counters_record *record)
{
    size_t count;
    uint64_t **sums = sums_at(module, record->function, &count);

    for (size_t i = 0; sums && *sums && i < record->values.count && i < count; i++)
        (*sums)[i] += record->values.items[i];
}

static bool collect(void *state, const struct record *record, struct failure *failure)
{
    module_array *modules = state;
    struct inspected_module *module;

    switch (record->kind) {
    case RECORD_MODULE:
        module = array_extend(modules, 1);
        module->path = memory_format("%s", record->module.path);
        put_bytes(&module->section, record->module.dictionary.items,
                  record->module.dictionary.count);
        return dictionary_read(&module->dictionary, module->section.items, module->section.count,
                               failure);
    case RECORD_COUNTING:
        module = module_numbered(modules, record->counting.module);
        if (module && !module->counters)
            start_counting(module, &record->counting.left_out);
        return true;
    case RECORD_COUNTERS:
        add_counters(module_numbered(modules, record->counters.module), &record->counters);
        return true;
    case RECORD_NOTICE:
        if (record->notice.flags & NOTICE_INEXACT)
            complain("note: the counts are approximate: %s", record->notice.text);
        return true;
    default:
        return true;
    }
}

static bool read_binary(FILE *file, const char *path, module_array *modules,
                        struct failure *failure)
{
    struct binary binary;
    bool whole = binary_open(&binary, fileno(file), failure) &&
                 collect(modules,
                         &(struct record){
                             RECORD_MODULE,
                             .module = {path, {0}, {binary.encoded.items, binary.encoded.count}}},
                         failure);

    binary_free(&binary);
    return whole;
}

static bool show(const module_array *modules, struct inspection inspection, struct failure *failure)
{
    size_t functions = 0;
    size_t matches = 0;

    ARRAY_EACH (module, modules) {
        inspection.path = module->path;
        inspection.dictionary = &module->dictionary;
        inspection.size = module->section.count;
        inspection.counters = module->counters;
        functions += module->dictionary.functions.count;
        if (module->dictionary.functions.count)
            matches += show_dictionary(&inspection, stdout);
    }
    if (functions == 0)
        return FAIL(failure,
                    "it has no dictionary; compile with -fplugin=tagprof.so, and with -flto "
                    "link with it too");
    return matches ||
           FAIL(failure, "no function matches '%s'; an inlined one has no graph of its own",
                inspection.patterns->count ? inspection.patterns->items[0] : "");
}

static bool inspect(const char *path, const struct inspection *inspection, struct failure *failure)
{
    module_array modules = {0};
    FILE *file = fopen(path, "rbe");

    if (!file)
        return FAIL(failure, "%s", strerror(errno));

    bool shown = (recording_is_at(path) ? recording_read(file, collect, &modules, failure)
                                        : read_binary(file, path, &modules, failure)) &&
                 show(&modules, *inspection, failure);
    fclose(file);
    ARRAY_EACH (module, &modules) {
        for (size_t i = 0; module->counters && i < module->dictionary.functions.count; i++)
            free(module->counters[i]);
        free(module->counters);
        free(module->path);
        dictionary_free(&module->dictionary);
        array_free(&module->section);
    }
    array_free(&modules);
    return shown;
}

int inspect_main(int count, char **arguments)
{
    struct inspection inspection = {.view = VIEW_GRAPHS};
    struct failure failure;

    for (int option; (option = next_option(count, arguments, &syntax)) != -1;)
        inspection.view = option == 'r' ? VIEW_RANGES : VIEW_SUMMARY;
    if (optind == count)
        usage_error(syntax.command, "no file to inspect");

    const char *path = arguments[optind++];
    const string_array patterns = {(const char **)arguments + optind, (size_t)(count - optind), 0};
    if (inspection.view == VIEW_SUMMARY && patterns.count)
        usage_error(syntax.command, "--summary shows no functions");
    inspection.patterns = &patterns;

    bool shown = inspect(path, &inspection, &failure);
    if (!shown)
        complain("%s: %s", path, failure.message);
    return shown && finish_output(stdout, "standard output") ? EXIT_SUCCESS : EXIT_FAILURE;
}
