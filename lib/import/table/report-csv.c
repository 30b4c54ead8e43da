/* The CSV that `tagprof report` writes: the keys that it was asked for, and then the columns that
   doc/formats.md lists.  Each row becomes a place that has just those keys, so that the same report
   of it has the same values.  */
#include "lib/import/common/importers.h"
#include "lib/import/common/local-number.h"
#include "lib/import/table/cells.h"
#include "lib/profile/key.h"

#include <string.h>

/* The columns that follow the keys, and those that follow "wall_ns".  */
enum {
    COLUMN_COUNT,
    COLUMN_SAMPLES,
    COLUMN_INSTRUCTIONS,
    COLUMN_TOTAL_SAMPLES,
};

enum {
    COLUMN_CPU = 1,
    COLUMN_MEDIAN,
    COLUMN_PERCENTILE_99,
    COLUMN_LONGEST,
};

/* The columns of a metric's amounts.  */
struct cost_columns {
    uint32_t metric;
    size_t self;
    size_t total; /* Or SIZE_MAX.  */
};

struct sheet {
    struct import *import;
    struct cells cells;
    const struct cell_row *heading;
    const struct cell_row *row; /* The one that is being read.  */
    struct number_style style;

    /* Columns, which are SIZE_MAX if they are not there.  */
    size_t keys[KEY_KIND_COUNT]; /* Of the levels, the last.  */
    size_t key_count;
    size_t timings;
    size_t verdict;
    ARRAY(struct cost_columns) costs;
};

/* The separator of the heading in TEXT, or 0 if there is none.  A spreadsheet may have changed it,
   and added quotes.  */
static char separator_of(const char *text)
{
    static const char *const spellings[] = {",", ";", "\t", "\",\"", "\";\"", "\"\t\""};
    char separator = 0;

    for (size_t i = 0; i < COUNT_OF(spellings) && !separator; i++) {
        const char *gap = spellings[i];
        char *mark = memory_format("count%ssamples%sinstructions%stotal_samples", gap, gap, gap);

        if (strstr(text, mark))
            separator = gap[*gap == '"'];
        free(mark);
    }
    return separator;
}

static bool recognises(const struct contents *head)
{
    return separator_of(head->text);
}

/* Undoes what keeps TEXT from acting on a spreadsheet or a terminal.  */
static void unescape(char *text)
{
    const char *in = text + (*text == '\'' && strspn(text + 1 + strspn(text + 1, " "), "=+-@\t\r"));

    while (*in) {
        const bool is_escape = after(in, "\\x") && strspn(in + 2, "0123456789abcdef") >= 2;
        const long byte = is_escape ? strtol((char[]){in[2], in[3], 0}, NULL, 16) : 0;
        const bool is_hidden = byte && (byte < ' ' || byte > '~');

        *text++ = is_hidden ? (char)byte : *in;
        in += is_hidden ? strlen("\\xNN") : 1;
    }
    *text = 0;
}

static char *heading_at(const struct sheet *sheet, size_t column)
{
    return cell_at(&sheet->cells, sheet->heading, column);
}

static char *key_cell(const struct sheet *sheet, enum key_kind kind)
{
    return cell_at(&sheet->cells, sheet->row, sheet->keys[kind]);
}

static bool has_key(const struct sheet *sheet, enum key_kind first, enum key_kind last)
{
    while (first <= last && sheet->keys[first] == SIZE_MAX)
        first++;
    return first <= last;
}

/* NAN for an empty cell.  */
static quantity number_at(struct sheet *sheet, size_t column, bool is_count)
{
    const char *cell = cell_at(&sheet->cells, sheet->row, column);

    if (!*cell)
        return NAN;
    if (is_count && !cell[strspn(cell, "0123456789")])
        return count_in(sheet->import, cell);

    const double number = local_number_in(sheet->import, &sheet->style, cell, is_count);
    return is_count ? (quantity)as_count(sheet->import, number) : number;
}

