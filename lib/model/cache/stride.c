/* What its stride does to a sweep, in the numerical model.  The ladders know only of sweeps that go
   from one line to the next.  */
#include "lib/model/cache/predictor.h"

/* Lines tend to be fetched in pairs, of which a stride of an even number wastes half.  A multiple
   of four also leaves some of the ways to memory idle.  */
static int evenness_of(const tagprof_machine *machine, double stride)
{
    return (fmod(stride, 2 * machine->levels->line) == 0) +
           (fmod(stride, 4 * machine->levels->line) == 0);
}

/* What a line adds to the hits of a sweep with this STRIDE, by a KIND of curve.  */
static double line_time(const tagprof_machine *machine, enum curve_kind kind, double stride)
{
    const struct curve *all = &machine->curves[kind];
    const enum access_cost cost = cost_for(false, kind == CURVE_WRITE_STRIDE);
    const double least = fmax(stride, sizeof(double));
    struct curve alike = {0};

    for (size_t i = 0; i < all->count; i++)
        if (evenness_of(machine, all->x[i]) == evenness_of(machine, stride)) {
            alike.x[alike.count] = all->x[i];
            alike.ns[alike.count++] =
                (all->ns[i] - hit_time(machine, machine->cache_ladder.hits, cost, all->x[i])) *
                fmax(1, machine->levels->line / all->x[i]);
        }
    return curve_at(alike.count ? &alike : all, least);
}

/* What the ladder charges for a line that misses every cache up to a CAPACITY.  */
static double ladder_time(const tagprof_machine *machine, enum access_cost cost, double capacity)
{
    const struct ladder *ladder = &machine->cache_ladder;
    double ns = 0;

    for (size_t rung = 0; rung < ladder->count && ladder->capacities[rung] <= capacity; rung++)
        ns += ladder->costs[rung][cost];
    return ns;
}

/* What a STRIDE adds to that, for a line from memory.  */
static double memory_time(const tagprof_machine *machine, double stride, bool writes)
{
    if (writes && machine->curves[CURVE_WRITE_STRIDE].count)
        return line_time(machine, CURVE_WRITE_STRIDE, stride) -
               ladder_time(machine, COST_SEQUENTIAL_WRITE, INFINITY);
    return line_time(machine, CURVE_STRIDE, stride) -
           ladder_time(machine, COST_SEQUENTIAL, INFINITY);
}

/* And for one from the third cache.  */
static double cached_time(const tagprof_machine *machine, double stride)
{
    return line_time(machine, CURVE_CACHED_STRIDE, stride) -
           ladder_time(machine, COST_SEQUENTIAL, beyond_second_cache(machine));
}

void stride_price(const tagprof_machine *machine, const struct tagprof_basic *basic, double lines,
                  double page_misses, struct times *times)
{
    const double stride = mean_stride(machine, basic);
    const double cached = is_strided(machine, basic) && machine->curves[CURVE_CACHED_STRIDE].count
                              ? fmax(0, times->second_misses - times->last_misses)
                              : 0;

    times->striding = times->last_misses * memory_time(machine, stride, basic->writes) +
                      (cached > 0 ? cached * cached_time(machine, stride) : 0);
    /* The points include the TLB's part for those lines.  */
    if (page_misses > 0)
        times->walking = page_misses * machine->levels[TAGPROF_TLB].costs[COST_RANDOM] *
                         (1 - (times->last_misses + cached) / lines);
}
