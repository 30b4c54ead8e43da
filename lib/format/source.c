#include "lib/format/source.h"

#include "lib/format/codec.h"

#include <stdio.h>
#include <string.h>

/* Appends PART to PATH, whose parts each end with a slash.  */
static void add_part(byte_array *path, const char *part)
{
    const size_t size = path->count;
    const uint8_t *slash = size ? memrchr(path->items, '/', size - 1) : NULL;
    const size_t last = slash ? (size_t)(slash - path->items) + 1 : 0;
    const bool is_at_top = !size || (size - last == 3 && memcmp(path->items + last, "../", 3) == 0);

    if (strcmp(part, "..") == 0 && !is_at_top) {
        path->count = size == 1 ? 1 : last;
    } else if (*part && strcmp(part, ".") != 0) {
        put_string(path, part);
        *array_last(path) = '/';
    }
}

char *source_path(const char *directory, const char *name)
{
    if (!*name || (*name == '<' && name[strlen(name) - 1] == '>'))
        return memory_format("%s", name);

    char *joined = *name == '/' || !directory || !*directory
                       ? memory_format("%s", name)
                       : memory_format("%s/%s", directory, name);
    byte_array path = {0};

    if (*joined == '/')
        array_push(&path, '/');
    for (char *rest = joined; rest;)
        add_part(&path, strsep(&rest, "/"));
    free(joined);
    if (path.count > 1)
        *array_last(&path) = '\0';
    else
        put_string(&path, path.count ? "" : ".");
    return (char *)path.items;
}

char *source_mapped(const char *path, const string_array *maps)
{
    ARRAY_EACH (map, maps) {
        const size_t old = strcspn(*map, "=");
        const char *new = *map + old + ((*map)[old] == '=');
        const char *rest = strncmp(path, *map, old) == 0 ? path + old : NULL;

        if (rest && (old ? !*rest || *rest == '/' || rest[-1] == '/' : *rest != '/'))
            return memory_format("%s%s%s", new, *new &&*rest &&*rest != '/' ? "/" : "", rest);
    }
    return NULL;
}

char *source_locate(const char *name, const string_array *maps, const char *directory)
{
    char *path = source_path(directory, name);
    char *place = source_mapped(name, maps);

    if (!place)
        place = source_mapped(path, maps);
    if (!place)
        return path;
    free(path);
    return place;
}

unsigned source_shared_parts(const char *left, const char *right)
{
    unsigned parts = 0;

    for (size_t i = strlen(left), j = strlen(right);; i--, j--) {
        parts += (!i || left[i - 1] == '/') && (!j || right[j - 1] == '/');
        if (!i || !j || left[i - 1] != right[j - 1])
            return parts;
    }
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
