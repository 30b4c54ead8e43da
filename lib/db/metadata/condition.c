#include "lib/db/metadata/condition.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <time.h>

/* How a value stands to an operand; 0 if they cannot be compared.  */
enum standing {
    BELOW = 1,
    SAME = 2,
    ABOVE = 4
};

typedef bool matcher(const struct trial_condition *condition, const char *value);

struct condition_test {
    const char *names[4];
    matcher *matches;
    unsigned standings; /* That match.  */
    bool is_negated;
    bool needs_date;
};

static enum standing standing_of(int order)
{
    return order < 0 ? BELOW : order > 0 ? ABOVE : SAME;
}

static unsigned compare(const char *value, const struct operand *operand)
{
    if (strcmp(value, operand->text) == 0)
        return SAME;
    if (!isnan(operand->number)) {
        const long double number = number_in_text(value);
        return isnan(number) ? 0 : standing_of(COMPARE(number, operand->number));
    }
    if (isnan(operand->date.start))
        return standing_of(strverscmp(value, operand->text));

    const double since = date_in_text(value).start - operand->date.start;
    return isnan(since)                                ? 0
           : since > 0 && since < operand->date.length ? SAME
                                                       : standing_of(COMPARE(since, 0));
}

static bool stands(const struct trial_condition *condition, const char *value)
{
    return compare(value, &condition->value) & condition->test->standings;
}

static bool is_between(const struct trial_condition *condition, const char *value)
{
    return (compare(value, &condition->value) & (SAME | ABOVE)) &&
           (compare(value, &condition->upper) & (BELOW | SAME));
}

static bool is_exactly(const struct trial_condition *condition, const char *value)
{
    return strcmp(value, condition->value.text) == 0;
}

static bool has_prefix(const struct trial_condition *condition, const char *value)
{
    return strncmp(value, condition->value.text, strlen(condition->value.text)) == 0;
}

static bool has_suffix(const struct trial_condition *condition, const char *value)
{
    const size_t length = strlen(condition->value.text);

    return strlen(value) >= length && is_exactly(condition, value + strlen(value) - length);
}

static bool contains(const struct trial_condition *condition, const char *value)
{
    return strstr(value, condition->value.text);
}

static const struct condition_test tests[] = {
    {{"=", "==", "equal", "equals"}, stands, .standings = SAME},
    {{"!=", "<>"}, stands, SAME, .is_negated = true},
    {{"<"}, stands, .standings = BELOW},
    {{"<="}, stands, .standings = BELOW | SAME},
    {{">"}, stands, .standings = ABOVE},
    {{">="}, stands, .standings = SAME | ABOVE},
    {{"between", "range"}, .matches = is_between},
    {{"before"}, stands, BELOW, .needs_date = true},
    {{"after"}, stands, ABOVE, .needs_date = true},
    {{"within"}, stands, SAME | ABOVE, .needs_date = true},
    {{"is"}, .matches = is_exactly},
    {{"prefix", "^="}, .matches = has_prefix},
    {{"suffix"}, .matches = has_suffix},
    {{"contains", "~"}, .matches = contains},
    {{"lacks", "!~"}, contains, .is_negated = true},
};

static const char all_tests[] =
    "= != < <= > >= between before after within is prefix suffix contains lacks";

/* The test with the longest name that TEXT starts with, or null.  A word must stand alone.  */
static const struct condition_test *test_at(const char *text, bool is_after_blank, size_t *length)
{
    const struct condition_test *found = NULL;

    *length = 0;
    for (const struct condition_test *test = tests; test < tests + COUNT_OF(tests); test++) {
        for (size_t i = 0; i < COUNT_OF(test->names) && test->names[i]; i++) {
            const size_t size = strlen(test->names[i]);
            if (size > *length && strncmp(text, test->names[i], size) == 0 &&
                (!isalpha((unsigned char)*text) ||
                 (is_after_blank && (!text[size] || isblank((unsigned char)text[size]))))) {
                found = test;
                *length = size;
            }
        }
    }
    return found;
}

