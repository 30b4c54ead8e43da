#include "lib/profile/values.h"

#include "lib/format/dictionary.h"

#include <string.h>

struct summed_site {
    struct value_site site;
    struct table counts; /* By the value's string.  */
};

static int order_texts(const char *one, const char *other)
{
    return strverscmp(one ? one : "", other ? other : "");
}

static int most_frequent_first(const void *left, const void *right)
{
    const struct frequent_value *a = left;
    const struct frequent_value *b = right;

    return a->count != b->count ? COMPARE(b->count, a->count) : order_texts(a->text, b->text);
}

static int busiest_first(const void *left, const void *right)
{
    const struct value_site *a = left;
    const struct value_site *b = right;

    return a->executions != b->executions ? COMPARE(b->executions, a->executions)
                                          : order_texts(a->line, b->line);
}

static void add_profile(struct table *sites, struct selector *selector,
                        const struct value_profile *values)
{
    static const char *const kinds[VALUE_KIND_COUNT] = {[VALUE_TARGET] = "target",
                                                        [VALUE_SWITCH] = "switch",
                                                        [VALUE_DIVISOR] = "divisor",
                                                        [VALUE_SIZE] = "size"};
    struct profile *profile = selector->profile;
    const struct key line = key_of_kind(KEY_LINE);
    const struct code *code = profile_code_at(profile, values->place.code);
    const uint32_t key[] = {key_value(profile, &selector->cache, &line, &values->place),
                            profile_function_label(profile, code), code->block, values->kind};
    struct summed_site *sum = TABLE_GET(sites, key, struct summed_site);

    sum->site.kind = kinds[values->kind];
    sum->site.line = profile_text(profile, key[0]);
    sum->site.function = profile_text(profile, key[1]);
    sum->site.executions += values->executions;
    sum->site.error += values->error;
    ARRAY_EACH (count, &values->counts)
        *TABLE_GET(&sum->counts, count->value, uint64_t) += count->count;
}

static struct value_site finish_site(const struct profile *profile, struct summed_site *sum)
{
    struct value_site site = sum->site;

    for (uint32_t i = 0; i < table_count(&sum->counts); i++)
        array_push(&site.values,
                   {*(const uint64_t *)table_value(&sum->counts, i),
                    profile_text(profile, *(const uint32_t *)table_key(&sum->counts, i))});
    array_sort(&site.values, most_frequent_first);
    table_free(&sum->counts);
    return site;
}

value_site_array value_sites_of(struct profile *profile, const condition_array *conditions)
{
    struct selector selector = {.profile = profile, .conditions = conditions};
    struct table sums = {0};
    value_site_array sites = {0};

    ARRAY_EACH (values, &profile->values)
        if (selector_accepts(&selector, &values->place))
            add_profile(&sums, &selector, values);
    for (uint32_t i = 0; i < table_count(&sums); i++)
        array_push(&sites, finish_site(profile, table_value(&sums, i)));
    array_sort(&sites, busiest_first);
    table_free(&sums);
    selector_free(&selector);
    return sites;
}

void value_sites_free(value_site_array *sites)
{
    ARRAY_EACH (site, sites)
        array_free(&site->values);
    array_free(sites);
}
