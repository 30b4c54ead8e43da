#include "lib/abi/value-table.h"
#include "runtime/agent/agent.h"

/* The distance from the thread's base to the sheet that has the table which ends at END.  */
static inline __attribute__((always_inline)) int64_t offset_of_sheet(uint64_t end)
{
    const int64_t offset = based_head()->offset;
    volatile MACHINE_OWN const struct sheet_head *head =
        machine_own(agent.fallback + (uintptr_t)offset - sizeof(struct sheet_head));

    return end - agent.fallback <= head->capacity * sizeof(uint64_t) ? offset : INT64_MIN;
}

void count_value(uint32_t table, uint64_t value)
{
    const int64_t offset = offset_of_sheet(table + sizeof(struct value_table));

    /* The sheet is older than the probe's module, until the next site has it replaced.  */
    if (offset == INT64_MIN)
        return;

    const uint32_t index = (uint32_t)value * VALUE_HASH >> (32 - VALUE_SET_BITS);
    volatile MACHINE_OWN struct value_entry *set =
        ((MACHINE_OWN struct value_table *)machine_own(table + (uintptr_t)offset))->sets[index];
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
