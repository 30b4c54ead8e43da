#include "lib/report/report.h"

#include <string.h>

static const struct report_format formats[] = {
    {"text", report_as_text},
    {"json", report_as_json},
    {"csv", report_as_csv},
};

const struct report_format *report_format_named(const char *name, struct failure *failure)
{
    failure_set(failure, "unknown format '%s'; there are:", name);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
        failure_set(failure, "%s%s %s", failure->message, i ? "," : "", formats[i].name);
    }
    return NULL;
}

void report_query(const struct report *report, struct answer *answer)
{
    struct key symbol = key_of_kind(KEY_SYMBOL);

    query(report->profile, report->keys.count ? &report->keys : &(key_array){&symbol, 1, 1},
          &report->conditions, answer);
}

const char *exactness_name(enum exactness counts)
{
    return counts == COUNTS_EXACT ? "exact" : counts == COUNTS_APPROXIMATE ? "approximate" : "none";
}
