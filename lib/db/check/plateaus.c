#include "lib/db/check/plateaus.h"

#include "lib/db/check/student.h"

#include <math.h>

enum {
    /* Machines drift, so the mean of many trials is taken to be no surer than that of so many.  */
    INDEPENDENT_TRIALS = 3,
    ENOUGH_TRIALS = 5, /* To show how much a number of samples varies, */
    FEW_SAMPLES = 25,  /* unless it is as small as this.  */
    BURST_SPACING = 12 /* Jumps that go both ways once in so many trials are noise.  */
};

/* The chance that noise makes one place look like a step.  There are many places to try.  */
static double step_risk(const struct series *series)
{
    return series->risk / 10;
}

static size_t window_start(size_t count)
{
    return count > NOISE_WINDOW ? count - NOISE_WINDOW : 0;
}

bool seems_noise_free(const double *values, size_t count)
{
    const size_t first = window_start(count);
    size_t repeats = 0;
    size_t turns = 0;

    for (size_t i = first + 1; i <= count; i++) {
        size_t same = first;

        while (values[same] != values[i])
            same++;
        repeats += same < i;
        turns += i + 1 < count && (values[i] - values[i - 1]) * (values[i + 1] - values[i]) < 0;
    }
    /* Noise hardly ever repeats itself, and turns at two values in three.  */
    return 5 * repeats >= count - first || 5 * turns + 2 <= count - first;
}

/* With one degree of freedom, t is so large that nothing would ever be found.  */
static double t_for(struct noise noise, double risk)
{
    return noise.relative > 0 ? student_quantile(risk, noise.degrees < 2 ? 2 : noise.degrees) : 0;
}

double noise_limit(const struct series *series, struct noise noise, struct plateau before,
                   struct plateau after, double risk)
{
    double limit = t_for(noise, risk) * noise.relative * fabs(before.mean);

    /* A number of samples may vary by its square root, however alike the trials happen to be.  */
    if (series->period > 0) {
        const double samples = fmax(before.mean, after.mean) / series->period;

        limit = fmax(
            limit, student_quantile(risk, SIZE_MAX) * series->period *
                       sqrt(series->count < ENOUGH_TRIALS ? samples : fmin(samples, FEW_SAMPLES)));
    }
    return limit * sqrt(1 / (double)before.count + 1 / (double)after.count);
}

bool is_step(const struct series *series, struct noise noise, struct plateau before,
             struct plateau after, double risk)
{
    before.count = before.count < INDEPENDENT_TRIALS ? before.count : INDEPENDENT_TRIALS;
    after.count = after.count < INDEPENDENT_TRIALS ? after.count : INDEPENDENT_TRIALS;
    return fabs(after.mean - before.mean) > noise_limit(series, noise, before, after, risk);
}

bool is_above(const struct series *series, struct noise noise, struct plateau before,
              struct plateau after)
{
    const struct plateau single = {.count = 1, .mean = after.mean};

    return after.mean - before.mean > noise_limit(series, noise, before, single, series->risk) ||
           (after.mean > before.mean &&
            is_step(series, noise, before, after, series->risk / (double)series->count));
}

static int by_size(const void *left, const void *right)
{
    return COMPARE(fabs(*(const double *)left), fabs(*(const double *)right));
}

/* Whether the COUNT JUMPS of a window of so many TRIALS are too many, both ways, to be steps.  */
static bool are_bursts(const double *jumps, size_t count, size_t trials)
{
    size_t rises = 0;

    for (size_t i = 0; i < count; i++)
        rises += jumps[i] > 0;

    const size_t fewer = rises < count - rises ? rises : count - rises;
    return fewer >= 3 && fewer * BURST_SPACING >= trials;
}

/* The noise that the jumps between neighbours show.  They are taken from the smallest up, until one
   is an outlier among those before it.  */
static struct noise noise_of_jumps(const struct series *series)
{
    double jumps[NOISE_WINDOW];
    struct noise noise = {0};
    double squares = 0;
    size_t count = 0;

