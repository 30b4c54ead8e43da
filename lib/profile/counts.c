/* The count of a row.  Its keys decide what that is: calls, executions, or entries to a tag.  */
#include "lib/profile/summing.h"
#include "lib/profile/names.h"

struct block_in_row {
    struct row *row;
    uint64_t code;
};

/* A sum over threads, phases and callers' tags.  */
struct executions {
    uint64_t count;
    size_t last_counted; /* As in a row.  */
};

/* The finest key of the code decides.  Lines and blocks that are only selected by have no count. */
static enum role role_by_keys(const struct summing *summing)
{
    if (summing->uses & key_range(KEY_LINE, KEY_BLOCK))
        return ROLE_EXECUTIONS;
    if (summing_involves(summing, KEY_LINE, KEY_BLOCK))
        return ROLE_COUNT;
    return summing->uses & 1u << KEY_FUNCTION ? ROLE_FUNCTION_CALLS
           : summing->uses & 1u << KEY_SYMBOL ? ROLE_SYMBOL_CALLS
                                              : ROLE_COUNT;
}

/* Symbols and blocks are of the machine code, so counts of the source say nothing of them.  */
static bool is_of_machine(const struct summing *summing)
{
    return summing_involves(summing, KEY_SYMBOL, KEY_SYMBOL) ||
           summing_involves(summing, KEY_BLOCK, KEY_BLOCK);
}

/* Entries are timed at one level, and know nothing of the others, nor of code.  */
static bool are_entries_timed(const struct summing *summing)
{
    return profile_is_timed(summing->profile, summing->level) && !summing->other_levels.count &&
           !summing_involves(summing, KEY_MODULE, KEY_PATH) &&
           !summing_involves(summing, KEY_CPU, KEY_CPU);
}

/* Whether each row is a caller and a callee.  Counters know nothing of the rest of a stack.  */
static bool is_by_edge(const struct summing *summing)
{
    return summing_involves(summing, KEY_CALLER, KEY_CALLER) &&
           summing_involves(summing, KEY_SYMBOL, KEY_FUNCTION) &&
           !summing_involves(summing, KEY_LINE, KEY_BLOCK) &&
           !summing_involves(summing, KEY_PATH, KEY_PATH) &&
           !summing_involves(summing, KEY_CPU, KEY_CPU) && !summing->profile->lacks_call_edges;
}

static void note_level(struct summing *summing, const struct key *key)
{
    const uint32_t level = key_level(summing->profile, key);

    if (level != NO_INDEX && level != summing->level)
        array_push(&summing->other_levels, level);
}

void counts_choose(struct summing *summing)
{
    bool *is_wanted = summing->wants_role;
    const enum role role = role_by_keys(summing);
    const bool knows_place = !summing_involves(summing, KEY_CALLER, KEY_PATH) &&
                             !summing_involves(summing, KEY_CPU, KEY_CPU);

    summing->level = NO_INDEX;
    ARRAY_EACH (key, summing->keys)
        if (key_level(summing->profile, key) != NO_INDEX)
            summing->level = key_level(summing->profile, key);
    ARRAY_EACH (key, summing->keys)
        note_level(summing, key);
    ARRAY_EACH (condition, summing->selector.conditions)
        note_level(summing, &condition->key);

    is_wanted[ROLE_MEASURE] = is_wanted[ROLE_SAMPLES] = true;
    is_wanted[ROLE_INSTRUCTIONS] = knows_place;
    is_wanted[ROLE_WALL] = is_wanted[ROLE_CPU] = is_wanted[ROLE_TIMED_ENTRIES] =
        are_entries_timed(summing);
    is_wanted[ROLE_CALLS] = is_wanted[ROLE_SUBROUTINES] =
        summing_is_by_function(summing) && !summing_involves(summing, KEY_LINE, KEY_BLOCK);
    is_wanted[ROLE_ENTRIES] = summing->level != NO_INDEX && !is_wanted[ROLE_WALL] && knows_place &&
                              !summing_involves(summing, KEY_MODULE, KEY_PATH);
    if (role != ROLE_COUNT)
        is_wanted[role] = knows_place;
    is_wanted[ROLE_EDGE_CALLS] = is_by_edge(summing);
    is_wanted[ROLE_INLINED_CALLS] =
        is_by_edge(summing) && summing_involves(summing, KEY_FUNCTION, KEY_FUNCTION);
    is_wanted[ROLE_COMPILED_EXECUTIONS] = is_wanted[ROLE_EXECUTIONS] && is_of_machine(summing);
}

/* Each parent of shared code had all its calls, and a row that has several had them once.  */
static void count_once(struct row *row, size_t serial, uint64_t count)
{
    row->has_count = true;
    row->count += row->last_counted != serial ? count : 0;
    row->last_counted = serial;
}

static void add_executions(struct summing *summing, struct block_in_row block, size_t serial,
                           uint64_t count)
{
    struct executions *sum = TABLE_GET(&summing->executions, block, struct executions);

    sum->count += sum->last_counted != serial ? count : 0;
    sum->last_counted = serial;
}

