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

bool is_shown_tag(const struct explanation *explanation, const struct report *report,
                  const struct explained_tag *tag)
{
    return is_shown(explanation, report, tag->rank, tag->breakdown.ns);
}

static const char *last_part(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static const char *module_of(const struct profile *profile, const struct code *code)
{
    return code->module == NO_INDEX ? "[unknown]" : last_part(profile_text(profile, code->module));
}

char *describe_place(const struct profile *profile, uint32_t number)
{
    const struct code *code = profile_code_at(profile, number);

    if (code->file != NO_INDEX && code->line)
        return memory_format("%s:%u", last_part(profile_text(profile, code->file)), code->line);
    return code->address ? memory_format("%s+0x%" PRIx64, module_of(profile, code), code->address)
                         : memory_format("%s", module_of(profile, code));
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
static char *describe_loop_place(const struct profile *profile, uint32_t number)
{
    const uint32_t caller = inlining_place(profile, profile_code_at(profile, number));
    char *place = describe_place(profile, number);

    if (caller == NO_INDEX)
        return place;

    char *outer = describe_place(profile, caller);
    char *both = memory_format("%s, inlined at %s", place, outer);
    free(place);
    free(outer);
    return both;
}

char *describe_stretch(const struct profile *profile, const struct stretch *stretch)
{
    const struct code *code = profile_code_at(profile, stretch->code);
    const char *name = profile_text(profile, stretch->is_loop ? code->function : code->symbol);
    char *function = !name                         ? NULL
                     : strlen(name) > LONGEST_NAME ? short_name(name)
                                                   : memory_format("%s", name);
    char *place = stretch->has_code ? describe_loop_place(profile, stretch->code)
                                    : memory_format("%s", module_of(profile, code));
    char *text = !function ? memory_format("%s%s", stretch->is_loop ? "loop at " : "", place)
                 : stretch->is_loop
                     ? memory_format("%s, loop at %s", function, place)
                     : memory_format("%s%s", function, stretch->has_code ? ", outside loops" : "");

    free(function);
    free(place);
    return text;
}

/* Puts the place of CODE before TEXT, which it frees.  */
static char *at_place(const struct profile *profile, uint32_t code, char *text)
{
    char *place = describe_place(profile, code);
    char *whole = memory_format("%s: %s", place, text);

    free(place);
    free(text);
    return whole;
}

char *describe_use(const struct profile *profile, const struct data_use *use)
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
    return at_place(profile, use->code,
                    memory_format("%s %s %s%s%s",
                                  use->is_atomic ? "atomically updates"
                                  : use->writes  ? "writes"
                                                 : "reads",
                                  figure_of_size(use->width).text, manners[use->walk], stride,
                                  footprint));
}

char *describe_branch(const struct profile *profile, const struct branch_use *branch)
{
    if (branch_lacks_ways(branch))
        return at_place(profile, branch->code,
                        memory_format(branch->is_call
                                          ? "its %s calls seem to come through a pointer, at random"
                                          : "its %s computed gotos seem random",
                                      figure_of_amount(branch->runs).text));
    return at_place(profile, branch->code,
                    memory_format(branch->has_many_ways
                                      ? "a jump goes its likeliest way in %.1f%% of %s runs, %s"
                                      : "a branch is taken in %.1f%% of %s runs, %s",
                                  100 * branch->taken, figure_of_amount(branch->runs).text,
                                  branch->is_regular
                                      ? "but is regular: it took too little time to be mispredicted"
                                      : "and seems random"));
}

char *describe_call(const struct profile *profile, const struct library_call *call)
{
    const char *name = profile_text(profile, call->name);
    char *place = describe_place(profile, call->code);
    char *text = call->has_stack
                     ? memory_format("%s at %s", name ? name : "an unnamed function", place)
                     : memory_format("%s", name ? name : place);

    free(place);
    return text;
}
