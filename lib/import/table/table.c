/* A table of an application's own timers, with a heading that names its columns.  */
#include "lib/import/table/cells.h"
#include "lib/import/common/importers.h"
#include "lib/import/common/local-number.h"
#include "lib/import/table/table-heading.h"

#include <string.h>

enum {
    MOST_TITLE_ROWS = 20,
    MOST_COLUMNS = 1024,
};

struct table_column {
    enum column_role role;
    uint32_t metric;
    enum side side;
    size_t partner; /* The column with the metric's other side, or SIZE_MAX.  */
};

/* Cells with names are numbered as they come, after those that are numbers.  */
struct numbering {
    struct table names;
    uint32_t first;
};

struct timer_table {
    struct import *import;
    struct cells cells;
    const struct cell_row *heading;
    const struct cell_row *end;
    struct number_style style;
    ARRAY(struct table_column) columns;
    size_t roles[COLUMN_METRIC];                  /* Their columns, or SIZE_MAX.  */
    struct numbering numberings[COLUMN_HOST + 1]; /* Of ranks, processes, threads and hosts.  */
    enum shape {
        SHAPE_FLAT,
        SHAPE_TREE,
        SHAPE_FLAT_AND_PATHS, /* As TAU has them.  */
    } shape;
};

static const struct cell_row *find_heading(const struct cells *cells)
{
    for (size_t i = 0; i + 1 < cells->rows.count && i < MOST_TITLE_ROWS; i++) {
        const struct cell_row *row = &cells->rows.items[i];
        bool has_name = false;
        bool has_number = false;
        bool is_above_digit = false;
        bool is_above_number = false;

        for (size_t column = 0; column < row->count; column++) {
            has_name |= role_of_heading(cell_at(cells, row, column)) == COLUMN_NAME;
            has_number |= looks_like_number(cell_at(cells, row, column));
            is_above_number |= looks_like_number(cell_at(cells, row + 1, column));
            is_above_digit |= strpbrk(cell_at(cells, row + 1, column), "0123456789") != NULL;
        }

        /* A folded stack may have a frame called "timer", and ends with its weight.  */
        const bool is_weighed =
            is_number(strrchr(cell_at(cells, row, row->count - 1), ' '), &(double){0});
        if (has_name && !has_number && (is_weighed ? is_above_number : is_above_digit) &&
            row->count > 1)
            return row;
    }
    return NULL;
}

/* The one that gives the heading most columns, or 0 if none finds a heading.  */
static char separator_of(const char *text)
{
    const int enough = 64 << 10;
    char best = 0;
    size_t most = 0;

    for (const char *separator = ",;\t|"; *separator; separator++) {
        char *copy = memory_format("%.*s", enough, text);
        struct cells cells = cells_split(copy, *separator, CELLS_TIDIED);
        const struct cell_row *heading = find_heading(&cells);

        if (heading && heading->count > most) {
            best = *separator;
            most = heading->count;
        }
        cells_free(&cells);
        free(copy);
    }
    return best;
}

static bool recognises(const struct contents *head)
{
    return separator_of(head->text);
}

static char *cell_of(const struct timer_table *table, const struct cell_row *row,
                     enum column_role role)
{
    return cell_at(&table->cells, row, table->roles[role]);
}

static bool is_missing(const char *cell)
{
    return !*cell || strcmp(cell, "-") == 0 || strcasecmp(cell, "NA") == 0 ||
           strcasecmp(cell, "N/A") == 0 || strcasecmp(cell, "#N/A") == 0 ||
           strcasecmp(cell, "null") == 0 || strcasecmp(cell, "nan") == 0;
}

/* Comments, and the heading again where tables were joined.  */
static bool is_skipped(const struct timer_table *table, const struct cell_row *row)
{
    return (*cell_at(&table->cells, row, 0) == '#' && row->count < table->heading->count) ||
           strcmp(cell_of(table, row, COLUMN_NAME), cell_of(table, table->heading, COLUMN_NAME)) ==
               0;
}

/* Columns of words are parameters.  Shares, means and the like cannot be summed, and are left out.
 */
static enum column_role role_of_cells(struct timer_table *table, size_t column)
{
    static const char *const statistics[] = {"min",      "max",      "mean",    "avg",
                                             "average",  "std",      "percent", "%",
                                             "per call", "per_call", "/call"};
    const char *heading = cell_at(&table->cells, table->heading, column);
    bool has_digits = false;

