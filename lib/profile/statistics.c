#include "lib/profile/statistics.h"

#include <stddef.h>

static void merge(struct counter *sum, const struct counter *other)
{
    if (!other->count)
        return;
    if (!sum->count || other->minimum < sum->minimum)
        sum->minimum = other->minimum;
    if (!sum->count || other->maximum > sum->maximum)
        sum->maximum = other->maximum;
    sum->mean = sum->count ? sum->mean + (other->mean - sum->mean) * (double)other->count /
                                             ((double)sum->count + (double)other->count)
                           : other->mean;
    sum->sum_of_squares += other->sum_of_squares;
    sum->count += other->count;
}

void profile_add_counter(struct profile *profile, struct counter counter)
{
    const uint32_t known = table_count(&profile->counters);
    struct counter *sum =
        table_get(&profile->counters, &counter, offsetof(struct counter, count), sizeof counter);

    if (table_count(&profile->counters) > known)
        *sum = counter;
    else
        merge(sum, &counter);
}

counter_array select_counters(struct profile *profile, const condition_array *conditions,
                              bool by_thread)
{
    struct selector selector = {profile, .conditions = conditions};
    counter_array counters = {0};
    struct table numbers = {0};

    for (uint32_t i = 0; i < table_count(&profile->counters); i++) {
        const struct counter *counter = table_value(&profile->counters, i);
        const uint32_t key[] = {counter->name, counter->code,
                                by_thread && counter->thread != NO_INDEX
                                    ? profile_thread_label(profile, counter->thread)
                                    : NO_INDEX};
        struct place place = place_of(counter->code, counter->thread, EXTENT_FLAT);

        place.phase = counter->phase;
        if (!selector_accepts(&selector, &place))
            continue;

        const uint32_t number = table_intern(&numbers, key, sizeof key);
        if (number >= counters.count)
            array_push(&counters, *counter);
        else
            merge(&counters.items[number], counter);
    }
    table_free(&numbers);
    selector_free(&selector);
    return counters;
}

double counter_deviation(const struct counter *counter)
{
    return sqrt(
        fabs(counter->sum_of_squares / (double)counter->count - counter->mean * counter->mean));
}

char *counter_full_name(struct profile *profile, const struct counter *counter)
{
    const char *name = profile_text(profile, counter->name);
    const char *path = profile_text(profile, key_path(profile, counter->code));

    return memory_format("%s%s%s", name ? name : "", path ? " : " : "", path ? path : "");
}