    for (size_t i = window_start(series->count); i < series->count; i++) {
        const double *pair = &series->values[i];

        if (pair[0] != 0 || pair[1] != 0)
            jumps[count++] = 2 * (pair[1] - pair[0]) / (fabs(pair[0]) + fabs(pair[1]));
    }
    qsort(jumps, count, sizeof *jumps, by_size);
    for (size_t i = 0; i < count && series->noise != NOISE_NONE; i++) {
        const double size = fabs(jumps[i]);

        if (3 * i >= count && size > series->tolerance &&
            size > t_for(noise, step_risk(series)) * noise.relative * M_SQRT2 &&
            !(series->noise == NOISE_TIMED && are_bursts(jumps + i, count - i, count)))
            break;
        squares += size * size;
        noise = (struct noise){sqrt(squares / 2 / (double)(i + 1)), i + 1};
    }
    return noise;
}

static struct plateau plateau_of(const struct series *series, size_t first, size_t end)
{
    struct plateau plateau = {.first = first};

    for (size_t i = first; i < end; i++)
        plateau.mean += (series->values[i] - plateau.mean) / (double)++plateau.count;
    return plateau;
}

/* The noise within COUNT PLATEAUS, of the values from FIRST on.  */
static struct noise pooled_noise(const struct series *series, const struct plateau *plateaus,
                                 size_t count, size_t first)
{
    double squares = 0;
    size_t degrees = 0;

    for (const struct plateau *each = plateaus; each < plateaus + count; each++) {
        const size_t start = each->first > first ? each->first : first;
        const size_t end = each->first + each->count;

        if (each->mean == 0 || start >= end)
            continue;
        for (size_t i = start; i < end; i++)
            squares += pow(series->values[i] / each->mean - 1, 2);
        degrees += end - start - 1;
    }
    return (struct noise){degrees ? sqrt(squares / (double)degrees) : 0, degrees};
}

struct noise noise_within(const struct series *series, const plateau_array *plateaus)
{
    return pooled_noise(series, plateaus->items, plateaus->count, window_start(series->count));
}

/* Where the means of the two parts of WHOLE differ the most, for their sizes.  */
static size_t likeliest_step(const struct series *series, struct plateau whole)
{
    size_t best = 1;
    double most = 0;
    double excess = 0;

    for (size_t size = 1; size < whole.count; size++) {
        excess += series->values[whole.first + size - 1] - whole.mean;

        const double score = excess * excess / ((double)size * (double)(whole.count - size));
        best = score > most ? size : best;
        most = fmax(most, score);
    }
    return whole.first + best;
}

/* Appends the plateaus of WHOLE, by binary segmentation.  */
static void add_plateaus(const struct series *series, struct noise noise, struct plateau whole,
                         plateau_array *plateaus)
{
    while (whole.count > 1) {
        const size_t step = likeliest_step(series, whole);
        const struct plateau parts[] = {plateau_of(series, whole.first, step),
                                        plateau_of(series, step, whole.first + whole.count)};
        /* A step that was no outlier has swollen NOISE, but not the noise within the parts.  */
        const struct noise within = pooled_noise(series, parts, 2, 0);

        if (!is_step(series, noise, parts[0], parts[1], step_risk(series)) &&
            !(within.degrees > 1 && is_above(series, within, parts[0], parts[1])))
            break;
        add_plateaus(series, noise, parts[0], plateaus);
        whole = parts[1];
    }
    array_push(plateaus, whole);
}

plateau_array find_plateaus(const struct series *series)
{
    const struct noise noise = noise_of_jumps(series);
    plateau_array plateaus = {0};

    for (size_t first = 0, end = 1; end <= series->count; end++) {
        const struct plateau pair[] = {plateau_of(series, end - 1, end),
                                       plateau_of(series, end, end + 1)};

        if (end == series->count || end == series->start ||
            is_step(series, noise, pair[0], pair[1], step_risk(series))) {
            add_plateaus(series, noise, plateau_of(series, first, end), &plateaus);
            first = end;
        }
    }
    return plateaus;
}
