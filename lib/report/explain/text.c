#include "lib/report/explain/explanation.h"

#include "lib/output/buffer.h"
#include "lib/report/explain/machine.h"

#include <string.h>

enum {
    WIDTH = 96,
    MOST_DETAILS = 4, /* Of each kind, for one stretch.  */
};

struct printer {
    const struct explanation *explanation;
    FILE *out;
    bool with_colour;
};

/* Breaks TEXT into lines, with a LABEL before the first.  */
static void print_wrapped(const struct printer *printer, enum style style, const char *label,
                          const char *text)
{
    const int indent = (int)strlen(label);

    while (*text) {
        const size_t room =
            fitted_width(WIDTH) > 2 * (size_t)indent ? fitted_width(WIDTH) - (size_t)indent : WIDTH;
        const char *space = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
        const char *end = space                 ? space
                          : strlen(text) > room ? strchrnul(text, ' ')
                                                : strchr(text, '\0');

        print_line(printer->out, printer->with_colour, style, "%-*s%.*s", indent, label,
                   (int)(end - text), text);
        text = end + (*end == ' ');
        label = "";
    }
}

static void print_advice(const struct printer *printer, const char *advice)
{
    print_wrapped(printer, STYLE_PLAIN, "  try        ", advice);
}

/* Prints LIST, unless it is empty, and empties it.  */
static void print_list(const struct printer *printer, const char *label, text_buffer *list)
{
    if (list->count)
        print_wrapped(printer, STYLE_PLAIN, label, list->items);
    array_free(list);
}

static void print_counts(const struct printer *printer, const struct breakdown *breakdown)
{
    const struct profile *profile = printer->explanation->profile;
    text_buffer list = {0};

    for (size_t i = 0;
         i < TAGPROF_LEVEL_COUNT && !breakdown->lacks_misses && breakdown->misses[0] >= 1; i++)
        if (printer->explanation->machine->levels[i].capacity > 0)
            buffer_add(&list, ", ", "~%s %s misses", figure_of_amount(breakdown->misses[i]).text,
                       level_names[i]);
    if (breakdown->mispredictions >= 1)
        buffer_add(&list, ", ", "~%s mispredictions",
                   figure_of_amount(breakdown->mispredictions).text);
    print_list(printer, "             ", &list);

    for (size_t i = 1; i < profile->roles[ROLE_SAMPLES].count; i++)
        buffer_add(
            &list, ", ", "%s %s",
            figure_of_amount(breakdown->events[i] * (double)profile_event_at(profile, i)->period)
                .text,
            profile_event_at(profile, i)->name);
    print_list(printer, "  measured   ", &list);
}

static void print_breakdown(const struct printer *printer, const char *title,
                            const struct breakdown *breakdown)
{
    text_buffer list = {0};
    char kernel[32] = "";

    if (10 * breakdown->causes[CAUSE_KERNEL] > breakdown->ns)
        snprintf(kernel, sizeof kernel, ", %.0f%% of it in the kernel",
                 100 * breakdown->causes[CAUSE_KERNEL] / breakdown->ns);
    putc('\n', printer->out);
    print_line(printer->out, printer->with_colour, STYLE_HEADING,
               "%s: %s measured (%.1f%%)%s, bottleneck: %s", title,
               figure_of_time(breakdown->ns).text,
               100 * breakdown->ns / printer->explanation->whole.ns, kernel,
               cause_names[breakdown_bottleneck(breakdown)]);
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        if (i < CAUSE_KERNEL || breakdown->causes[i] >= 0.005 * breakdown->ns)
            buffer_add(&list, ", ", "%.0f%% %s", 100 * breakdown->causes[i] / breakdown->ns,
                       cause_names[i]);
    print_list(printer, "  estimated  ", &list);
    print_counts(printer, breakdown);
}

