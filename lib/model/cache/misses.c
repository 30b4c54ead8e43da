/* Composition.  Within a phase the active patterns share one window (see basic.h), so a stream
   pushes other data out as fast as it brings its own in.  Between phases the cache keeps a part of
   each region, and gives up those first that have waited longest.  */
#include "lib/model/cache/misses.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SOLVING_STEPS = 80,
    REUSE_STEPS = 48,
};

#define TOLERANCE 1e-6
#define WHOLE (1 - 1e-3)

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static bool share_region(const struct pattern_leaf *a, const struct pattern_leaf *b)
{
    return a->basic.region && a->basic.region == b->basic.region && a->is_parsed == b->is_parsed &&
           basic_has_data(&a->basic) && basic_has_data(&b->basic);
}

static bool are_in_step(const struct pattern_leaf *a, const struct pattern_leaf *b)
{
    return basic_is_in_order(&a->basic) && basic_is_in_order(&b->basic) && a->start == b->start &&
           a->end == b->end && a->basic.r == b->basic.r && a->basic.order == b->basic.order &&
           a->basic.u / a->basic.w >= b->basic.u / b->basic.w;
}

bool schedule_init(struct schedule *schedule, const tagprof_pattern *pattern)
{
    const size_t count = pattern->count;

    *schedule = (struct schedule){calloc(count, sizeof *schedule->streams), count,
                                  calloc(2 * count, sizeof *schedule->bounds), 0, NULL};
    if (!schedule->streams || !schedule->bounds)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct stream *stream = &schedule->streams[i];

        *stream = (struct stream){&pattern->leaves[i], .region = i};
        for (size_t other = i; other--;)
            if (share_region(&pattern->leaves[other], stream->leaf)) {
                stream->region = other;
                stream->is_follower |= are_in_step(&pattern->leaves[other], stream->leaf);
            }
        schedule->bounds[2 * i] = stream->leaf->start;
        schedule->bounds[2 * i + 1] = stream->leaf->end;
    }
    qsort(schedule->bounds, 2 * count, sizeof *schedule->bounds, ascending);
    for (size_t i = 1; i < 2 * count; i++)
        if (schedule->bounds[i] > schedule->bounds[schedule->phase_count])
            schedule->bounds[++schedule->phase_count] = schedule->bounds[i];
    return true;
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->streams);
    free(schedule->bounds);
}

double schedule_part(const struct schedule *schedule, size_t stream, size_t phase)
{
    const struct pattern_leaf *leaf = schedule->streams[stream].leaf;
    const double *bounds = &schedule->bounds[phase];

    return leaf->start <= bounds[0] && bounds[1] <= leaf->end
               ? (bounds[1] - bounds[0]) / (leaf->end - leaf->start)
               : 0;
}

/* The places in the cache that all of a region takes.  */
static double room_of(const struct stream *region)
{
    return region->layout.lines * region->layout.crowding;
}

/* Here a WINDOW is in lengths of the phase.  */
static double own_window(const struct stream *stream, double window)
{
    return fmin(1, window * stream->part);
}

static double touched_part(const struct stream *stream, double window)
{
    return layout_footprint(&stream->layout, own_window(stream, window)) / stream->layout.lines;
}

/* The places that a WINDOW fills.  Sets what it leaves untouched of each active region.  */
static double fill(struct schedule *schedule, double window)
{
    double places = 0;

    for (struct stream *stream = schedule->active; stream; stream = stream->next)
        schedule->streams[stream->region].untouched = 1;
    for (struct stream *stream = schedule->active; stream; stream = stream->next) {
        struct stream *region = &schedule->streams[stream->region];
        const double fresh = region->untouched * touched_part(stream, window);

        places += fresh * room_of(stream);
        region->untouched -= fresh;
    }
    return places;
}

/* By false position.  Footprints are concave, so halving what is kept of the end that stays put
   makes it converge from both sides.  */
static double find_window(struct schedule *schedule, double places)
{
    double ends[] = {0, 1};

    for (struct stream *stream = schedule->active; stream; stream = stream->next)
        ends[1] = fmax(ends[1], 1 / stream->part);

    double errors[] = {-places, fill(schedule, ends[1]) - places};
    double window = ends[1];
    for (int step = 0, last = -1; errors[1] > 0 && step < MOST_SOLVING_STEPS; step++) {
        window = ends[0] + (ends[1] - ends[0]) * errors[0] / (errors[0] - errors[1]);

        const double error = fill(schedule, window) - places;
        const int side = error > 0;
        if (fabs(error) < TOLERANCE * places)
            break;
        errors[!side] /= side == last ? 2 : 1;
        ends[last = side] = window;
        errors[side] = error;
    }
    return window;
}

