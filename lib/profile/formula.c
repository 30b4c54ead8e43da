#include "lib/profile/formula.h"

#include <ctype.h>
#include <string.h>

enum {
    DEEPEST_BRACKETS = 64
};

struct evaluation {
    const struct profile *profile;
    const struct row *row;
    const char *next;
    unsigned depth;
    const char *mistake; /* The first.  */
    const char *mistake_at;
};

/* The amount of ROW, which may be null, for a NAME in a formula.  False if there is no such name.
 */
static bool amount_named(const struct profile *profile, const struct row *row, const char *name,
                         struct amount *amount)
{
    const uint32_t metric = profile_find_cost(profile, name);

    *amount = NO_AMOUNT;
    if (row && metric != NO_INDEX)
        *amount = row->amounts[metric];
    else if (row && row->has_count)
        *amount = (struct amount){row->count, row->count};
    return metric != NO_INDEX || strcmp(name, "calls") == 0;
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
    const bool is_known = amount_named(evaluation->profile, evaluation->row, name, &amount);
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
        return (struct amount){-inner.self, -inner.total};
    return take_sign(evaluation, ")") ? inner : reject(evaluation, "')' is expected");
}

static quantity operate(char sign, quantity left, quantity right)
{
    const quantity result = sign == '+'   ? left + right
                            : sign == '-' ? left - right
                            : sign == '*' ? left * right
                                          : left / right;

    return isfinite((double)result) ? result : NAN;
}

static struct amount take_chain(struct evaluation *evaluation, const char *signs,
                                struct amount (*take)(struct evaluation *evaluation))
{
    struct amount left = take(evaluation);

    for (char sign; (sign = take_sign(evaluation, signs));) {
        const struct amount right = take(evaluation);
        left = (struct amount){operate(sign, left.self, right.self),
                               operate(sign, left.total, right.total)};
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
    if (amount_named(profile, NULL, name, &unused))
        return FAIL(failure, "there is a metric called '%s' already", name);

    const uint32_t number = profile_measure(profile, name, "");
    if (number == NO_INDEX)
        return FAIL(failure, "there are too many metrics to add '%s'", name);

    struct metric *metric = &profile->metrics.items[number];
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

void formulas_apply(const struct profile *profile, struct row *row)
{
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const char *formula = profile->metrics.items[i].formula;
        if (formula)
            row->amounts[i] = take_sum(&(struct evaluation){profile, row, .next = formula});
    }
}