void counts_add(struct summing *summing, const struct fact *fact, size_t serial)
{
    const struct profile *profile = summing->profile;
    const enum role role = profile->metrics.items[fact->metric].role;
    const struct code *code =
        fact->place.code == NO_INDEX ? NULL : profile_code_at(profile, fact->place.code);
    const uint64_t count = (uint64_t)fact->amount.self;

    if (role == ROLE_ENTRIES && code && code->function == summing->level)
        array_push(&summing->entries, {fact->place, serial, count});
    if (role == ROLE_ENTRIES ||
        (role > ROLE_SUBROUTINES && code && code->symbol == NO_INDEX && is_of_machine(summing)) ||
        !selector_accepts(&summing->selector, &fact->place))
        return;

    struct row *row = summing_row(summing, &fact->place);
    if (role == ROLE_SUBROUTINES) {
        row->subroutines += count;
    } else if (role == ROLE_INLINED_CALLS) {
        row->has_unseen_calls = true;
    } else if (role == ROLE_EXECUTIONS || role == ROLE_COMPILED_EXECUTIONS) {
        if (code && (code->file != NO_INDEX || summing->uses & 1u << KEY_BLOCK) &&
            (!(summing->uses & 1u << KEY_USER_LINE) ||
             profile_user_code(profile, fact->place.code) == fact->place.code))
            add_executions(summing, (struct block_in_row){row, fact->place.code}, serial, count);
    } else if (role != ROLE_FUNCTION_CALLS ||
               (code &&
                !table_look_up(&profile->inlined, &code->function, sizeof code->function))) {
        count_once(row, serial, count);
    }
}

/* A line runs as often as its busiest block, in each copy that the compiler made of it.  */
static void count_executions(struct summing *summing)
{
    struct table busiest = {0};

    for (uint32_t i = 0; i < table_count(&summing->executions); i++) {
        const struct block_in_row *block = table_key(&summing->executions, i);
        const struct code *code = profile_code_at(summing->profile, (uint32_t)block->code);
        const uint64_t executions =
            ((const struct executions *)table_value(&summing->executions, i))->count;
        const uint64_t copy[] = {
            (uintptr_t)block->row, code->copy,
            summing->uses & 1u << KEY_BLOCK ? 0 : code->frame % (1U << REPEAT_SHIFT)};
        uint64_t *most = TABLE_GET(&busiest, copy, uint64_t);

        block->row->has_count = true;
        if (executions > *most) {
            block->row->count += executions - *most;
            *most = executions;
        }
    }
    table_free(&busiest);
    table_free(&summing->executions);
}

/* Where counts do not follow tags, an entry knows those that are written around it, and those that
   links add, but not those of its function's callers.  So where another level is involved, a tag's
   entries are shown only if all of them have a tag there.  */
static void count_entries(struct summing *summing)
{
    const struct profile *profile = summing->profile;
    struct table unplaced = {0};

    ARRAY_EACH (entry, &summing->entries) {
        const uint32_t name = profile_tag_at(profile, entry->place.tags, summing->level);
        bool *is_unplaced = TABLE_GET(&unplaced, name, bool);

        ARRAY_EACH (other, &summing->other_levels)
            *is_unplaced |= entry->count && !profile_code_at(profile, entry->place.code)->line &&
                            profile_tag_at(profile, entry->place.tags, *other) == NO_INDEX;
    }
    ARRAY_EACH (entry, &summing->entries) {
        const uint32_t name = profile_tag_at(profile, entry->place.tags, summing->level);

        if (!*TABLE_GET(&unplaced, name, bool) &&
            selector_accepts(&summing->selector, &entry->place)) {
            summing->answer->has_entries = true;
            count_once(summing_row(summing, &entry->place), entry->serial, entry->count);
        }
    }
    table_free(&unplaced);
    array_free(&summing->entries);
}

void counts_finish(struct summing *summing)
{
    count_entries(summing);
    count_executions(summing);
    ARRAY_EACH (row, &summing->answer->rows) {
        (*row)->has_count &=
            !(*row)->has_unseen_calls && !((*row)->lacks_counts && !(*row)->latency);
        (*row)->count = (*row)->has_count ? (*row)->count : 0;
    }
}

/* By nearest rank.  */
static void find_percentiles(struct latency *latency)
{
    uint64_t all = 0;
    uint64_t shorter = 0;

    latency->median = latency->percentile_99 = latency->longest = NAN;
    array_sort(&latency->durations, array_compare_keys);
    ARRAY_EACH (duration, &latency->durations)
        all += duration->count;
    ARRAY_EACH (duration, &latency->durations) {
        if (shorter < all - all / 2)
            latency->median = duration->length;
        if (shorter < all - all / 100)
            latency->percentile_99 = duration->length;
        latency->longest = duration->length;
        shorter += duration->count;
    }
    array_free(&latency->durations);
}

void counts_find_latencies(struct summing *summing)
{
    ARRAY_EACH (duration, &summing->profile->durations) {
        const struct place *place = profile_place_at(summing->profile, duration->place);

        if (profile_tag_at(summing->profile, place->tags, summing->level) != NO_INDEX &&
            selector_accepts(&summing->selector, place))
            array_push(&summing_row(summing, place)->latency->durations, *duration);
    }
    ARRAY_EACH (row, &summing->answer->rows)
        if ((*row)->latency)
            find_percentiles((*row)->latency);
}
