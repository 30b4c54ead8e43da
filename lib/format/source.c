#include "lib/format/source.h"

#include <stdio.h>
#include <string.h>

char *source_place(const char *path, const string_array *maps, const char *directory)
{
    ARRAY_EACH (map, maps) {
        const size_t old = strcspn(*map, "=");
        const char *new = *map + old + ((*map)[old] == '=');
        const char *rest = strncmp(path, *map, old) == 0 ? path + old : NULL;

        if (rest && (old ? !*rest || *rest == '/' || rest[-1] == '/' : *rest != '/'))
            return memory_format("%s%s%s", new, *new &&*rest &&*rest != '/' ? "/" : "", rest);
    }
    return path[0] == '/' || !directory ? memory_format("%s", path)
                                        : memory_format("%s/%s", directory, path);
}

bool source_read(const char *place, byte_array *text, struct stat *status)
{
    FILE *file =
        stat(place, status) == 0 && S_ISREG(status->st_mode) && status->st_size <= LARGEST_SOURCE
            ? fopen(place, "rbe")
            : NULL;

    if (!file)
        return false;
    text->count = 0;
    array_reserve(text, (size_t)status->st_size);
    text->count = fread(text->items, 1, (size_t)status->st_size, file);
    fclose(file);
    return true;
}
