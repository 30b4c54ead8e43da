/* JSON values made from users' names and from figures.  */
#ifndef TAGPROF_OUTPUT_JSON_H
#define TAGPROF_OUTPUT_JSON_H

#include "lib/base/array.h"

#include <jansson.h>

/* TEXT may hold any bytes: those that are not UTF-8 become \xNN.  Null gives JSON's null.  */
json_t *json_text(const char *text);

static inline json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

/* An integer if AMOUNT is whole, and null if it is not finite.  */
json_t *json_figure(double amount);

/* A list that has VALUE for each ITEM of ARRAY, which are as in ARRAY_EACH:

       JSON_LIST(name, &names, json_text(*name))  */
#define JSON_LIST(item, array, value)            \
    __extension__({                              \
        json_t *list_ = json_array();            \
        ARRAY_EACH (item, array)                 \
            json_array_append_new(list_, value); \
        list_;                                   \
    })

/* Takes VALUE over.  NAME is escaped as json_text does it.  */
void json_set_member(json_t *object, const char *name, json_t *value);

/* Writes BEFORE and then VALUE, which it frees.  FLAGS are json_dumpf's.  */
void json_write(FILE *out, const char *before, json_t *value, size_t flags);

#endif