/* NAME reads "time (s)", or has no unit if a formula gave it.  */
static uint32_t measure_named(struct import *import, char *name)
{
    struct profile *profile = import->profile;
    const char *unit = unit_in_name(import, name);

    if (unit && strrchr(name, '(') > name)
        strrchr(name, '(')[-1] = 0;

    const uint32_t measure = profile_measure(profile, name, unit ? unit : "");
    if (measure != NO_INDEX &&
        (!unit || strcmp(unit, "ratio") == 0 ||
         ((after(name, "min") || after(name, "max")) && strspn(name + strlen("min"), "_#"))))
        profile->metrics.items[measure].combination = COMBINE_NEVER;
    ARRAY_EACH (samples, &profile->roles[ROLE_SAMPLES])
        if (strcmp(profile->metrics.items[*samples].event.name, name) == 0)
            profile_weigh_event(profile, *samples, measure);
    return measure;
}

/* What is left over is the spread over ranks or threads, which the rows' own sums cannot give.  */
static void read_heading(struct sheet *sheet, size_t column)
{
    struct profile *profile = sheet->import->profile;
    char *heading = heading_at(sheet, column);
    const char *event = after(heading, EVENT_PREFIX);

    if (column < sheet->key_count || key_kind_named(heading) == KEY_THREAD_NAME)
        sheet->keys[key_kind_named(heading)] = column;
    else if (event)
        array_push(&sheet->costs,
                   {profile_event(profile, (struct sampled_event){event, "events", 1, true, 0}),
                    column,
                    sheet->costs.count ? SIZE_MAX : sheet->key_count + COLUMN_TOTAL_SAMPLES});
    else if (after(heading, "self "))
        array_push(&sheet->costs,
                   {measure_named(sheet->import, after(heading, "self ")), column, column + 1});
    else if (strcmp(heading, "wall_ns") == 0)
        sheet->timings = column;
    else if (strcmp(heading, "counts") == 0)
        sheet->verdict = column;
}

/* Cuts TEXT at its last MARK, and returns the number after that; or OTHERWISE.  */
static uint32_t cut_number(struct import *import, char *text, char mark, uint32_t otherwise)
{
    char *found = strrchr(text, mark);

    if (!found)
        return otherwise;
    *found = 0;
    return index_in(import, found + 1);
}

/* The callers that the row names.  Sets *NAME to the end of its path, if it has one.  */
static uint32_t callers_of_row(struct sheet *sheet, char **name)
{
    uint32_t code = NO_INDEX;

    *name = key_cell(sheet, KEY_PATH);
    if (!**name && *key_cell(sheet, KEY_CALLER))
        return import_function(sheet->import, code, key_cell(sheet, KEY_CALLER));
    for (char *rest; (rest = cut_at(*name, " => ")); *name = rest)
        code = import_function(sheet->import, code, *name);
    return code;
}

static uint32_t code_of_row(struct sheet *sheet)
{
    struct import *import = sheet->import;
    struct profile *profile = import->profile;
    char *leaf;
    struct code code = code_of_function(NO_INDEX, callers_of_row(sheet, &leaf));
    char *physical = key_cell(sheet, KEY_PHYSICAL_LINE);
    char *line = key_cell(sheet, KEY_LINE);
    char *block = key_cell(sheet, KEY_BLOCK);

    code.module = profile_string(profile, key_cell(sheet, KEY_MODULE));
    code.block = cut_number(import, block, '#', NO_INDEX);
    code.symbol = profile_string(profile, *block ? block : key_cell(sheet, KEY_SYMBOL));
    code.function = profile_string(
        profile, has_key(sheet, KEY_FUNCTION, KEY_FUNCTION) ? key_cell(sheet, KEY_FUNCTION) : leaf);
    if (!has_key(sheet, KEY_FUNCTION, KEY_FUNCTION) && !*leaf)
        code.function = code.symbol;
    if (!has_key(sheet, KEY_SYMBOL, KEY_SYMBOL) && !has_key(sheet, KEY_BLOCK, KEY_BLOCK))
        code.symbol = code.function;

    /* A group belongs to a function, so it stands for one if there is none.  */
    if (code.function == NO_INDEX && !has_key(sheet, KEY_SYMBOL, KEY_FUNCTION))
        code.function = profile_string(profile, key_cell(sheet, KEY_GROUP));
    if (*key_cell(sheet, KEY_GROUP))
        profile_describe(profile, code.function)->groups =
            profile_string(profile, key_cell(sheet, KEY_GROUP));

    code.physical_line = cut_number(import, physical, ':', 0);
    code.line = cut_number(import, line, ':', code.physical_line);
    code.file = profile_file(profile, NULL,
                             *line                        ? line
                             : *key_cell(sheet, KEY_FILE) ? key_cell(sheet, KEY_FILE)
                                                          : physical);
    code.physical_file = *physical ? profile_file(profile, NULL, physical) : code.file;
    code.physical_line = *physical ? code.physical_line : code.line;

    /* Rows are never copies of one block, so their executions add up.  */
    code.copy = has_key(sheet, KEY_LINE, KEY_BLOCK) ? (uint32_t)sheet->row->line : code.copy;
    return import_call(import, code.caller, code);
}

