#include "runtime/recorder/count/harvest.h"

#include "lib/abi/value-table.h"
#include "runtime/recorder/count/probes.h"

#include <string.h>
#include <xxhash.h>

struct slab_history {
    bool is_sealed;
    uint64_t checksum;      /* When it was sealed.  */
    number_array frozen;    /* If it was read ahead of its harvest.  */
    number_array collected; /* Its counters when it was last harvested.  */
    struct table credits;   /* By function, a number_array: what its next reading gains.  */
};

static bool all_zero(const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i])
            return false;
    return true;
}

/* Reads the slab into HARVESTER's counters, and returns their checksum.  */
static uint64_t read_slab(struct harvester *harvester, uint32_t slab)
{
    const struct program *program =
        program_of(harvester->processes, harvester->session->control->slabs[slab].program);
    number_array *counters = &harvester->counters;

    session_read_counters(harvester->session, slab, program->slots_used, counters);

    /* Another process of the program may add slots between two readings.  */
    size_t used = counters->count;
    while (used && !counters->items[used - 1])
        used--;
    return XXH3_64bits(counters->items, used * sizeof(uint64_t));
}

static struct slab_history *history_of(struct harvester *harvester, uint32_t slab)
{
    return TABLE_GET(&harvester->histories, slab, struct slab_history);
}

void seal_slab(struct harvester *harvester, uint32_t slab)
{
    history_of(harvester, slab)->is_sealed = true;
    history_of(harvester, slab)->checksum = read_slab(harvester, slab);
}

void freeze_slab(struct harvester *harvester, uint32_t slab)
{
    const struct program *program =
        program_of(harvester->processes, harvester->session->control->slabs[slab].program);

    session_read_counters(harvester->session, slab, program->slots_used,
                          &history_of(harvester, slab)->frozen);
}

void skip_slab(struct harvester *harvester, uint32_t slab)
{
    struct slab_history *history = history_of(harvester, slab);
    number_array *collected = &history->collected;
    number_array before = history->frozen;

    history->frozen = (number_array){0};
    freeze_slab(harvester, slab);
    array_extend(collected, history->frozen.count - collected->count);
    ARRAY_EACH (now, &history->frozen) {
        const size_t i = (size_t)(now - history->frozen.items);
        collected->items[i] += *now - (i < before.count ? before.items[i] : collected->items[i]);
    }
    array_free(&before);
}

void thaw_slab(struct harvester *harvester, uint32_t slab)
{
    array_free(&history_of(harvester, slab)->frozen);
}

void credit_slab(struct harvester *harvester, uint32_t slab, const struct debt *debt,
                 uint64_t amount)
{
    number_array *credit =
        TABLE_GET(&history_of(harvester, slab)->credits, debt->function, number_array);

    if (!credit->count)
        array_extend(credit, dictionary_reading_size(debt->function));
    credit->items[debt->index] += amount;
}

static void clear_credits(struct slab_history *history)
{
    for (uint32_t i = 0; i < table_count(&history->credits); i++)
        array_free((number_array *)table_value(&history->credits, i));
    table_free(&history->credits);
}

void forget_slab(struct harvester *harvester, uint32_t slab)
{
    struct slab_history *history = history_of(harvester, slab);

    history->is_sealed = false;
    array_free(&history->frozen);
    array_free(&history->collected);
    clear_credits(history);
}

/* FUNCTION's COUNTERS, with what it has been credited.  */
static struct record_numbers take_reading(const struct slab_history *history,
                                          const struct dictionary_function *function,
                                          const uint64_t *counters)
{
    const uint32_t found = table_find(&history->credits, &function, sizeof(void *));

    if (found == NO_INDEX)
        return (struct record_numbers){counters, function->counter_count};

    number_array *credit = table_value(&history->credits, found);
    for (size_t i = 0; i < function->counter_count; i++)
        credit->items[i] += counters[i];
    return (struct record_numbers){credit->items, credit->count};
}

static void write_instructions(struct output *output, struct module *module,
                               const struct dictionary_function *function)
{
    const struct dictionary_range *end = function->ranges.items + function->ranges.count;
    number_array counts = {0};
    bool is_straight = true;

    ARRAY_EACH (range, &function->ranges) {
        size_t size = range->end - range->start;
        const uint8_t *code = binary_bytes(&module->binary, range->start, size);
        struct instruction_count counted =
            arch_count_instructions(code, code ? size : 0, range->kind != RANGE_CODE);
        bool goes_on =
            range + 1 < end && range[1].kind == RANGE_CODE && range[1].edge == range->edge;

        array_push(&counts, counted.count);
        if (range->kind == RANGE_CODE)
            is_straight &= !counted.branches_within && !(counted.ends_in_branch && goes_on);
    }
    output_write(output, (struct record){RECORD_INSTRUCTIONS,
                                         .instructions = {module->number,
                                                          function->entry,
                                                          {counts.items, counts.count}}});
    array_free(&counts);
    if (!is_straight)
        output_notice(output, NOTICE_INEXACT,
                      "inline assembly or a stack probe in %s has branches that no counter sees, "
                      "so its instructions are counted as if each ran once",
                      dictionary_unit_of(&module->binary.dictionary, function)
                          ->strings.items[function->symbol]);
}

