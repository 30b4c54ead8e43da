#include "lib/abi/value-table.h"
#include "runtime/agent/agent.h"

void count_value(uint32_t table, uint64_t value)
{
    const uint32_t index = (uint32_t)value * VALUE_HASH >> (32 - VALUE_SET_BITS);
    volatile MACHINE_OWN struct value_entry *set =
        ((MACHINE_OWN struct value_table *)machine_own(table))->sets[index];
    volatile MACHINE_OWN struct value_entry *rarest = set;

    for (int way = 0; way < VALUE_WAYS; way++) {
        if (set[way].value == value) {
            set[way].count++;
            return;
        }
    }
    for (int way = 1; way < VALUE_WAYS; way++)
        if (set[way].count < rarest->count)
            rarest = &set[way];

    /* In this order, a reader never sees one value with the sure count of another.  */
    rarest->doubt = rarest->count;
    rarest->value = value;
    rarest->count++;
}
