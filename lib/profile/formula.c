#include "lib/profile/formula.h"

#include <ctype.h>
#include <string.h>

enum {
    DEEPEST_BRACKETS = 64
};

struct evaluation {
    const struct profile *profile;
    const struct answer *answer;
    const struct row *row;
    const char *next;
    unsigned depth;
    const char *mistake; /* The first.  */
    const char *mistake_at;
};

static struct amount amount_of_sum(const struct row *row, size_t sum, bool has_self, bool has_total)
{
    return (struct amount){has_self ? (double)row->self[sum] : NAN,
                           has_total ? (double)row->total[sum] : NAN};
}

static uint32_t event_named(const struct profile *profile, const char *name)
{
    static const char prefix[] = "event:";

    if (strcmp(name, "samples") == 0 && profile->events.count)
        return 0;
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (strncmp(name, prefix, strlen(prefix)) == 0 &&
            strcmp(name + strlen(prefix), profile->events.items[i].name) == 0)
            return i;
    return NO_INDEX;
}

bool row_amount_named(const struct profile *profile, const struct answer *answer,
                      const struct row *row, const char *name, struct amount *amount)
{
    const uint32_t metric = profile_find_metric(profile, name);
    const uint32_t event = event_named(profile, name);
    const bool is_calls = strcmp(name, "calls") == 0;

    *amount = NO_AMOUNT;
    if (metric == NO_INDEX && event == NO_INDEX && !is_calls &&
        (strcmp(name, "instructions") != 0 || profile->counts == COUNTS_NONE))
        return false;
    if (!row)
        return true;
    if (metric != NO_INDEX)
        *amount = row->amounts[metric];
    else if (event != NO_INDEX)
        *amount = amount_of_sum(row, SUM_FIRST_EVENT + event, true, answer->has_total_samples);
    else if (!is_calls)
        *amount = amount_of_sum(row, SUM_INSTRUCTIONS, answer->has_instructions,
                                answer->has_total_instructions);
    else if (row->has_count)
        *amount = (struct amount){(double)row->count, (double)row->count};
    return true;
}

static struct amount reject(struct evaluation *evaluation, const char *mistake)
{
    if (!evaluation->mistake) {
        evaluation->mistake = mistake;
        evaluation->mistake_at = evaluation->next;
    }
    evaluation->next = "";
    return NO_AMOUNT;
}

/* Takes the next sign if it is one of SIGNS, and returns it; or else 0.  */
static char take_sign(struct evaluation *evaluation, const char *signs)
{
    evaluation->next += strspn(evaluation->next, " \t");
    if (!*evaluation->next || !strchr(signs, *evaluation->next))
        return 0;
    return *evaluation->next++;
}

static struct amount take_name(struct evaluation *evaluation)
{
    const char quote = take_sign(evaluation, "\"'");
    const char *end = quote ? strchrnul(evaluation->next, quote) : evaluation->next;
    struct amount amount;

    while (!quote && *end && (isalnum((unsigned char)*end) || strchr("_.:#", *end)))
        end++;
    if (end == evaluation->next || (quote && !*end))
        return reject(evaluation, "a name or a number is expected");

    char *name = memory_format("%.*s", (int)(end - evaluation->next), evaluation->next);
    const bool is_known =
        row_amount_named(evaluation->profile, evaluation->answer, evaluation->row, name, &amount);
    free(name);
    if (!is_known)
        return reject(evaluation, "the profile has no such metric");
    evaluation->next = quote ? end + 1 : end;
    return amount;
}

static struct amount take_sum(struct evaluation *evaluation);

static struct amount take_factor(struct evaluation *evaluation)
{
    const char sign = take_sign(evaluation, "(-");
    char *end;

    if (!sign && !isdigit((unsigned char)*evaluation->next) && *evaluation->next != '.')
        return take_name(evaluation);
    if (!sign) {
        const double number = strtod(evaluation->next, &end);
        evaluation->next = end;
        return (struct amount){number, number};
    }
    if (++evaluation->depth > DEEPEST_BRACKETS)
        return reject(evaluation, "it is nested too deeply");

    const struct amount inner = sign == '(' ? take_sum(evaluation) : take_factor(evaluation);
    evaluation->depth--;
    if (sign == '-')
        return (struct amount){-inner.exclusive, -inner.inclusive};
    return take_sign(evaluation, ")") ? inner : reject(evaluation, "')' is expected");
}

static double operate(char sign, double left, double right)
{
    const double result = sign == '+'   ? left + right
                          : sign == '-' ? left - right
                          : sign == '*' ? left * right
                                        : left / right;

    return isfinite(result) ? result : NAN;
}

static struct amount take_chain(struct evaluation *evaluation, const char *signs,
                                struct amount (*take)(struct evaluation *evaluation))
{
    struct amount left = take(evaluation);

    for (char sign; (sign = take_sign(evaluation, signs));) {
        const struct amount right = take(evaluation);
        left = (struct amount){operate(sign, left.exclusive, right.exclusive),
                               operate(sign, left.inclusive, right.inclusive)};
    }
    return left;
}

static struct amount take_product(struct evaluation *evaluation)
{
    return take_chain(evaluation, "*/", take_factor);
}

static struct amount take_sum(struct evaluation *evaluation)
{
    return take_chain(evaluation, "+-", take_product);
}

static bool add_derived(struct profile *profile, const char *name, const char *formula,
                        struct failure *failure)
{
    struct evaluation evaluation = {profile, .next = formula};
    struct amount unused;

    take_sum(&evaluation);
    if (*evaluation.next)
        reject(&evaluation, "an operator is expected");
    if (evaluation.mistake)
        return FAIL(failure, "in the formula of %s, at '%s': %s", name, evaluation.mistake_at,
                    evaluation.mistake);
    if (row_amount_named(profile, NULL, NULL, name, &unused))
        return FAIL(failure, "there is a metric called '%s' already", name);

    const uint32_t number = profile_metric(profile, name, "");
    if (number == NO_INDEX)
        return FAIL(failure, "there are too many metrics to add '%s'", name);

    struct profile_metric *metric = &profile->measured.metrics.items[number];
    if (number == 0)
        profile->measured.main_metric = NO_INDEX;
    metric->combination = COMBINE_NEVER;
    metric->is_derived = true;
    metric->formula = table_pool(&profile->strings, formula);
    return true;
}

bool profile_derive_metric(struct profile *profile, const char *definition, struct failure *failure)
{
    const char *equals = strchr(definition, '=');
    int length = equals ? (int)(equals - definition) : 0;

    while (length && definition[length - 1] == ' ')
        length--;
    if (!length)
        return FAIL(failure, "a derived metric is NAME=FORMULA, not '%s'", definition);

    char *name = memory_format("%.*s", length, definition);
    const bool is_added = add_derived(profile, name, equals + 1, failure);
    free(name);
    return is_added;
}

void formulas_apply(const struct profile *profile, const struct answer *answer, struct row *row)
{
    for (size_t i = 0; i < profile->measured.metrics.count; i++) {
        const char *formula = profile->measured.metrics.items[i].formula;
        if (formula)
            row->amounts[i] = take_sum(&(struct evaluation){profile, answer, row, .next = formula});
    }
}
