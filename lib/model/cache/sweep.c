#include "lib/model/cache/sweep.h"

#include <math.h>
#include <string.h>

enum {
    USUAL_CASES = 11,
    MOST_CASES = 10000,
};

/* A range that spans a factor of this goes up by ratios.  */
#define WIDE_RANGE 32

static bool read_number(const char *text, double *number)
{
    return *text && !*pattern_number(text, number) && isfinite(*number);
}

/* This and the next cut their text into pieces.  */
static bool read_list(struct sweep *sweep, char *text)
{
    while (text)
        if (!read_number(strsep(&text, ","), &array_extend(&sweep->cases, 1)->value))
            return false;
    return true;
}

static bool read_range(struct sweep *sweep, char *text, char *dots)
{
    char *rest = dots + strlen("..");
    double first;
    double last;
    double count = USUAL_CASES;

    *dots = '\0';
    if (!read_number(text, &first) || !read_number(strsep(&rest, ":"), &last) || last <= first)
        return false;
    sweep->is_logarithmic = first > 0 && last >= WIDE_RANGE * first;
    if (sweep->is_logarithmic)
        count = fmin(round(log2(last / first)), 63) + 1;
    else if (first >= 1 && first == floor(first) && last - first <= WIDE_RANGE)
        count = floor(last - first) + 1;
    if (rest && !read_number(rest, &count))
        return false;
    if (count < 2 || count > MOST_CASES || count != floor(count))
        return false;
    for (int i = 0; i < count; i++) {
        const double part = i / (count - 1);
        const double value = sweep->is_logarithmic ? first * pow(last / first, part)
                                                   : first * (1 - part) + last * part;

        array_push(&sweep->cases,
                   {.value = first >= 1 && last - first >= count - 1 ? round(value) : value});
    }
    return true;
}

bool sweep_parse(struct sweep *sweep, const char *text, struct failure *failure)
{
    int start = 0;

    sweep->cases.count = 0;
    sscanf(text, "%31[A-Za-z0-9_]=%n", sweep->name, &start);

    char *values = memory_format("%s", text + start);
    char *dots = strstr(values, "..");
    const bool is_read =
        start && (dots ? read_range(sweep, values, dots) : read_list(sweep, values));
    free(values);
    return is_read ||
           FAIL(failure,
                "--sweep takes NAME=FROM..TO, NAME=FROM..TO:COUNT or NAME=VALUE,VALUE..., as in "
                "n=1K..64M; not '%s'",
                text);
}

bool sweep_pattern(struct sweep *sweep, const char *text, struct tagprof_model_error *error)
{
    struct pattern_variable variable = {sweep->name, 1, false, false};

    if (!sweep->cases.count)
        array_extend(&sweep->cases, 1);
    variable.value = sweep->cases.items->value;
    tagprof_pattern_free(pattern_parse(text, &variable, NULL));
    variable.overrides = !variable.is_used;

    ARRAY_EACH (each, &sweep->cases) {
        variable.value = each->value;

        tagprof_pattern *pattern = pattern_parse(text, &variable, error);
        const bool is_predicted =
            tagprof_predict(sweep->machine, pattern, sweep->method, &each->cost);
        tagprof_pattern_free(pattern);
        if (!is_predicted)
            return false;
    }
    return !*sweep->name || variable.is_used ||
           model_fail(error, SIZE_MAX, "the pattern has no variable or parameter '%s' to sweep",
                      sweep->name);
}

bool sweep_branch(struct sweep *sweep, double p, unsigned states, struct failure *failure)
{
    const bool is_of_p = strcmp(sweep->name, "p") == 0;
    const bool is_of_states = strcmp(sweep->name, "states") == 0;

    sweep->is_of_branch = true;
    if (!sweep->cases.count)
        array_extend(&sweep->cases, 1);
    else if (!is_of_p && !is_of_states)
        return FAIL(failure, "a branch has p and states to sweep, not '%s'", sweep->name);
    ARRAY_EACH (each, &sweep->cases) {
        if (is_of_p && each->value > 1)
            return FAIL(failure, "p must be a probability, from 0 to 1");
        if (is_of_states &&
            (each->value < 2 || each->value > MOST_STATES || each->value != floor(each->value)))
            return FAIL(failure, "a counter has a whole number of states, from 2 to %d",
                        MOST_STATES);
        each->p = is_of_p ? each->value : p;
        each->states = is_of_states ? (unsigned)each->value : states;
        each->cost.mispredictions = tagprof_branch_miss_rate(each->p, each->states);
        each->cost.ns = each->cost.mispredictions * sweep->machine->penalty;
    }
    return true;
}