static struct operand operand_of(struct tagprof_db *db, const char *text, bool takes_ages)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (struct operand){db_stored_text(db, text), number_in_text(text),
                            takes_ages ? date_or_age_in_text(text, (double)now.tv_sec)
                                       : date_in_text(text)};
}

/* "grid = 3d" is no date, but "date > 3 days ago" is.  */
static bool takes_ages(const struct condition_test *test, const char *text)
{
    return test->needs_date || strstr(text, " ago") || strcmp(text, "now") == 0 ||
           strcmp(text, "today") == 0 || strcmp(text, "yesterday") == 0;
}

/* Such as 2024-13-01, which as text would quietly give the wrong trials.  */
static bool is_mistaken_date(const struct operand *operand)
{
    return operand->text && isnan(operand->date.start) &&
           fnmatch("[12][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]", operand->text, 0) == 0;
}

bool condition_compile(struct tagprof_db *db, const struct tagprof_db_condition *source,
                       struct trial_condition *condition)
{
    size_t length;
    const struct condition_test *test = source->test ? test_at(source->test, true, &length) : NULL;

    if (!test || source->test[length] || !source->key || !*source->key || !source->value) {
        db_fail(db, "a condition needs a key, a value, and one of these tests: %s", all_tests);
        return false;
    }
    *condition = (struct trial_condition){
        test, test->names[0], test->is_negated,
        .value = operand_of(db, source->value, takes_ages(test, source->value))};
    if (test->needs_date && isnan(condition->value.date.start))
        db_fail(db, "'%s' takes a date, such as 2024-01-31 or '30 days ago', not '%s'",
                condition->name, source->value);
    if (test->matches == is_between && source->upper)
        condition->upper = operand_of(db, source->upper, takes_ages(test, source->upper));
    else if (test->matches == is_between)
        db_fail(db, "'between' takes LOW..HIGH, not '%s'", source->value);
    if ((test->standings || test->matches == is_between) &&
        (is_mistaken_date(&condition->value) || is_mistaken_date(&condition->upper)))
        db_fail(db, "there is no such day as %s",
                is_mistaken_date(&condition->value) ? source->value : source->upper);
    return !db->has_failed;
}

bool condition_matches(const struct trial_condition *condition, const char *value)
{
    return condition->test->matches(condition, value);
}

/* The text from START to END, without the blanks and any double quotes around it.  */
static char *cut(char *start, char *end)
{
    while (start < end && isblank((unsigned char)*start))
        start++;
    while (start < end && isblank((unsigned char)end[-1]))
        end--;
    if (end - start >= 2 && *start == '"' && end[-1] == '"') {
        start++;
        end--;
    }
    *end = '\0';
    return start;
}

static void cut_values(const struct condition_test *test, char *text,
                       struct tagprof_db_condition *condition)
{
    static const char *const separators[] = {"..", " and "};

    for (size_t i = 0; test->matches == is_between && i < COUNT_OF(separators); i++) {
        char *separator = strstr(text, separators[i]);
        if (separator) {
            condition->upper = cut(separator + strlen(separators[i]), strchr(text, '\0'));
            condition->value = cut(text, separator);
            return;
        }
    }
    condition->value = cut(text, strchr(text, '\0'));
}

bool tagprof_db_parse_condition(tagprof_db *db, char *text, struct tagprof_db_condition *condition)
{
    const struct condition_test *test = NULL;
    char *at = *text == '"' ? strchrnul(text + 1, '"') : text;
    size_t length = 0;

    while (*at && !(test = test_at(at, at > text && isblank((unsigned char)at[-1]), &length)))
        at++;
    db_enter(db, ACCESS_MEMORY);
    if (test) {
        *condition = (struct tagprof_db_condition){.test = test->names[0]};
        cut_values(test, at + length, condition);
        condition->key = cut(text, at);
        condition_compile(db, condition, &(struct trial_condition){0});
    } else {
        db_fail(db, "'%s' is not KEY TEST VALUE; the tests are: %s", text, all_tests);
    }
    return db_leave(db);
}
