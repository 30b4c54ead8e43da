/* Callgrind's format, which Cachegrind, Xdebug and others write too.  It has each line's own
   costs, and for each call site the calls and their inclusive cost.  */
#include "lib/import/call-graph/cycles.h"
#include "lib/import/common/importers.h"

#include <ctype.h>
#include <string.h>

enum space {
    SPACE_OBJECT,
    SPACE_FILE,
    SPACE_FUNCTION,
    SPACES
};

struct callgrind {
    struct import *import;
    struct table names;     /* By space and id.  */
    struct table homes;     /* The functions' files, by the addresses of their names.  */
    struct table functions; /* Numbers them by name, module and file.  */
    index_array metrics;
    uint32_t thread;
    size_t positions; /* How many lead each line of costs.  */
    size_t line_position;
    uint64_t line;
    const char *home; /* Of the next function.  Inlined code has a file of its own.  */
    const char *own[SPACES];
    const char *callee[SPACES]; /* For the next call alone.  */
    uint64_t calls;             /* That the next costs are of, or UNKNOWN_CALLS.  */
    uint32_t callee_line;
    struct call_graph graph;
    index_array callers; /* The flat measurements that have calls.  */
    bool owes_totals;
    bool has_calls; /* Without any, inclusive costs are not known.  */
};

/* A dump that has no costs has no functions either.  */
static bool recognises(const struct contents *head)
{
    return find_line(head->text, "# callgrind format") ||
           (find_line(head->text, "events:") &&
            (find_line(head->text, "fn=") || find_line(head->text, "fl=") ||
             find_line(head->text, "positions:") || find_line(head->text, "totals:")));
}

/* What KEY names, be it the own one, a callee's or a jump's; or SPACES.  */
static enum space space_of(const char *key)
{
    static const struct {
        const char *key;
        enum space space;
    } keys[] = {{"ob", SPACE_OBJECT},
                {"fl", SPACE_FILE},
                {"fi", SPACE_FILE},
                {"fe", SPACE_FILE},
                {"fn", SPACE_FUNCTION}};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key + (*key == 'c' || *key == 'j'), keys[i].key) == 0)
            return keys[i].space;
    return SPACES;
}

/* If *TEXT starts with a number, as "(7) name" does, takes that and returns where its name is kept.
   Otherwise null.  */
static const char **take_name_number(struct callgrind *callgrind, enum space space, char **text)
{
    char *end;

    if (**text != '(' || !isdigit((unsigned char)(*text)[1]))
        return NULL;

    const uint64_t key[] = {space, strtoull(*text + 1, &end, 10)};
    if (*end != ')')
        return NULL;
    *text = trimmed(end + 1);
    return TABLE_GET(&callgrind->names, key, const char *);
}

/* Gives the numbers that have no names yet those that the rest of the file defines.  */
static void look_ahead(struct callgrind *callgrind)
{
    for (const char *next = callgrind->import->rest; *next; next = next_line(next)) {
        char *line = copy_line(next);
        char *text = cut_at(line, "=");
        const char **name = text ? take_name_number(callgrind, space_of(line), &text) : NULL;

        if (name && !*name && *text)
            *name = table_pool(&callgrind->import->profile->strings, text);
        free(line);
    }
}

/* "(7) name" defines a number, and "(7)" uses it, even before that.  */
static const char *name_in(struct callgrind *callgrind, enum space space, char *text)
{
    char *rest = text;
    const char **name = take_name_number(callgrind, space, &rest);

    if (!name)
        return text;
    if (*rest)
        *name = rest;
    if (!*name)
        look_ahead(callgrind);
    if (!*name)
        import_fail(callgrind->import, "the name %s is not defined", text);
    return *name;
}

/* Takes the positions, and returns the line among them.  */
static uint64_t take_positions(struct callgrind *callgrind, char **text)
{
    uint64_t line = 0;

    for (size_t i = 0; i < callgrind->positions; i++) {
        const char *word = take_word(text);
        const char *digits = word + strspn(word, "+-");
        char *end;
        const uint64_t number = strtoull(digits, &end, after(digits, "0x") ? 16 : 10);

        if (*end && strcmp(word, "*") != 0)
            import_fail(callgrind->import, "'%.40s' is not a position", word);
        if (i == callgrind->line_position)
            line = *word == '*' || *word == '+' ? callgrind->line + number
                   : *word == '-'               ? callgrind->line - number
                                                : number;
    }
    return line;
}