    for (size_t i = 0; i < COUNT_OF(statistics); i++) {
        const char *found = strcasestr(heading, statistics[i]);
        const char *end = found ? found + strlen(statistics[i]) : NULL;
        if (found && (found == heading || strchr(" _(", found[-1]) || strchr("%/", *found)) &&
            (strchr(" _()dD", *end) || *found == '%'))
            return COLUMN_NONE;
    }
    for (const struct cell_row *row = table->heading + 1; row < table->end; row++) {
        const char *cell = cell_at(&table->cells, row, column);
        has_digits |= looks_like_number(cell) || (strspn(cell, "0123456789") && strchr(cell, ' ') &&
                                                  usual_unit(strrchr(cell, ' ') + 1));
        number_style_note(&table->style, cell);
    }
    return !*heading ? COLUMN_NONE : has_digits ? COLUMN_METRIC : COLUMN_PARAMETER;
}

static void add_column(struct timer_table *table, size_t number)
{
    const char *heading = cell_at(&table->cells, table->heading, number);
    struct table_column column = {role_of_heading(heading), NO_INDEX, SIDE_UNSTATED, SIZE_MAX};

    if (column.role < COLUMN_METRIC && table->roles[column.role] == SIZE_MAX)
        table->roles[column.role] = number;
    else
        column.role = role_of_cells(table, number);
    if (column.role == COLUMN_NONE && *heading)
        profile_add_notice(table->import->profile,
                           "the column '%s' cannot be summed, and is left out", heading);
    if (column.role == COLUMN_METRIC)
        column.metric = metric_of_heading(table->import, heading, &column.side);
    ARRAY_EACH (other, &table->columns) {
        if (column.metric == NO_INDEX || other->metric != column.metric)
            continue;
        if (other->side == column.side || other->partner != SIZE_MAX)
            import_fail(table->import, "the column '%s' repeats an earlier one", heading);
        /* Beside one that is stated, a bare heading is the other side.  */
        other->side = other->side ? other->side : SIDE_EXCLUSIVE + SIDE_INCLUSIVE - column.side;
        other->partner = number;
        column.role = COLUMN_NONE;
    }
    array_push(&table->columns, column);
}

static double value_at(struct timer_table *table, const struct cell_row *row, size_t column,
                       bool is_whole)
{
    const char *cell = cell_at(&table->cells, row, column);

    return is_missing(cell) ? NAN : local_number_in(table->import, &table->style, cell, is_whole);
}

static uint64_t count_at(struct timer_table *table, const struct cell_row *row,
                         enum column_role role)
{
    const double count = value_at(table, row, table->roles[role], true);

    return isnan(count) ? UNKNOWN_CALLS : as_count(table->import, count);
}

/* A host that an earlier table had keeps its number.  */
static void start_numberings(struct timer_table *table)
{
    const struct profile *profile = table->import->profile;
    double number;

    for (enum column_role role = COLUMN_RANK; role <= COLUMN_THREAD; role++) {
        uint32_t *first = &table->numberings[role].first;

        for (const struct cell_row *row = table->heading + 1; row < table->end; row++)
            if (is_number(cell_of(table, row, role), &number) && number >= *first && number < 1e9)
                *first = (uint32_t)number + 1;
    }
    ARRAY_EACH (thread, &profile->threads)
        if (thread->host != NO_INDEX)
            table_intern_string(&table->numberings[COLUMN_HOST].names,
                                profile_text(profile, thread->host));
}

/* The number of ROW's rank, process or thread, or OTHERWISE.  */
static uint32_t index_at(struct timer_table *table, const struct cell_row *row,
                         enum column_role role, uint32_t otherwise)
{
    struct numbering *numbering = &table->numberings[role];
    const char *cell = cell_of(table, row, role);

    if (is_missing(cell))
        return otherwise;
    return looks_like_number(cell)
               ? (uint32_t)count_at(table, row, role)
               : numbering->first + table_intern_string(&numbering->names, cell);
}

/* Rows that differ in their host are never of one thread.  Without ranks, each host becomes one;
   hosts that state the same rank get different processes.  */