static void print_stretch(const struct printer *printer, const struct stretch *stretch)
{
    struct profile *profile = printer->explanation->profile;

    print_breakdown(printer, describe_stretch(profile, stretch), &stretch->shown);
    if (stretch->is_counted)
        print_wrapped(printer, STYLE_FAINT, "  counted    ",
                      phrase(profile, "%s %s, each of %.1f instructions and %s",
                             figure_of_amount(stretch->rounds).text,
                             stretch->is_loop ? "rounds" : "calls",
                             stretch->instructions / stretch->rounds,
                             figure_of_time(stretch->breakdown.ns / stretch->rounds).text));
    if (stretch->stated)
        print_wrapped(printer, STYLE_FAINT, "  stated     ", stretch->stated);
    for (size_t i = 0; i < stretch->uses.count && i < MOST_DETAILS; i++)
        print_wrapped(printer, STYLE_FAINT, "  data       ",
                      describe_use(profile, &stretch->uses.items[i]));
    for (size_t i = 0; i < stretch->branches.count && i < MOST_DETAILS; i++)
        print_wrapped(printer, STYLE_FAINT, "  branch     ",
                      describe_branch(profile, &stretch->branches.items[i]));
    print_advice(printer, advise_on_stretch(printer->explanation, stretch));
}

static void print_tag(const struct printer *printer, const struct explained_tag *tag)
{
    struct profile *profile = printer->explanation->profile;
    const char *title = phrase(profile, "%s %s", profile_text(profile, tag->tag.level),
                               profile_text(profile, tag->tag.name));

    print_breakdown(printer, title, &tag->breakdown);
    print_advice(printer, advise_on_tag(printer->explanation, tag));
}

static void print_waiting(const struct printer *printer, const struct waiting_tag *waiting)
{
    struct profile *profile = printer->explanation->profile;
    const char *title = waiting->tag.level == NO_INDEX
                            ? "All threads"
                            : phrase(profile, "%s %s", profile_text(profile, waiting->tag.level),
                                     profile_text(profile, waiting->tag.name));

    putc('\n', printer->out);
    print_line(printer->out, printer->with_colour, STYLE_HEADING,
               "%s: %s of wall time, %.0f%% of it blocked, bottleneck: waiting", title,
               figure_of_time(waiting->wall).text, 100 * waiting->blocked / waiting->wall);
    for (const struct wait_place *place = waiting->places;
         place < waiting->places + COUNT_OF(waiting->places) && 100 * place->ns > waiting->wall;
         place++)
        print_wrapped(printer, STYLE_PLAIN, "  measured   ",
                      phrase(profile, "%.0f%% %s", 100 * place->ns / waiting->wall,
                             describe_wait(profile, place)));
    print_advice(printer, advise_on_waiting(profile, waiting));
}

static void print_chain(const struct printer *printer, const struct call_chain *chain)
{
    putc('\n', printer->out);
    print_line(printer->out, printer->with_colour, STYLE_HEADING,
               "A memory-bound chain of calls: %s measured (%.1f%%)",
               figure_of_time(chain->ns).text, 100 * chain->ns / printer->explanation->whole.ns);
    fprintf(printer->out, "  estimated  %.0f%% memory\n", 100 * chain->memory / chain->ns);
    ARRAY_EACH (call, &chain->calls)
        print_wrapped(printer, STYLE_FAINT, "  call       ",
                      describe_call(printer->explanation->profile, call));
    print_advice(printer, advise_on_chain(printer->explanation->profile, chain));
}

void explanation_print(const struct explanation *explanation, const struct report *report)
{
    const struct printer printer = {explanation, report->out, report->with_colour};

    print_wrapped(&printer, STYLE_FAINT, "",
                  phrase(explanation->profile,
                         "Times are measured. Their causes are estimates, by a model of %s.",
                         machine_name(explanation->machine)));
    for (size_t i = 0; i < shown_waiting_tags(explanation, report); i++)
        print_waiting(&printer, &explanation->waiting.items[i]);
    if (explanation->whole.ns == 0) {
        fputs("No sample was selected.\n", report->out);
        return;
    }
    print_breakdown(&printer, "All", &explanation->whole);
    ARRAY_EACH (chain, &explanation->chains)
        print_chain(&printer, chain);
    ARRAY_EACH (tag, &explanation->tags)
        if (is_shown_tag(explanation, report, tag) && !waiting_tag_of(explanation, tag->tag))
            print_tag(&printer, tag);
    for (size_t i = 0, count = shown_stretches(explanation, report); i < count; i++)
        print_stretch(&printer, explanation->stretches.items[i]);

    string_array hints = explanation_hints(explanation);
    if (hints.count)
        fputs("\nFor sharper estimates:\n", report->out);
    ARRAY_EACH (hint, &hints)
        print_wrapped(&printer, STYLE_PLAIN, "  - ", *hint);
    array_free(&hints);
}
