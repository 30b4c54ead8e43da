#include "lib/output/json.h"

#include "lib/output/escape.h"

#include <float.h>
#include <math.h>

json_t *json_text(const char *text)
{
    char *valid = text ? escape_to_unicode(text) : NULL;
    json_t *value = valid ? json_string(valid) : json_null();

    free(valid);
    return value;
}

json_t *json_figure(double amount)
{
    if (!isfinite(amount))
        return json_null();
    return amount == floor(amount) && fabs(amount) < 0x1p63 ? json_integer((json_int_t)amount)
                                                            : json_real(amount);
}

void json_set_member(json_t *object, const char *name, json_t *value)
{
    char *valid = escape_to_unicode(name);

    json_object_set_new(object, valid, value);
    free(valid);
}

void json_write(FILE *out, const char *before, json_t *value, size_t flags)
{
    fputs(before, out);
    json_dumpf(value, out, flags | JSON_REAL_PRECISION(DBL_DIG));
    json_decref(value);
}