/* A thread is "TID" or "RANK.PROCESS.THREAD", and a process is "PID" or "RANK.PROCESS".  */
static uint32_t thread_of_row(struct sheet *sheet)
{
    struct import *import = sheet->import;
    struct profile *profile = import->profile;
    char *process = key_cell(sheet, KEY_PROCESS);
    char *task = key_cell(sheet, KEY_THREAD);
    struct profile_thread thread = {.name =
                                        profile_string(profile, key_cell(sheet, KEY_THREAD_NAME)),
                                    .host = profile_string(profile, key_cell(sheet, KEY_HOST)),
                                    .rank = profile_string(profile, key_cell(sheet, KEY_RANK)),
                                    .is_numbered = strchr(task, '.') || strchr(process, '.')};

    if (!has_key(sheet, KEY_THREAD, KEY_HOST))
        return import_only_thread(import);
    if (has_key(sheet, KEY_THREAD, KEY_THREAD)
            ? !*task
            : has_key(sheet, KEY_PROCESS, KEY_PROCESS) && !*process)
        return NO_INDEX;
    if (thread.is_numbered) {
        char *label = *task ? task : process;

        thread.tid = cut_number(import, task, '.', 0);
        thread.pid = cut_number(import, label, '.', 0);
        thread.rank = profile_string(profile, label);
    } else {
        thread.tid = (uint32_t)strtoul(task, NULL, 10);
        thread.pid = (uint32_t)strtoul(process, NULL, 10);
    }
    return profile_thread(profile, thread);
}

/* The level that the key in COLUMN names, or NO_INDEX.  */
static uint32_t level_at(struct sheet *sheet, size_t column)
{
    const char *heading = heading_at(sheet, column);
    const enum key_kind kind = key_kind_named(heading);

    if (kind != KEY_LEVEL && sheet->keys[kind] != SIZE_MAX)
        return NO_INDEX;
    return profile_string(sheet->import->profile,
                          after(heading, "level:") ? after(heading, "level:") : heading);
}

static uint32_t tags_of_row(struct sheet *sheet)
{
    struct profile *profile = sheet->import->profile;
    uint32_t tags = NO_INDEX;

    for (size_t column = 0; column < sheet->key_count; column++) {
        const struct profile_tag tag = {
            level_at(sheet, column),
            profile_string(profile, cell_at(&sheet->cells, sheet->row, column))};

        if (tag.level != NO_INDEX && tag.name != NO_INDEX)
            tags = profile_join_tags(profile, tags, profile_tag_set(profile, &tag, 1));
    }
    return tags;
}

