#include "runtime/split/race.h"

#include <stdatomic.h>
#include <sys/param.h>

enum {
    /* For each thread, since the more there are, the more the first race may lose.  */
    FIRST_REST = 16,

    /* A rest makes up this many times for what the race before it lost.  */
    THRIFT = 128,
    LEAST_REST = 32,
    MOST_REST = 1 << 14,

    /* A cut must be faster by one part in so many, as its time varies more.  */
    MARGIN = 16,

    /* A cut run that is slower than simple ones were counts as this many of a rest.  */
    HURRY = 8,

    /* In nanoseconds.  A run that is this long owes little to cold caches or sleeping workers.  */
    LONG_RUN = 1000000,

    PACE_ELEMENTS = 1 << 10, /* A pace is the nanoseconds of so many.  */
    KEPT_RACES = 1024,
};

bool race_goes_simply(const struct race *race)
{
    return race->simple_leads != (race->laps >= RACE_HEAT);
}

static uint64_t pace_of_heat(const uint64_t *paces)
{
    _Static_assert(RACE_HEAT == 3, "this is the median of three");
    return MAX(MIN(paces[0], paces[1]), MIN(MAX(paces[0], paces[1]), paces[2]));
}

static void finish(struct race *race, uint64_t leader, uint64_t rival)
{
    const uint64_t simple = race->simple_leads ? leader : rival;
    const uint64_t cut = race->simple_leads ? rival : leader;
    const bool is_upset = race->simple_leads != (cut + cut / MARGIN >= simple);
    uint64_t lost = 0;

    for (size_t lap = RACE_HEAT; lap < race->laps; lap++)
        lost += MAX(race->paces[lap], leader) - leader;
    race->laps = 0;
    race->simple_pace = simple;
    race->simple_leads ^= is_upset;
    /* A new leader may have been lucky.  */
    race->rest = is_upset ? LEAST_REST : MIN(LEAST_REST + THRIFT * lost / leader, MOST_REST);
}

void race_record(struct race *race, uint64_t nanoseconds, size_t elements)
{
    const uint64_t pace = nanoseconds * PACE_ELEMENTS / MAX(elements, 1) + 1;
    const bool is_behind = !race->simple_leads && race->simple_pace && pace > race->simple_pace;

    if (race->rest) {
        race->rest -= is_behind ? MIN(HURRY, race->rest) : 1;
        return;
    }
    race->paces[race->laps++] = pace;
    if (race->laps <= RACE_HEAT)
        return;

    const uint64_t leader = pace_of_heat(race->paces);
    if (race->laps == RACE_LAPS)
        finish(race, leader, pace_of_heat(race->paces + RACE_LAPS - RACE_HEAT));
    else if (nanoseconds > LONG_RUN && pace > leader + leader / 2)
        finish(race, leader, pace);
}

/* Nobody waits for an entry, so one that a fork leaves taken does no harm.  */
struct entry {
    struct race race;
    uint64_t key;
    atomic_bool is_taken;
};

struct race *race_claim(uint64_t key, size_t threads)
{
    static struct entry entries[KEPT_RACES];
    struct entry *entry = &entries[key % KEPT_RACES];

    if (atomic_exchange_explicit(&entry->is_taken, true, memory_order_acquire))
        return NULL;
    if (entry->key != key)
        entry->race = (struct race){.rest = FIRST_REST * threads};
    entry->key = key;
    return &entry->race;
}

void race_release(struct race *race)
{
    atomic_store_explicit(&((struct entry *)race)->is_taken, false, memory_order_release);
}
