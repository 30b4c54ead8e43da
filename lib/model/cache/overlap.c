/* The times of patterns that run together do not simply add up.

   The core computes while independent loads are on their way, and the prefetcher runs ahead even of
   a core that is waiting; yet neither hides the other wholly when they take about as long.  So such
   times are joined as the root of the sum of their squares, and those that compete for the way to
   memory are added.

   Random misses overlap only while the core can see from one to the next.  It stalls once for all
   those within its window of instructions, so more work between them means more stalls.  */
#include "lib/model/cache/predictor.h"

static const struct tagprof_basic *basic_at(const struct predictor *predictor, size_t stream)
{
    return &predictor->schedule.streams[stream].leaf->basic;
}

/* A pattern's first touches come in a crowd, and its later misses are spread over the rest.  */
static double count_stalls(const struct predictor *predictor, size_t phase, bool writes)
{
    double instructions = 0;
    double touches = 0;
    double first = 0;
    double later = 0;

    for (size_t i = 0; i < predictor->schedule.count; i++) {
        const struct tagprof_basic *basic = basic_at(predictor, i);
        const struct layout *layout = &predictor->schedule.streams[i].layout;
        const double part = schedule_part(&predictor->schedule, i, phase);

        instructions += basic->kind == TAGPROF_WORK ? part * basic_steps(basic) : 0;
        if (basic_is_scattered(basic) && !basic->writes == !writes) {
            touches += part * basic_steps(basic) * layout->per_item;
            first += part * fmin(predictor->misses[i], layout->lines);
            later += part * fmax(0, predictor->misses[i] - layout->lines);
        }
    }
    if (instructions == 0 || touches == 0)
        return 0;

    const double windows = instructions / fmax(1, predictor->machine->overlap.window[writes]);
    const double later_windows = windows * (1 - first / touches);
    return first / (1 + touches / windows) +
           (later_windows > 0 ? later / (1 + later / later_windows) : 0);
}

void overlap_add_stalls(struct predictor *predictor, double latency)
{
    for (size_t phase = 0; phase < predictor->schedule.phase_count; phase++)
        predictor->stalls[phase] += latency * (count_stalls(predictor, phase, false) +
                                               count_stalls(predictor, phase, true));
}

/* What must be joined with HITS to take as long as in the calibration, where MISSES added.  */
static double without_overlap(double hits, double misses)
{
    return misses > 0 ? sqrt(misses * (misses + 2 * hits)) : 0;
}

/* Random misses of the first cache keep its prefetcher from a sweep that reads memory.  */
static double distraction_time(const struct predictor *predictor, size_t phase)
{
    const double most = predictor->machine->levels->line / SWEPT_BYTES;
    double lines = 0;
    double misses = 0;

    for (size_t i = 0; i < predictor->schedule.count; i++) {
        const struct tagprof_basic *basic = basic_at(predictor, i);
        const struct times *times = &predictor->times[i];
        const double part = schedule_part(&predictor->schedule, i, phase);

        lines += basic_is_in_order(basic) && !basic->writes ? part * times->last_misses : 0;
        misses += basic_is_scattered(basic) ? part * times->first_misses : 0;
    }
    return predictor->machine->overlap.distraction * sqrt(lines * fmin(lines, misses / most));
}

double overlap_time(const struct predictor *predictor, size_t phase)
{
    struct times sum = {0};
    double stores = 0;
    double sweeps = 0;
    double scattered = 0;
    double lines = 0;

    for (size_t i = 0; i < predictor->schedule.count; i++) {
        const struct tagprof_basic *basic = basic_at(predictor, i);
        const struct times *times = &predictor->times[i];
        const double part = schedule_part(&predictor->schedule, i, phase);
        /* The narrowest sweep that was measured read words.  */
        const double words = fmin(1, basic->w / sizeof(double));
        const double sweep =
            hypot(times->walking,
                  without_overlap(words * times->hits, times->streaming + times->striding));

        /* A core makes several loads in a cycle, but stores to one line at a time.  */
        stores += basic->writes ? part * times->hits : 0;
        sum.hits = fmax(sum.hits, fmax(stores, part * times->hits));
        sum.work += part * times->work;
        sum.waiting += part * fmax(0, times->waiting);
        sum.streaming += part * fmin(sweep, times->streaming + fmax(0, times->striding));
        sum.cursors += part * times->cursors;
        sum.scattered += part * times->scattered;
        sum.distant += part * times->distant;
        lines += part * times->last_misses;
        sweeps = hypot(sweeps, part * sweep);
        scattered += part * without_overlap(times->hits, times->scattered);
    }

    /* Where random misses keep the way to memory busy, sweeps no longer hide each other.  */
    sweeps = fmax(sweeps, fmin(sum.streaming, scattered));

    const double rivalry = sum.scattered > 0 ? fmin(1, fmax(0, sum.distant / sum.scattered)) : 0;
    const double traffic =
        sqrt(sweeps * sweeps + scattered * scattered + 2 * rivalry * sweeps * scattered);
    const double memory = fmax(hypot(traffic, distraction_time(predictor, phase)),
                               hypot(predictor->stalls[phase], sweeps));

    /* Sweeps overlap until together they use all the bandwidth.  */
    return fmax(hypot(fmax(sum.hits, sum.work) + sum.waiting, fmax(sum.cursors, memory)),
                fmax(sum.streaming, lines * machine_transfer_time(predictor->machine)));
}
