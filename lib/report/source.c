#include "lib/report/source.h"

#include "lib/format/source.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum {
    TAB_WIDTH = 8
};

struct shelved_file {
    bool was_sought;
    byte_array text;
    index_array starts; /* Of its lines, and then its end.  */
};

static void list_file(struct source_shelf *shelf, uint32_t file)
{
    const char *name = profile_text(shelf->profile, file);

    if (name)
        table_get(&shelf->files, name, strlen(name) + 1, sizeof(struct shelved_file));
}

static void list_files(struct source_shelf *shelf)
{
    for (uint32_t i = 0; i < table_count(&shelf->profile->codes); i++) {
        list_file(shelf, profile_code_at(shelf->profile, i)->file);
        list_file(shelf, profile_code_at(shelf->profile, i)->physical_file);
    }
    for (uint32_t i = 0; i < table_count(&shelf->profile->sources); i++)
        table_get(&shelf->files, table_key(&shelf->profile->sources, i),
                  table_key_size(&shelf->profile->sources, i), sizeof(struct shelved_file));
    table_get(&shelf->files, "", 1, sizeof(struct shelved_file)); /* So that this is done once.  */
}

static bool is_newer_than_recording(const struct profile *profile, const struct stat *status)
{
    const char *date = profile_metadata_value(profile, "date");
    struct tm start = {0};

    return date && strptime(date, "%Y-%m-%dT%H:%M:%SZ", &start) &&
           status->st_mtime > timegm(&start) + (time_t)(profile->times.wall / 1000000000) + 1;
}

static const struct embedded_source *embedded(const struct profile *profile, const char *path)
{
    const uint32_t found = table_find_string(&profile->sources, path);

    return found == NO_INDEX ? NULL : table_value(&profile->sources, found);
}

/* A file that the user has pointed to is believed, since moving it may have changed its date.  */
static void seek(struct source_shelf *shelf, const char *name, byte_array *text)
{
    const char *directory = profile_metadata_value(shelf->profile, "directory");
    char *usual = source_place(name, &(string_array){0}, directory);
    char *place = source_place(name, &shelf->maps, directory);
    const struct embedded_source *kept = embedded(shelf->profile, name)
                                             ? embedded(shelf->profile, name)
                                             : embedded(shelf->profile, usual);
    struct stat status;

    if (kept && !kept->is_ambiguous && kept->text.count)
        memcpy(array_extend(text, kept->text.count), kept->text.items, kept->text.count);
    if (!kept && source_read(place, text, &status) && strcmp(place, usual) == 0 &&
        is_newer_than_recording(shelf->profile, &status)) {
        shelf->changed = name;
        array_free(text);
    }
    free(usual);
    free(place);
}

static const struct shelved_file *file_named(struct source_shelf *shelf, const char *name)
{
    if (!table_count(&shelf->files))
        list_files(shelf);

    const uint32_t found = table_find_string(&shelf->files, name);
    struct shelved_file *file = found == NO_INDEX ? NULL : table_value(&shelf->files, found);
    if (!file || file->was_sought)
        return file;

    file->was_sought = true;
    seek(shelf, table_key(&shelf->files, found), &file->text);
    for (size_t i = 0; i <= file->text.count; i++)
        if (i == 0 || i == file->text.count || file->text.items[i - 1] == '\n')
            array_push(&file->starts, (uint32_t)i);
    return file;
}

char *source_line(struct source_shelf *shelf, const char *name, size_t line)
{
    const struct shelved_file *file = file_named(shelf, name);
    byte_array text = {0};

    if (!file || !file->text.items || line == 0 || line >= file->starts.count)
        return NULL;
    for (size_t i = file->starts.items[line - 1]; i < file->starts.items[line]; i++) {
        const uint8_t byte = file->text.items[i];
        do
            array_push(&text, byte && byte != '\t' ? byte : ' ');
        while (byte == '\t' && text.count % TAB_WIDTH);
    }
    while (text.count && isspace(*array_last(&text)))
        text.count--;
    array_push(&text, 0);
    return (char *)text.items;
}

char *split_position(const char *position, size_t *line)
{
    const char *colon = position ? strrchr(position, ':') : NULL;
    char *rest;

    if (!colon || !isdigit((unsigned char)colon[1]))
        return NULL;
    *line = strtoul(colon + 1, &rest, 10);
    return *rest ? NULL : memory_format("%.*s", (int)(colon - position), position);
}

static char *line_at(struct source_shelf *shelf, const char *position)
{
    size_t line;
    char *name = split_position(position, &line);
    char *whole = name ? source_line(shelf, name, line) : NULL;
    char *text = whole ? memory_format("%s", whole + strspn(whole, " ")) : NULL;

    free(name);
    free(whole);
    return text;
}

char *source_of_row(struct source_shelf *shelf, const struct answer *answer, const struct row *row)
{
    const size_t last = row->value_count - 1;

    for (size_t i = row->value_count; i--;)
        if (key_is_line(answer->keys.items[i].kind))
            return line_at(shelf, row->values[i]);
    if (!row->value_count || answer->keys.items[last].kind != KEY_LEVEL)
        return NULL;

    char *text = line_at(shelf, row->details[last][DETAIL_AT] ? row->details[last][DETAIL_AT]
                                                              : row->values[last]);
    if (text && strcmp(text, row->values[last] ? row->values[last] : "") != 0)
        return text;
    free(text);
    return NULL;
}

void source_shelf_free(struct source_shelf *shelf)
{
    for (uint32_t i = 0; i < table_count(&shelf->files); i++) {
        struct shelved_file *file = table_value(&shelf->files, i);
        array_free(&file->text);
        array_free(&file->starts);
    }
    table_free(&shelf->files);
}