static uint32_t thread_of_row(struct timer_table *table, const struct cell_row *row)
{
    struct profile *profile = table->import->profile;
    const char *host = cell_of(table, row, COLUMN_HOST);
    const char *name = cell_of(table, row, COLUMN_THREAD);
    const uint32_t place = table->roles[COLUMN_HOST] == SIZE_MAX
                               ? table->import->rank
                               : table_intern_string(&table->numberings[COLUMN_HOST].names, host);
    const uint32_t rank = index_at(table, row, COLUMN_RANK, place);
    const uint32_t number = index_at(table, row, COLUMN_THREAD, 0);

    for (uint32_t process = index_at(table, row, COLUMN_PROCESS, 0);; process += place + 1) {
        const uint32_t index = profile_numbered_thread(profile, rank, process, number);
        struct profile_thread *thread = &profile->threads.items[index];

        if (*host && thread->host == NO_INDEX)
            thread->host = profile_string(profile, host);
        if (*host && thread->host != profile_string(profile, host))
            continue;
        if (!is_missing(name) && !looks_like_number(name))
            thread->name = profile_string(profile, name);
        return index;
    }
}

static uint32_t code_of_row(struct timer_table *table, const struct cell_row *row)
{
    char *copy = memory_format("%s", cell_of(table, row, COLUMN_NAME));
    char *name = copy;
    const uint64_t line =
        looks_like_number(cell_of(table, row, COLUMN_LINE)) ? count_at(table, row, COLUMN_LINE) : 0;
    uint32_t code = NO_INDEX;

    for (char *rest; (rest = cut_at(name, " => ")); name = rest)
        code = import_function(table->import, code, trimmed(name));
    code = import_frame(table->import, code,
                        (struct frame){name, .file = cell_of(table, row, COLUMN_FILE),
                                       .line = line < UINT32_MAX ? (uint32_t)line : 0});
    import_group(table->import, code, cell_of(table, row, COLUMN_GROUP));
    free(copy);
    return code;
}

static struct place place_of_row(struct timer_table *table, const struct cell_row *row)
{
    struct import *import = table->import;
    struct place place = {code_of_row(table, row),
                          thread_of_row(table, row),
                          NO_INDEX,
                          profile_string(import->profile, cell_of(table, row, COLUMN_PHASE)),
                          NO_INDEX,
                          EXTENT_FLAT};

    if (table->shape == SHAPE_TREE)
        place.extent = EXTENT_STACK;
    else if (profile_code_at(import->profile, place.code)->caller != NO_INDEX)
        place.extent = EXTENT_PATH;
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].role == COLUMN_PARAMETER && *cell_at(&table->cells, row, i))
            place.tags =
                import_parameter(import, place.tags, cell_at(&table->cells, table->heading, i),
                                 cell_at(&table->cells, row, i));
    return place;
}

static void add_metric(struct timer_table *table, const struct cell_row *row, size_t number,
                       struct place place)
{
    struct import *import = table->import;
    const struct table_column *column = &table->columns.items[number];
    const double value = value_at(table, row, number, false);
    const double other = value_at(table, row, column->partner, false);
    const bool is_inclusive = column->side == SIDE_INCLUSIVE;

    if (import->has_failed)
        return;
    if (table->shape != SHAPE_TREE)
        import_amount(import, place, column->metric,
                      is_inclusive ? (struct amount){other, value}
                                   : (struct amount){value, column->side ? other : value});
    else if (column->partner != SIZE_MAX)
        import_path_amount(import, place, column->metric,
                           is_inclusive ? (struct amount){other, value}
                                        : (struct amount){value, other});
    else if (is_inclusive)
        import_inclusive(import, place, column->metric, value);
    else
        import_exclusive(import, profile_place(import->profile, place), column->metric, value);
}