static bool made_long_jump(const struct dictionary_function *function,
                           struct record_numbers reading)
{
    if (!function->link_kinds.count ||
        !memchr(function->link_kinds.items, LINK_SETJMP, function->link_kinds.count))
        return false;

    int64_t *frequencies = dictionary_frequencies(function, reading.items, reading.count);
    bool jumped = false;
    for (size_t i = 0; frequencies && i < function->link_kinds.count; i++)
        jumped |= function->link_kinds.items[i] == LINK_SETJMP &&
                  frequencies[function->segment_count + i] < 0;
    free(frequencies);
    return jumped;
}

static void harvest_module(struct harvester *harvester, const struct slab_entry *owner,
                           const struct slab_history *history, const struct counted_module *counted)
{
    struct output *output = harvester->processes->output;
    struct module *module = counted->module;

    for (size_t i = 0; module->function_states && i < module->binary.dictionary.functions.count;
         i++) {
        const struct dictionary_function *function = &module->binary.dictionary.functions.items[i];
        const struct record_numbers reading = take_reading(
            history, function,
            harvester->counters.items + counted->first_slot + module->first_counters.items[i]);

        /* The report will say so if the dictionary is damaged.  */
        if (all_zero(reading.items, reading.count) ||
            !dictionary_expand(&module->binary.dictionary, i))
            continue;
        if (module->function_states[i] != FUNCTION_DESCRIBED)
            write_instructions(output, module, function);
        module->function_states[i] = FUNCTION_DESCRIBED;
        table_intern(&module->shown, &function->entry, sizeof function->entry);

        struct counters_record record = {
            owner->tid ? thread_number(harvester->processes, owner->pid, owner->tid) : 0,
            module->number, function->entry, reading};
        output_write(output, (struct record){RECORD_COUNTERS, .counters = record});

        struct ending *ending = ending_of(&harvester->endings, owner->process);
        ending->made_long_jump |=
            (function->flags & FUNCTION_ENDS_THREAD) || made_long_jump(function, reading);
        ending->was_cancellable |= (function->flags & FUNCTION_CANCELLABLE) != 0;
    }
    for (size_t i = 0; counted->has_tables && i < module->probes.count; i++) {
        const size_t slot =
            counted->first_slot + *array_last(&module->first_counters) + i * VALUE_TABLE_WORDS;
        harvest_probe(harvester->processes, owner, module, &module->probes.items[i],
                      history->collected.items + slot, harvester->counters.items + slot);
    }
}

void harvest_slab(struct harvester *harvester, uint32_t slab)
{
    const struct slab_entry owner = harvester->session->control->slabs[slab];
    struct ending *ending = ending_of(&harvester->endings, owner.process);
    struct slab_history *history = history_of(harvester, slab);
    number_array *collected = &history->collected;

    if (history->frozen.count) {
        array_free(&harvester->counters);
        harvester->counters = history->frozen;
        history->frozen = (number_array){0};
    } else if (read_slab(harvester, slab) != history->checksum && history->is_sealed) {
        ending->was_seen = false;
    }
    history->is_sealed = false;
    array_extend(collected, harvester->counters.count - collected->count);
    for (size_t i = 0; i < collected->count; i++) {
        harvester->counters.items[i] -= collected->items[i];
        collected->items[i] += harvester->counters.items[i];
    }
    ending->has_counted |= harvester->counters.count > 0;

    if (owner.state == SLAB_FALLBACK &&
        !all_zero(harvester->counters.items, harvester->counters.count))
        output_notice(
            harvester->processes->output, NOTICE_INEXACT,
            "some threads shared their counters: they reset their " MACHINE_BASE_NAME
            ", or they are older than the first instrumented module and ptrace is denied");
    ARRAY_EACH (counted, &program_of(harvester->processes, owner.program)->counted)
        harvest_module(harvester, &owner, history, counted);
    clear_credits(history);
}

void harvester_free(struct harvester *harvester)
{
    for (uint32_t i = 0; i < table_count(&harvester->histories); i++)
        forget_slab(harvester, *(const uint32_t *)table_key(&harvester->histories, i));
    table_free(&harvester->histories);
    table_free(&harvester->endings.by_process);
    array_free(&harvester->counters);
}