static uint32_t code_at(struct callgrind *callgrind, uint32_t caller,
                        const char *const names[SPACES], uint64_t line)
{
    struct frame frame = {names[SPACE_FUNCTION], names[SPACE_OBJECT], names[SPACE_FILE],
                          .line = (uint32_t)line};
    const char **home = TABLE_GET(&callgrind->homes, frame.function, const char *);

    frame.home = *home = *home ? *home : frame.file;
    if (frame.home && strcmp(frame.home, "???") == 0)
        frame.home = frame.file = NULL;
    if (frame.module && strcmp(frame.module, "???") == 0)
        frame.module = NULL;
    return import_frame(callgrind->import, caller, frame);
}

/* The number of CODE's function.  */
static uint32_t function_of(struct callgrind *callgrind, uint32_t code)
{
    const struct code *at = profile_code_at(callgrind->import->profile, code);
    const uint32_t key[] = {at->function, at->module, at->home};

    return table_intern(&callgrind->functions, key, sizeof key);
}

/* Returns the measurement of the call, and says whether the function calls itself.  */
static uint32_t add_call(struct callgrind *callgrind, uint32_t caller, bool *is_recursive)
{
    struct import *import = callgrind->import;
    const char *names[SPACES];

    for (enum space space = 0; space < SPACES; space++)
        names[space] = callgrind->callee[space] ? callgrind->callee[space] : callgrind->own[space];

    const uint32_t flat = code_at(callgrind, NO_INDEX, names, callgrind->callee_line);
    const uint32_t call =
        import_place(import, code_at(callgrind, caller, names, callgrind->callee_line),
                     callgrind->thread, EXTENT_PATH);
    import_calls(import, place_of(flat, callgrind->thread, EXTENT_FLAT), callgrind->calls);
    profile_add_calls(import->profile, call, callgrind->calls, UNKNOWN_CALLS);

    const uint32_t from = function_of(callgrind, caller);
    const uint32_t to = function_of(callgrind, flat);
    graph_add_call(&callgrind->graph, from, to);
    array_push(&callgrind->callers, import_place(import, caller, callgrind->thread, EXTENT_FLAT));
    *is_recursive = from == to;
    callgrind->callee[SPACE_OBJECT] = callgrind->callee[SPACE_FILE] = NULL;
    callgrind->calls = UNKNOWN_CALLS;
    return call;
}

static void read_costs(struct callgrind *callgrind, char *line)
{
    struct import *import = callgrind->import;
    bool is_recursive = false;

    callgrind->line = take_positions(callgrind, &line);
    if (!callgrind->metrics.count)
        import_fail(import, "there are costs before the line 'events:'");
    if (callgrind->thread == NO_INDEX)
        callgrind->thread = import_only_thread(import);

    const uint32_t code = code_at(callgrind, NO_INDEX, callgrind->own, callgrind->line);
    const uint32_t own = import_place(import, code, callgrind->thread, EXTENT_FLAT);
    const uint32_t call =
        callgrind->calls == UNKNOWN_CALLS ? NO_INDEX : add_call(callgrind, code, &is_recursive);
    ARRAY_EACH (metric, &callgrind->metrics) {
        /* Cachegrind writes a dot for 0.  */
        const char *word = take_word(&line);
        const double cost = *word && strcmp(word, ".") != 0 ? number_in(import, word) : 0;

        profile_add_amount(import->profile, own, *metric,
                           (struct amount){call == NO_INDEX ? cost : 0, !callgrind->has_calls ? NAN
                                                                        : is_recursive        ? 0
                                                                                       : cost});
        if (call != NO_INDEX)
            profile_add_amount(import->profile, call, *metric, (struct amount){NAN, cost});
    }
}