static void read_row(struct timer_table *table, const struct cell_row *row)
{
    struct import *import = table->import;

    import->line = row->line;
    if (row->count == 1 && !looks_like_number(cell_at(&table->cells, row, 0))) {
        profile_add_notice(import->profile, "the table's lines without numbers are left out");
        return;
    }
    if (row->count > table->heading->count)
        import_fail(import, "the row has more cells than the heading; put quotes around a cell "
                            "that holds the separator");
    if (!*cell_of(table, row, COLUMN_NAME))
        import_fail(import, "the row has no name");
    if (import->has_failed)
        return;

    const struct place place = place_of_row(table, row);
    const uint64_t calls = count_at(table, row, COLUMN_CALLS);
    const uint64_t subroutines = count_at(table, row, COLUMN_SUBROUTINES);
    if (calls != UNKNOWN_CALLS || subroutines != UNKNOWN_CALLS)
        profile_add_calls(import->profile, profile_place(import->profile, place), calls,
                          subroutines);
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].role == COLUMN_METRIC)
            add_metric(table, row, i, place);
}

/* Paths are a tree, unless the last name of each has a row of its own too.  */
static enum shape shape_of(const struct timer_table *table)
{
    struct table names = {0};
    enum shape shape = SHAPE_FLAT;

    for (const struct cell_row *row = table->heading + 1; row < table->end; row++)
        table_intern_string(&names, cell_of(table, row, COLUMN_NAME));
    for (uint32_t i = 0; i < table_count(&names) && shape != SHAPE_TREE; i++) {
        const char *last = table_key(&names, i);

        while (strstr(last, " => "))
            last = strstr(last, " => ") + strlen(" => ");
        if (last != table_key(&names, i))
            shape = table_find_string(&names, last) == NO_INDEX ? SHAPE_TREE : SHAPE_FLAT_AND_PATHS;
    }
    table_free(&names);
    return shape;
}

/* A spreadsheet's last row may sum the others.  A timer may be called "total" too, so only the
   numbers can tell.  */
static bool is_sum_of_others(struct timer_table *table, const struct cell_row *last)
{
    const char *name = cell_of(table, last, COLUMN_NAME);
    const char *label = *name ? name : cell_at(&table->cells, last, 0);
    bool is_sum = false;

    if (strncasecmp(label, "total", strlen("total")) != 0 &&
        strncasecmp(label, "sum", strlen("sum")) != 0)
        return false;
    for (size_t i = 0; i < table->columns.count; i++) {
        const bool is_calls = table->columns.items[i].role == COLUMN_CALLS;
        double rest = 0;

        if ((table->columns.items[i].role != COLUMN_METRIC && !is_calls) ||
            is_missing(cell_at(&table->cells, last, i)))
            continue;
        for (const struct cell_row *row = table->heading + 1; row <= last; row++) {
            table->import->line = row->line;
            rest += is_skipped(table, row) || is_missing(cell_at(&table->cells, row, i))
                        ? 0
                        : value_at(table, row, i, is_calls);
        }

        const double sum = value_at(table, last, i, is_calls);
        if (fabs(rest - 2 * sum) > 1e-6 * fabs(sum))
            return false;
        is_sum = true;
    }
    return is_sum;
}

static void read_rows(struct timer_table *table)
{
    struct import *import = table->import;

    import->line = table->heading->line;
    if (table->heading->count > MOST_COLUMNS)
        import_fail(import, "there are more than %d columns", MOST_COLUMNS);
    for (enum column_role role = 0; role < COLUMN_METRIC; role++)
        table->roles[role] = SIZE_MAX;
    for (size_t i = 0; i < table->heading->count && !import->has_failed; i++)
        add_column(table, i);
    if (is_sum_of_others(table, table->end - 1)) {
        profile_add_notice(import->profile,
                           "the table's last row sums the others, and is left out");
        table->end--;
    }
    table->shape = shape_of(table);
    start_numberings(table);
    for (const struct cell_row *row = table->heading + 1; row < table->end; row++)
        if (!is_skipped(table, row))
            read_row(table, row);
}

static void read_table(struct import *import)
{
    const char separator = separator_of(import->rest);
    struct timer_table table = {import, cells_read(import, separator, CELLS_TIDIED),
                                .style.doubts_point = separator == ';'};

    table.heading = find_heading(&table.cells);
    table.end = array_end(&table.cells.rows);
    if (table.heading)
        read_rows(&table);
    else
        import_fail(import, "the table has no heading");
    cells_free(&table.cells);
    array_free(&table.columns);
    for (size_t i = 0; i < COUNT_OF(table.numberings); i++)
        table_free(&table.numberings[i].names);
}

const struct importer table_importer = {"csv", .recognises = recognises, .read_text = read_table};
