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
    TABLE_GET(&shelf->files, file, struct shelved_file);
}

static void list_files(struct source_shelf *shelf)
{
    struct profile *profile = shelf->profile;

    for (uint32_t i = 0; i < table_count(&profile->codes); i++) {
        list_file(shelf, profile_code_at(profile, i)->file);
        list_file(shelf, profile_code_at(profile, i)->physical_file);
    }
    for (uint32_t i = 0; i < table_count(&profile->sources); i++)
        list_file(shelf, profile_string(profile, table_key(&profile->sources, i)));
    list_file(shelf, NO_INDEX); /* So that this is done once.  */
}

static bool is_newer_than_recording(const struct profile *profile, const struct stat *status)
{
    const char *date = profile_metadata_value(profile, "date");
    struct tm start = {0};

    return date && strptime(date, "%Y-%m-%dT%H:%M:%SZ", &start) &&
           status->st_mtime > timegm(&start) + (time_t)(profile->run.times.wall / 1000000000) + 1;
}

static const struct embedded_source *embedded(const struct profile *profile, const char *path)
{
    return path ? table_look_up(&profile->sources, path, strlen(path) + 1) : NULL;
}

/* A map may speak of the file as the compiler was given it, or of its path.  */
char *source_whereabouts(const struct source_shelf *shelf, uint32_t path)
{
    const struct profile *profile = shelf->profile;
    const char *name = profile_text(profile, profile_file_name(profile, path));
    char *mapped = name ? source_mapped(name, &shelf->maps) : NULL;

    return mapped ? mapped
                  : source_locate(profile_text(profile, path), &shelf->maps,
                                  profile_metadata_value(profile, "directory"));
}

/* A file that the user has pointed to is believed, since moving it may have changed its date.  */
static void seek(struct source_shelf *shelf, uint32_t path, byte_array *text)
{
    struct profile *profile = shelf->profile;
    char *usual = source_whereabouts(&(struct source_shelf){.profile = profile}, path);
    char *place = source_whereabouts(shelf, path);
    const char *const names[] = {profile_text(profile, path), usual,
                                 profile_text(profile, profile_file_name(profile, path))};
    const struct embedded_source *kept = NULL;
    struct stat status = {0};

    for (size_t i = 0; i < COUNT_OF(names) && !kept; i++)
        kept = embedded(profile, names[i]);
    if (kept && !kept->is_ambiguous && kept->text.count)
        memcpy(array_extend(text, kept->text.count), kept->text.items, kept->text.count);
    if (!kept && source_read(place, text, &status) && strcmp(place, usual) == 0 &&
        is_newer_than_recording(profile, &status)) {
        shelf->changed = profile_text(profile, profile_file_label(profile, path));
        array_free(text);
    }
    if (status.st_size > LARGEST_SOURCE)
        shelf->too_large = profile_text(profile, profile_file_label(profile, path));
    free(usual);
    free(place);
}

static const struct shelved_file *file_named(struct source_shelf *shelf, const char *name)
{
    if (!table_count(&shelf->files))
        list_files(shelf);

    const uint32_t path =
        profile_labelled_file(shelf->profile, profile_string(shelf->profile, name));
    struct shelved_file *file =
        path == NO_INDEX ? NULL : table_look_up(&shelf->files, &path, sizeof path);
    if (!file || file->was_sought)
        return file;

    file->was_sought = true;
    seek(shelf, path, &file->text);
    for (size_t i = 0; i <= file->text.count; i++)
        if (i == 0 || i == file->text.count || file->text.items[i - 1] == '\n')
            array_push(&file->starts, (uint32_t)i);
    return file;
}

char *source_line(struct source_shelf *shelf, const char *name, size_t line)
{
    const struct shelved_file *file = file_named(shelf, name);
    byte_array *text = &shelf->line;

    if (!file || !file->text.items || line == 0 || line >= file->starts.count)
        return NULL;
    text->count = 0;
    for (size_t i = file->starts.items[line - 1]; i < file->starts.items[line]; i++) {
        const uint8_t byte = file->text.items[i];
        do
            array_push(text, byte && byte != '\t' ? byte : ' ');
        while (byte == '\t' && text->count % TAB_WIDTH);
    }
    while (text->count && isspace(*array_last(text)))
        text->count--;
    array_push(text, 0);
    return (char *)text->items;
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
    char *text = name ? source_line(shelf, name, line) : NULL;

    free(name);
    return text ? text + strspn(text, " ") : NULL;
}

char *source_of_row(struct source_shelf *shelf, const struct answer *answer, const struct row *row)
{
    const size_t last = answer->keys.count - 1;

    for (size_t i = answer->keys.count; i--;)
        if (key_is_line(answer->keys.items[i].kind))
            return line_at(shelf, row->values[i]);
    if (!answer->keys.count || answer->keys.items[last].kind != KEY_LEVEL)
        return NULL;

    char *text = line_at(shelf, row->details[last][DETAIL_AT] ? row->details[last][DETAIL_AT]
                                                              : row->values[last]);
    return text && strcmp(text, row->values[last] ? row->values[last] : "") != 0 ? text : NULL;
}

void source_shelf_free(struct source_shelf *shelf)
{
    for (uint32_t i = 0; i < table_count(&shelf->files); i++) {
        struct shelved_file *file = table_value(&shelf->files, i);
        array_free(&file->text);
        array_free(&file->starts);
    }
    table_free(&shelf->files);
    array_free(&shelf->line);
}
