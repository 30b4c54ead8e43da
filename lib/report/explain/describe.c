/* Which findings are shown, and their places, loops, accesses and branches in words.  */
#include "lib/report/explain/explanation.h"

#include "lib/format/names.h"
#include "lib/output/figure.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_NAME = 48,
    USUAL_LIMIT = 8,
};

/* Of the whole, below which nothing is shown unless more is asked for.  */
#define SLIGHT 0.01

static bool is_shown(const struct explanation *explanation, const struct report *report,
                     size_t rank, double ns)
{
    return ns > 0 && (report->limit ? rank < report->limit
                                    : rank < USUAL_LIMIT &&
                                          (rank == 0 || ns >= SLIGHT * explanation->whole.ns));
}

size_t shown_stretches(const struct explanation *explanation, const struct report *report)
{
    size_t count = 0;

    while (count < explanation->stretches.count &&
           is_shown(explanation, report, count, explanation->stretches.items[count]->shown.ns))
        count++;
    return count;
}

size_t shown_waiting_tags(const struct explanation *explanation, const struct report *report)
{
    const size_t limit = report_limit(report, USUAL_LIMIT);

    return explanation->waiting.count < limit ? explanation->waiting.count : limit;
}

bool is_shown_tag(const struct explanation *explanation, const struct report *report,
                  const struct explained_tag *tag)
{
    return is_shown(explanation, report, tag->rank, tag->breakdown.ns);
}

static const char *module_of(const struct profile *profile, const struct code *code)
{
    return code->module == NO_INDEX ? "[unknown]" : basename(profile_text(profile, code->module));
}

const char *describe_place(struct profile *profile, uint32_t number)
{
    const struct code *code = profile_code_at(profile, number);

    if (code->file != NO_INDEX && code->line)
        return phrase(profile, "%s:%u", profile_short_file(profile, code->file), code->line);
    return code->address ? phrase(profile, "%s+0x%" PRIx64, module_of(profile, code), code->address)
                         : module_of(profile, code);
}

/* The nearest place outside the system's headers that CODE was inlined at, or NO_INDEX.  */
static uint32_t inlining_place(const struct profile *profile, const struct code *code)
{
    for (uint32_t number = code->caller; number != NO_INDEX;
         number = profile_code_at(profile, number)->caller) {
        const struct code *caller = profile_code_at(profile, number);
        const char *file = profile_text(profile, caller->file);

        if (caller->symbol != code->symbol)
            break;
        if (file && strncmp(file, "/usr/include/", strlen("/usr/include/")) != 0 &&
            !strstr(file, "/include/c++/"))
            return number;
    }
    return NO_INDEX;
}

/* Also says where it was inlined.  */
static const char *describe_loop_place(struct profile *profile, uint32_t number)
{
    const uint32_t caller = inlining_place(profile, profile_code_at(profile, number));
    const char *place = describe_place(profile, number);

    return caller == NO_INDEX
               ? place
               : phrase(profile, "%s, inlined at %s", place, describe_place(profile, caller));
}

static const char *shortened(struct profile *profile, const char *name)
{
    char *text = short_name(name);
    const char *kept = table_pool(&profile->strings, text);

    free(text);
    return kept;
}

const char *describe_stretch(struct profile *profile, const struct stretch *stretch)
{
    const struct code *code = profile_code_at(profile, stretch->code);
    const char *name = profile_text(profile, stretch->is_loop ? code->function : code->symbol);
    const char *place =
        stretch->has_code ? describe_loop_place(profile, stretch->code) : module_of(profile, code);

    if (!name)
        return phrase(profile, "%s%s", stretch->is_loop ? "loop at " : "", place);
    if (strlen(name) > LONGEST_NAME)
        name = shortened(profile, name);
    if (stretch->is_loop)
        return phrase(profile, "%s, loop at %s", name, place);
    return phrase(profile, "%s%s", name, stretch->has_code ? ", outside loops" : "");
}

const char *describe_use(struct profile *profile, const struct data_use *use)
{
    static const char *const manners[WALK_COUNT] = {
        "in one place",         "in order",
        "by strides",           "at random",
        "through many cursors", "along a chain of pointers"};
    char stride[64] = "";
    char footprint[64] = ", over data of unknown size";

    if (use->stride > 0)
        snprintf(stride, sizeof stride, " %s %s", use->walk == WALK_STRIDED ? "of" : "by",
                 figure_of_size(use->stride).text);
    if (use->walk == WALK_NONE)
        *footprint = '\0';
    else if (use->footprint > 0)
        snprintf(footprint, sizeof footprint,
                 use->is_sampled                ? ", over about %s"
                 : use->footprint == use->range ? ", within %s"
                                                : ", over %s a pass",
                 figure_of_size(use->footprint).text);

    const char *verb = use->is_atomic ? "atomically updates" : use->writes ? "writes" : "reads";
    return phrase(profile, "%s: %s %s %s%s%s", describe_place(profile, use->code), verb,
                  figure_of_size(use->width).text, manners[use->walk], stride, footprint);
}

const char *describe_branch(struct profile *profile, const struct branch_use *branch)
{
    const char *place = describe_place(profile, branch->code);
    const struct figure runs = figure_of_amount(branch->runs);

    if (branch_lacks_ways(branch))
        return phrase(profile,
                      branch->is_call ? "%s: its %s calls seem to come through a pointer, at random"
                                      : "%s: its %s computed gotos seem random",
                      place, runs.text);
    return phrase(profile, "%s: %s in %.1f%% of %s runs, %s", place,
                  branch->has_many_ways ? "a jump goes its likeliest way" : "a branch is taken",
                  100 * branch->taken, runs.text,
                  branch->is_regular ? "but is regular: it took too little time to be mispredicted"
                                     : "and seems random");
}

const char *describe_caller(struct profile *profile, const struct call_chain *chain)
{
    return chain->caller == NO_INDEX
               ? NULL
               : profile_function_text(profile, profile_code_at(profile, chain->caller));
}

const char *describe_call(struct profile *profile, const struct library_call *call)
{
    const char *name = profile_text(profile, call->name);
    const char *place = describe_place(profile, call->code);

    if (call->has_stack)
        return phrase(profile, "%s at %s", name ? name : "an unnamed function", place);
    return name ? name : place;
}

const char *describe_wait(struct profile *profile, const struct wait_place *place)
{
    static const char *const manners[STATE_COUNT] = {
        [STATE_LOCK] = "waits for a lock",
        [STATE_FILE] = "waits for a file",
        [STATE_NETWORK] = "waits for the network",
        [STATE_PIPE] = "waits for a pipe or an event",
        [STATE_SLEEP] = "sleeps",
        [STATE_CHILD] = "waits for a child process or a thread",
        [STATE_PAGE_FAULT] = "waits for a page of memory",
    };
    const char *manner = manners[place->state] ? manners[place->state] : "is blocked";

    return place->line ? phrase(profile, "%s at %s", manner, place->line) : manner;
}
