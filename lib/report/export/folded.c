/* The input of flame-graph tools: a line for each stack, with its frames joined by semicolons.  */
#include "lib/output/escape.h"
#include "lib/report/report.h"

#include <inttypes.h>
#include <string.h>

struct folding {
    struct profile *profile;
    index_array levels;
    uint32_t metric;
    string_array frames;
    struct table stacks;
};

static void add_stack(void *state, const struct fact *fact)
{
    struct folding *folding = state;

    if (fact->metric != folding->metric)
        return;
    folding->frames.count = 0;
    report_frames(folding->profile, &folding->levels, &fact->place, &folding->frames);
    *(quantity *)table_get(&folding->stacks, folding->frames.items,
                           folding->frames.count * sizeof(char *), sizeof(quantity)) +=
        fact->amount.self;
}

/* A name that ends in a number would pass for a second count.  */
static bool ends_in_number(const char *name)
{
    const char *space = strrchr(name, ' ');

    return space && !space[1 + strspn(space + 1, "0123456789.")];
}

void report_as_folded(const struct report *report)
{
    index_array weights = report_weights(report->profile);
    struct folding folding = {report->profile, profile_ordered_levels(report->profile),
                              .metric = weights.count ? weights.items[0] : NO_INDEX};
    struct selector selector = {.profile = report->profile, .conditions = &report->conditions};

    select_costs(&selector, add_stack, &folding);
    for (uint32_t i = 0; i < table_count(&folding.stacks); i++) {
        const char *const *frames = table_key(&folding.stacks, i);
        const uint64_t weight = report_weigh(report->profile, folding.metric,
                                             *(const quantity *)table_value(&folding.stacks, i));

        if (!weight)
            continue;
        for (size_t left = table_key_size(&folding.stacks, i) / sizeof *frames; left--; frames++) {
            print_escaped(report->out, *frames, !left && ends_in_number(*frames) ? "; " : ";");
            putc(left ? ';' : ' ', report->out);
        }
        fprintf(report->out, "%" PRIu64 "\n", weight);
    }
    selector_free(&selector);
    array_free(&weights);
    array_free(&folding.levels);
    array_free(&folding.frames);
    table_free(&folding.stacks);
}
