/* The lists that the API returns.  A zeroed one is empty.  */
#ifndef TAGPROF_DB_ENGINE_LIST_H
#define TAGPROF_DB_ENGINE_LIST_H

#include "lib/db/engine/session.h"

struct list {
    ARRAY(void *) items;
    struct arena arena;
};

/* These return copies that belong to LIST.  Null text stays null.  */
void *list_keep(struct list *list, const void *bytes, size_t size) __attribute__((returns_nonnull));
char *list_text(struct list *list, const char *text);

static inline const char *list_text_in(struct list *list, struct datum datum)
{
    return list_text(list, datum_text_or_null(datum));
}

/* These append a copy of ITEM, and a structure of TYPE with these members.  */
#define LIST_PUSH(list, item) array_push(&(list)->items, list_keep((list), &(item), sizeof(item)))
#define LIST_ADD(list, type, ...) LIST_PUSH(list, ((type){__VA_ARGS__}))

/* Calls db_leave.  Returns LIST in the form that tagprof_db_free takes, or null for a failure.  */
void *list_finish(struct list *list, struct tagprof_db *db);
void list_free(struct list *list);

#endif
