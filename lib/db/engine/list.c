#include "lib/db/engine/list.h"

#include <string.h>

struct finished_list {
    struct arena arena;
    const void *items[];
};

void *list_keep(struct list *list, const void *bytes, size_t size)
{
    return memcpy(arena_new(&list->arena, size), bytes, size);
}

char *list_text(struct list *list, const char *text)
{
    return text ? list_keep(list, text, strlen(text) + 1) : NULL;
}

void list_free(struct list *list)
{
    array_free(&list->items);
    arena_free(&list->arena);
}

void *list_finish(struct list *list, struct tagprof_db *db)
{
    if (!db_leave(db)) {
        list_free(list);
        return NULL;
    }

    struct finished_list *finished =
        arena_new(&list->arena, sizeof *finished + (list->items.count + 1) * sizeof(void *));
    finished->arena = list->arena;
    for (size_t i = 0; i < list->items.count; i++)
        finished->items[i] = list->items.items[i];
    array_free(&list->items);
    return finished->items;
}

void tagprof_db_free(void *list)
{
    if (!list)
        return;

    struct arena arena =
        ((struct finished_list *)((char *)list - offsetof(struct finished_list, items)))->arena;
    arena_free(&arena);
}