/* The part of REGION's old lines that are still cached when the phase has run for a WINDOW.  */
static double surviving(struct schedule *schedule, const struct stream *region, double window,
                        double places)
{
    double room = places - fill(schedule, window);

    for (const struct stream *other = schedule->streams;
         other < schedule->streams + schedule->count; other++)
        if (other != region && other->last_used >= region->last_used)
            room -= other->cached * other->untouched * room_of(other);

    const double waiting = region->cached * region->untouched * room_of(region);
    return room + TOLERANCE * places >= waiting ? 1 : fmax(0, room) / fmax(waiting, TOLERANCE);
}

/* The first touches of a STREAM that find what earlier phases left.  A sweep in order wants the
   oldest lines first, so it gains only while none has been lost.  So does a chase after another,
   if each node has a line of its own.  */
static double reused_lines(struct schedule *schedule, const struct stream *stream, double window,
                           double places)
{
    const struct stream *region = &schedule->streams[stream->region];
    const bool is_in_order = basic_is_in_order(&stream->leaf->basic) ||
                             (region->was_chased && stream->leaf->basic.kind == TAGPROF_CHASE &&
                              stream->layout.touches == stream->layout.lines);
    double reused = 0;
    double touched = 0;

    if (region->cached == 0 || (is_in_order && region->cached < WHOLE))
        return 0;
    for (int step = 1; step <= REUSE_STEPS; step++) {
        const double until = window * pow((double)step / REUSE_STEPS, 3);
        const double middle = window * pow((step - 0.5) / REUSE_STEPS, 3);
        const double kept = surviving(schedule, region, middle, places);
        const double now = touched_part(stream, until);

        reused += (now - touched) * (is_in_order && kept < 1 ? 0 : kept);
        touched = now;
    }
    return reused * region->cached * stream->layout.lines;
}

/* Streams of one region fill the cache for each other.  */
static double misses_of(struct schedule *schedule, const struct stream *stream, double window)
{
    const double own = touched_part(stream, window);
    double alone = 1;
    double sum = 0;

    for (struct stream *other = schedule->active; other; other = other->next)
        if (other->region == stream->region) {
            sum += touched_part(other, window);
            alone *= other == stream ? 1 : 1 - touched_part(other, window);
        }

    const double first = own * stream->layout.lines;
    const double later = layout_misses(&stream->layout, own_window(stream, window)) - first;
    const double share = sum > 0 ? (1 - alone * (1 - own)) / sum : 0;
    return fmax(0, (first - stream->reused) * share + later * alone);
}

/* Puts what a PHASE touched last in front of what the cache had.  */
static void remember(struct schedule *schedule, size_t phase, double window, double places)
{
    struct stream *const end = schedule->streams + schedule->count;
    double room = fmax(0, places - fill(schedule, window));

    for (size_t age = phase; age; age--) {
        double wanted = 0;

        for (struct stream *region = schedule->streams; region < end; region++)
            wanted +=
                region->last_used == age ? region->cached * region->untouched * room_of(region) : 0;
        for (struct stream *region = schedule->streams; region < end && wanted > room; region++)
            region->cached *= region->last_used == age ? room / wanted : 1;
        room = fmax(0, room - wanted);
    }
    for (struct stream *region = schedule->streams; region < end; region++) {
        region->cached = 1 - region->untouched * (1 - region->cached);
        region->last_used = region->untouched < 1 ? phase + 1 : region->last_used;
        region->untouched = 1;
    }
    for (const struct stream *stream = schedule->active; stream; stream = stream->next)
        schedule->streams[stream->region].was_chased = stream->leaf->basic.kind == TAGPROF_CHASE;
}

static void enter_phase(struct schedule *schedule, size_t phase)
{
    schedule->active = NULL;
    for (size_t i = 0; i < schedule->count; i++) {
        struct stream *stream = &schedule->streams[i];

        stream->part = schedule_part(schedule, i, phase);
        if (stream->part > 0 && stream->layout.lines > 0 && !stream->is_follower) {
            stream->next = schedule->active;
            schedule->active = stream;
        }
    }
}

void schedule_misses(struct schedule *schedule, struct cache_shape cache, double *misses)
{
    const double places = cache.capacity / cache.line;
    bool has_reuse = false;

    for (size_t i = 0; i < schedule->count; i++) {
        struct stream *stream = &schedule->streams[i];

        if (basic_has_data(&stream->leaf->basic))
            stream->layout = layout_of(&stream->leaf->basic, cache);
        stream->untouched = 1;
        stream->cached = misses[i] = 0;
        stream->last_used = 0;
        stream->was_chased = false;
        has_reuse |= stream->region != i;
    }
    for (size_t phase = 0; phase < schedule->phase_count; phase++) {
        enter_phase(schedule, phase);

        const double window = find_window(schedule, places);
        for (struct stream *stream = schedule->active; stream; stream = stream->next) {
            if (stream->leaf->start == schedule->bounds[phase])
                stream->reused = reused_lines(schedule, stream, window, places);
            misses[stream - schedule->streams] +=
                stream->part * misses_of(schedule, stream, window);
        }
        if (has_reuse)
            remember(schedule, phase, window, places);
    }
}