static void read_specification(struct callgrind *callgrind, const char *key, char *value)
{
    const enum space space = space_of(key);

    if (strcmp(key, "calls") == 0) {
        callgrind->calls = take_count(callgrind->import, &value);
        callgrind->callee_line = (uint32_t)take_positions(callgrind, &value);
    }
    if (space == SPACES)
        return;

    /* The target of a jump may define a name.  */
    const char *name = name_in(callgrind, space, value);
    if (*key != 'j')
        (*key == 'c' ? callgrind->callee : callgrind->own)[space] = name;
    if (strcmp(key, "fl") == 0)
        callgrind->home = name;
    if (strcmp(key, "fn") == 0 && callgrind->home)
        *TABLE_GET(&callgrind->homes, name, const char *) = callgrind->own[SPACE_FILE] =
            callgrind->home;
}

static void read_header(struct callgrind *callgrind, const char *key, char *value)
{
    struct import *import = callgrind->import;

    if (strcmp(key, "events") == 0) {
        callgrind->metrics.count = 0;
        for (const char *name;
             *(name = take_word(&value)) && callgrind->metrics.count < MOST_METRICS;)
            array_push(&callgrind->metrics,
                       import_metric(import, name, unit_in_name(import, name)));
    } else if (strcmp(key, "positions") == 0) {
        callgrind->line_position = SIZE_MAX;
        for (callgrind->positions = 0; *value && callgrind->positions < 3; callgrind->positions++)
            if (strcmp(take_word(&value), "line") == 0)
                callgrind->line_position = callgrind->positions;
    } else if (strcmp(key, "thread") == 0) {
        const uint32_t number = index_in(import, value);
        callgrind->thread = profile_numbered_thread(import->profile, 0, 0, number - (number > 0));
    } else if (strcmp(key, "cmd") == 0 || strcmp(key, "creator") == 0) {
        import_metadata(import, key[1] == 'm' ? "command" : key, value);
        callgrind->owes_totals |= key[1] == 'r' && after(value, "callgrind-");
    } else if (strcmp(key, "totals") == 0) {
        callgrind->owes_totals = false;
    }
}

/* The cost of a call that comes back to its caller includes the caller's own again.  */
static void forget_cyclic_totals(struct callgrind *callgrind)
{
    struct profile *profile = callgrind->import->profile;

    graph_find_cycles(&callgrind->graph);
    ARRAY_EACH (caller, &callgrind->callers) {
        const struct place place = *profile_place_at(profile, *caller);
        if (!graph_is_on_cycle(&callgrind->graph, function_of(callgrind, place.code)))
            continue;
        ARRAY_EACH (metric, &callgrind->metrics)
            profile_add_amount(profile, *caller, *metric, (struct amount){0, NAN});
    }
}

static void read_callgrind(struct import *import)
{
    struct callgrind callgrind = {import, .thread = NO_INDEX, .positions = 1,
                                  .calls = UNKNOWN_CALLS,
                                  .has_calls = find_line(import->rest, "calls=")};

    for (char *line; (line = take_filled_line(import));) {
        line = trimmed(line);

        char *mark = line + strspn(line, "abcdefghijklmnopqrstuvwxyz");
        const char kind = *mark;
        if (isdigit((unsigned char)*line) || strchr("+-*", *line)) {
            read_costs(&callgrind, line);
        } else if (mark > line && (kind == '=' || kind == ':')) {
            *mark = 0;
            (kind == '=' ? read_specification : read_header)(&callgrind, line, trimmed(mark + 1));
        } else if (*line != '#' && *line != '=' && callgrind.metrics.count) {
            import_fail(import, "this is neither costs, a name nor a header");
        }
    }
    if (callgrind.owes_totals || callgrind.calls != UNKNOWN_CALLS)
        import_fail(import, "the file is cut short: it lacks %s",
                    callgrind.owes_totals ? "its totals" : "the cost of the last call");
    forget_cyclic_totals(&callgrind);
    graph_free(&callgrind.graph);
    array_free(&callgrind.callers);
    table_free(&callgrind.names);
    table_free(&callgrind.homes);
    table_free(&callgrind.functions);
    array_free(&callgrind.metrics);
}

const struct importer callgrind_importer = {"callgrind", .recognises = recognises,
                                            .read_text = read_callgrind};