/* Only the percentiles are known, so the entries get the durations that have those.  */
static void add_timings(struct sheet *sheet, struct place place, uint64_t count)
{
    struct profile *profile = sheet->import->profile;
    const uint32_t level = level_at(sheet, sheet->keys[KEY_LEVEL]);
    const uint64_t shares[] = {count - count / 2, count / 2 - count / 100, count / 100};
    const quantity cpu = number_at(sheet, sheet->timings + COLUMN_CPU, true);

    place.code = NO_INDEX;
    place.extent = EXTENT_TIMED;

    const uint32_t number = profile_place(profile, place);
    if (!profile_is_timed(profile, level))
        array_push(&profile->timed_levels, level);
    profile_add_timed_entries(profile, number, count,
                              (struct amount){number_at(sheet, sheet->timings, true), NAN},
                              isnan(cpu) ? 0 : (uint64_t)cpu);
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        const quantity length = number_at(sheet, sheet->timings + COLUMN_MEDIAN + i, true);

        if (!isnan(length) && shares[i])
            array_push(&profile->durations, {(uint64_t)length, shares[i], number});
    }
    profile_add_notice(profile, "the percentiles of %s are right only for its own rows",
                       sheet->import->path);
}

/* The keys say what was counted, as they do in a query.  */
static void add_count(struct sheet *sheet, struct place place, uint64_t count)
{
    struct import *import = sheet->import;
    struct profile *profile = import->profile;
    enum role role = has_key(sheet, KEY_LINE, KEY_PHYSICAL_LINE) || *key_cell(sheet, KEY_BLOCK)
                         ? ROLE_EXECUTIONS
                         : ROLE_CALLS;

    if (has_key(sheet, KEY_CALLER, KEY_PATH)) {
        import_path_calls(import, place, count);
        return;
    }
    if (!has_key(sheet, KEY_MODULE, KEY_BLOCK) && has_key(sheet, KEY_LEVEL, KEY_LEVEL)) {
        place.extent = EXTENT_STACK;
        place.code = import_call(
            import, NO_INDEX, code_of_function(level_at(sheet, sheet->keys[KEY_LEVEL]), NO_INDEX));
        role = ROLE_ENTRIES;
    }
    import_amount(import, place, profile_need_metric(profile, role), (struct amount){count, NAN});
}

/* A row with callers is a part of its function's, whose total only whole paths can give.  */
static void add_cost(struct sheet *sheet, struct place place, struct cost_columns cost)
{
    struct profile *profile = sheet->import->profile;

    if (cost.metric == NO_INDEX)
        return;

    const bool is_count = profile->metrics.items[cost.metric].role != ROLE_MEASURE;
    const struct amount amount = {number_at(sheet, cost.self, is_count),
                                  number_at(sheet, cost.total, is_count)};
    if (is_count && isnan(amount.self))
        return;
    if (has_key(sheet, KEY_PATH, KEY_PATH)) {
        import_path_amount(sheet->import, place, cost.metric, amount);
        return;
    }
    import_amount(sheet->import, place, cost.metric, amount);
    if (place.extent == EXTENT_PATH)
        import_amount(sheet->import, import_flat_place(sheet->import, place), cost.metric,
                      (struct amount){amount.self, NAN});
}

static void note_verdict(struct sheet *sheet)
{
    const char *verdict = cell_at(&sheet->cells, sheet->row, sheet->verdict);

    for (enum quality counts = QUALITY_EXACT; counts <= QUALITY_ESTIMATED; counts++)
        if (strcmp(verdict, count_verdicts[counts]) == 0)
            profile_judge_counts(sheet->import->profile, counts);
}

static void read_row(struct sheet *sheet)
{
    struct import *import = sheet->import;
    struct profile *profile = import->profile;
    const char *cpu = key_cell(sheet, KEY_CPU);
    const struct place place = {has_key(sheet, KEY_MODULE, KEY_PATH) ? code_of_row(sheet)
                                                                     : NO_INDEX,
                                thread_of_row(sheet),
                                tags_of_row(sheet),
                                profile_string(profile, key_cell(sheet, KEY_PHASE)),
                                *cpu ? index_in(import, cpu) : NO_INDEX,
                                has_key(sheet, KEY_CALLER, KEY_PATH) ? EXTENT_PATH : EXTENT_FLAT};
    const quantity count = number_at(sheet, sheet->key_count + COLUMN_COUNT, true);
    const size_t instructions = sheet->key_count + COLUMN_INSTRUCTIONS;

    profile_place(profile, place);
    note_verdict(sheet);
    if (!isnan(count) && sheet->timings != SIZE_MAX && has_key(sheet, KEY_LEVEL, KEY_LEVEL))
        add_timings(sheet, place, (uint64_t)count);
    else if (!isnan(count))
        add_count(sheet, place, (uint64_t)count);
    if (*cell_at(&sheet->cells, sheet->row, instructions))
        add_cost(sheet, place,
                 (struct cost_columns){profile_need_metric(profile, ROLE_INSTRUCTIONS),
                                       instructions, SIZE_MAX});
    ARRAY_EACH (cost, &sheet->costs)
        add_cost(sheet, place, *cost);
}

