#include "runtime/recorder/count/probes.h"

#include "lib/abi/value-table.h"

void choose_probes(struct module *module)
{
    const struct dictionary *dictionary = &module->binary.dictionary;

    ARRAY_EACH (function, &dictionary->functions)
        for (uint32_t i = 0; i < function->values.count; i++)
            if (!function->values.items[i].is_fixed &&
                module->function_states[function - dictionary->functions.items] !=
                    FUNCTION_LEFT_OUT)
                array_push(&module->probes, {function, i});
}

/* Makes VALUE an address in a module's file, and returns that module's number; or 0.  */
static uint64_t locate_target(struct processes *processes, const struct slab_entry *owner,
                              uint64_t *value)
{
    const struct mapping *mapping =
        program_mapping(processes, program_of(processes, owner->program), owner->pid, *value);
    const struct dictionary_function *function;

    if (!mapping || !mapping->module || !mapping->module->binary.segments.count)
        return 0;
    *value -= mapping->bias;
    if (!dictionary_find(&mapping->module->binary.dictionary, *value, &function))
        table_intern(&mapping->module->unnamed, value, sizeof *value);
    return module_number(mapping->module, processes->output);
}

static uint64_t lesser(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

/* The most by which a value's count in SET may be short.  */
static uint64_t doubt_in(const struct value_entry *set)
{
    uint64_t least = UINT64_MAX;
    bool has_replaced = false;

    for (int way = 0; way < VALUE_WAYS; way++) {
        least = lesser(least, set[way].count);
        has_replaced |= set[way].doubt != 0;
    }
    return has_replaced ? least : 0;
}

void harvest_probe(struct processes *processes, const struct slab_entry *owner, uint32_t tag_set,
                   struct module *module, const struct probe *probe, const uint64_t *table,
                   const uint64_t *gains)
{
    const struct value_table *now = (const struct value_table *)table;
    const struct value_table *gained = (const struct value_table *)gains;
    struct values_record record = {.module = module->number,
                                   .function = probe->function->entry,
                                   .index = probe->index,
                                   .tag_set = tag_set};
    number_array counts = {0};

    for (int set = 0; set < VALUE_SETS; set++) {
        uint64_t unsure = 0;
        for (int way = 0; way < VALUE_WAYS; way++) {
            const struct value_entry *entry = &now->sets[set][way];
            const uint64_t sure = lesser(gained->sets[set][way].count, entry->count - entry->doubt);
            uint64_t value = entry->value;

            record.executions += gained->sets[set][way].count;
            unsure += gained->sets[set][way].count - sure;
            if (!sure)
                continue;
            array_push(&counts, probe->function->values.items[probe->index].kind == VALUE_TARGET
                                    ? locate_target(processes, owner, &value)
                                    : 0);
            array_push(&counts, value);
            array_push(&counts, sure);
        }
        if (lesser(unsure, doubt_in(now->sets[set])) > record.error)
            record.error = lesser(unsure, doubt_in(now->sets[set]));
    }

    record.counts = (struct record_numbers){counts.items, counts.count};
    if (record.executions) {
        record.thread = owner->tid ? thread_number(processes, owner->pid, owner->tid) : 0;
        output_write(processes->output, (struct record){RECORD_VALUES, .values = record});
    }
    array_free(&counts);
}
