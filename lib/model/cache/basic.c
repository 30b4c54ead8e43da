#include "lib/model/cache/basic.h"

#include <math.h>

/* The largest power of two that divides WIDTH.  */
static double alignment_of(double width)
{
    const unsigned long long whole = (unsigned long long)width;

    return (double)whole == width ? (double)(whole & -whole) : 1;
}

/* The lines that are brought in for each item of a pattern with gaps, of which it uses PER_ITEM.  A
   prefetcher does not skip a lone line.  */
static double fetched_lines(const struct tagprof_basic *basic, struct cache_shape cache,
                            double per_item)
{
    const double all = basic->w / cache.line;

    if (!basic_is_in_order(basic) || cache.skipping_room == 0)
        return per_item;
    return all < per_item + 1 ? all : fmin(all, per_item + cache.skipping_room - 1);
}

struct layout layout_of(const struct tagprof_basic *basic, struct cache_shape cache)
{
    const double line = cache.line;
    const double step = fmin(alignment_of(basic->w), line);
    const double per_item = 1 + floor((basic->u - 1) / step) * step / line;
    const bool has_gaps = basic->w - basic->u >= line;
    const double lines = has_gaps ? basic->n * per_item : ceil(basic->n * basic->w / line);
    const double period = fmin(alignment_of(basic->w) / line, cache.sets);
    const double fetched = fetched_lines(basic, cache, per_item);

    return (struct layout){basic, lines, per_item, fmax(lines, basic->n * per_item),
                           has_gaps ? fmax(1, fmax(period, fetched) / per_item) : 1};
}

/* The part of its lines that a part of a random sweep touches.  */
static double swept_at_random(const struct layout *layout, double sweeps)
{
    return sweeps >= 1 ? 1 : -expm1(layout->touches / layout->lines * log1p(-sweeps));
}

/* The same, for so many items picked at random.  */
static double picked_at_random(const struct layout *layout, double picks)
{
    const double chance = layout->touches / layout->basic->n / layout->lines;

    return chance >= 1 ? fmin(1, picks) : -expm1(picks * log1p(-chance));
}

/* The part of nest's cursors that move in a WINDOW.  Going back and forth, a cursor waits for twice
   as many moves as there are cursors in between.  */
static double moved_cursors(const struct layout *layout, double window)
{
    const struct tagprof_basic *basic = layout->basic;
    const double rounds = window * basic->n / fmin(basic->m, basic->n);

    if (basic->order == TAGPROF_AT_RANDOM)
        return -expm1(-rounds);
    return fmin(1, basic->order == TAGPROF_BOTH_WAYS ? rounds / 2 : rounds);
}

static double nest_footprint(const struct layout *layout, double window)
{
    const double open = fmin(layout->basic->m, layout->lines) * moved_cursors(layout, window);

    /* Cursors that take turns all finish their lines in the same round.  */
    if (layout->basic->order != TAGPROF_AT_RANDOM)
        return fmax(open, window * layout->lines);
    return fmin(layout->lines,
                open * (1 - layout->lines / layout->touches) + window * layout->lines);
}

double layout_footprint(const struct layout *layout, double window)
{
    const struct tagprof_basic *basic = layout->basic;
    const double sweeps = window * basic->r;

    if (layout->lines == 0 || sweeps == 0)
        return 0;
    switch (basic->kind) {
    case TAGPROF_S_TRAV:
    case TAGPROF_RS_TRAV:
        return layout->lines *
               fmin(1, basic->order == TAGPROF_BOTH_WAYS && basic->r >= 2 ? sweeps / 2 : sweeps);
    case TAGPROF_RR_ACC:
        return layout->lines * picked_at_random(layout, sweeps);
    case TAGPROF_NEST:
        return nest_footprint(layout, window);
    default:
        return layout->lines * swept_at_random(layout, sweeps);
    }
}

/* A line that one random sweep leaves when a part X of the others is still to come, and the next
   reaches after a part Y, survives if X + Y - XY is less than the part CACHED.  */
static double survivors(double cached)
{
    return cached < 1 ? cached + (1 - cached) * log1p(-cached) : 1;
}

double layout_misses(const struct layout *layout, double window)
{
    const struct tagprof_basic *basic = layout->basic;
    const double held = layout_footprint(layout, window);
    const double lines = layout->lines;

    if (lines == 0 || basic->r == 0)
        return 0;
    if (window >= 1 || held >= lines)
        return held;

    const double absent = 1 - held / lines;
    const double first = lines + (layout->touches - lines) * absent;
    switch (basic->kind) {
    case TAGPROF_S_TRAV:
    case TAGPROF_RS_TRAV:
        return basic->order == TAGPROF_BOTH_WAYS && basic->r >= 2
                   ? lines + (basic->r - 1) * lines * absent
                   : basic->r * lines;
    case TAGPROF_RR_ACC:
        return held + (1 - window) * basic->r * layout->per_item * absent;
    case TAGPROF_NEST: {
        const double moved = moved_cursors(layout, window);
        const double lost = basic->order == TAGPROF_ONE_WAY ? moved < 1 : 1 - moved;
        return lines + (layout->touches - lines) * lost;
    }
    case TAGPROF_CHASE:
        /* In the same order each lap, a line survives only through its other items.  */
        return held +
               (basic->r - window * basic->r) * layout->touches * absent / (1 - window * basic->r);
    default:
        return basic->r < 1 ? basic->r * first
                            : first + (basic->r - 1) * (first - lines * survivors(1 - absent));
    }
}