/* How many keys ROW names, if it is a heading; otherwise 0.  */
static size_t count_keys(const struct cells *cells, const struct cell_row *row)
{
    for (size_t column = row->count; column-- > COLUMN_TOTAL_SAMPLES;)
        if (strcmp(cell_at(cells, row, column), "total_samples") == 0)
            return column - COLUMN_TOTAL_SAMPLES;
    return 0;
}

/* A level may be called "file" or "group".  Those keys alone have no counts, and levels do.  */
static void find_hidden_level(struct sheet *sheet, enum key_kind kind)
{
    const size_t column = sheet->keys[kind];

    if (column == SIZE_MAX || has_key(sheet, KEY_SYMBOL, KEY_FUNCTION) ||
        has_key(sheet, KEY_LINE, KEY_PATH))
        return;
    for (const struct cell_row *row = sheet->heading + 1; row <= array_last(&sheet->cells.rows);
         row++) {
        if (looks_like_number(cell_at(&sheet->cells, row, sheet->key_count + COLUMN_COUNT))) {
            sheet->keys[kind] = SIZE_MAX;
            if (sheet->keys[KEY_LEVEL] == SIZE_MAX || sheet->keys[KEY_LEVEL] < column)
                sheet->keys[KEY_LEVEL] = column;
            return;
        }
    }
}

static void start_table(struct sheet *sheet, const struct cell_row *heading, size_t key_count)
{
    struct profile *profile = sheet->import->profile;
    index_array levels = {0};

    sheet->heading = heading;
    sheet->key_count = key_count;
    sheet->costs.count = 0;
    sheet->timings = sheet->verdict = SIZE_MAX;
    for (enum key_kind kind = 0; kind < KEY_KIND_COUNT; kind++)
        sheet->keys[kind] = SIZE_MAX;
    for (size_t column = 0; column < heading->count; column++)
        read_heading(sheet, column);
    find_hidden_level(sheet, KEY_GROUP);
    find_hidden_level(sheet, KEY_FILE);
    for (size_t column = 0; column < key_count; column++)
        if (level_at(sheet, column) != NO_INDEX)
            array_push(&levels, level_at(sheet, column));
    profile_declare_levels(profile, &levels);
    array_free(&levels);
}

/* A title may come first, and reports that were joined have a heading each.  */
static void read_sheet(struct import *import)
{
    const char separator = separator_of(import->rest);
    struct sheet sheet = {import, cells_read(import, separator, CELLS_VERBATIM),
                          .style.doubts_point = separator == ';'};

    ARRAY_EACH (cell, &sheet.cells.cells) {
        unescape(*cell);
        number_style_note(&sheet.style, *cell);
    }
    ARRAY_EACH (row, &sheet.cells.rows) {
        const size_t key_count = count_keys(&sheet.cells, row);

        import->line = row->line;
        sheet.row = row;
        if (key_count && !looks_like_number(cell_at(&sheet.cells, row, key_count + COLUMN_SAMPLES)))
            start_table(&sheet, row, key_count);
        else if (sheet.heading && (row->count > sheet.heading->count ||
                                   (sheet.verdict != SIZE_MAX && row->count <= sheet.verdict)))
            import_fail(import, "the row has %zu cells, and the heading %zu", row->count,
                        sheet.heading->count);
        else if (sheet.heading && !import->has_failed)
            read_row(&sheet);
    }
    cells_free(&sheet.cells);
    array_free(&sheet.costs);
}

const struct importer report_csv_importer = {"report-csv", .recognises = recognises,
                                             .read_text = read_sheet};
