#include "runtime/recorder/process/sources.h"

#include "lib/format/names.h"
#include "lib/format/source.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

struct seen_file {
    struct timespec changed;
    byte_array text;
    bool is_named; /* By a module.  */
};

/* To be freed.  The file itself need not exist any more.  */
static char *real_place(const char *place)
{
    const char *slash = strrchr(place, '/');
    char *folder = slash ? memory_format("%.*s/", (int)(slash - place), place) : memory_format(".");
    char *real = realpath(folder, NULL);
    char *whole = real ? memory_format("%s/%s", real[1] ? real : "", slash ? slash + 1 : place)
                       : memory_format("%s", place);

    free(folder);
    free(real);
    return whole;
}

/* What PLACE holds, or last held; or null.  */
static struct seen_file *look_at(struct sources *sources, const char *place)
{
    char *real = real_place(place);
    const uint32_t known = table_find_string(&sources->seen, real);
    struct seen_file *file = known == NO_INDEX ? NULL : table_value(&sources->seen, known);
    struct seen_file fresh = {0};
    struct stat status;

    if (stat(real, &status) == 0 &&
        (!file || memcmp(&file->changed, &status.st_ctim, sizeof file->changed) != 0 ||
         file->text.count != (size_t)status.st_size)) {
        if (source_read(real, &fresh.text, &status)) {
            file = table_get(&sources->seen, real, strlen(real) + 1, sizeof *file);
            array_free(&file->text);
            fresh.changed = status.st_ctim;
            *file = fresh;
        } else if (status.st_size > LARGEST_SOURCE) {
            output_notice(sources->output, 0, "%s is not embedded: it is larger than %d MB", real,
                          LARGEST_SOURCE >> 20);
        } else if (S_ISREG(status.st_mode)) {
            output_notice(sources->output, 0, "%s is not embedded: %s", real, strerror(errno));
        }
    }
    free(real);
    return file;
}

static void write_source(struct sources *sources, const char *name, const struct seen_file *file)
{
    const uint64_t checksum =
        XXH64(file->text.items, file->text.count, XXH64(name, strlen(name), 0));
    const uint32_t known = table_count(&sources->written);

    if (table_intern(&sources->written, &checksum, sizeof checksum) == known)
        output_write(
            sources->output,
            (struct record){RECORD_SOURCE, .source = {name, {file->text.items, file->text.count}}});
}

void sources_watch(struct sources *sources)
{
    ARRAY_EACH (pattern, sources->patterns) {
        glob_t found = {0};

        glob(*pattern, GLOB_NOSORT, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            look_at(sources, found.gl_pathv[i]);
        if (found.gl_pathc)
            table_intern_string(&sources->matched, *pattern);
        globfree(&found);
    }
}

/* A file's NAME, as a unit that was compiled in DIRECTORY has it.  That may be empty.  */
struct named_file {
    const char *directory;
    const char *name;
};

static void list_file(const struct dictionary_unit *unit, uint32_t name, struct table *files)
{
    const struct named_file file = {unit->strings.items[unit->directory],
                                    unit->strings.items[name]};

    if (name)
        table_intern(files, &file, sizeof file);
}

static void list_files(const struct dictionary *dictionary, struct table *files)
{
    for (size_t i = 0; i < dictionary->functions.count; i++) {
        const struct dictionary_function *function = &dictionary->functions.items[i];
        const struct dictionary_unit *unit = dictionary_unit_of(dictionary, function);

        if (!dictionary_expand(dictionary, i))
            continue;
        ARRAY_EACH (frame, &function->frames)
            list_file(unit, frame->file, files);
        ARRAY_EACH (range, &function->ranges) {
            list_file(unit, range->file, files);
            list_file(unit, range->shift.file, files);
        }
    }
}

/* A path that is still relative is taken from the process's WORKING_DIRECTORY.  */
static void embed_if_wanted(struct sources *sources, const struct named_file *named,
                            const char *working_directory)
{
    const char *name = named->name;
    char *path = source_path(named->directory, name);
    char *directory = source_path(working_directory, named->directory);
    char *place = source_locate(name, sources->maps, *directory ? directory : working_directory);

    ARRAY_EACH (pattern, sources->patterns) {
        if (!file_matches(*pattern, name) && !file_matches(*pattern, path) &&
            fnmatch(*pattern, place, 0) != 0)
            continue;

        struct seen_file *file = look_at(sources, place);
        table_intern_string(&sources->matched, *pattern);
        if (file) {
            write_source(sources, path, file);
            file->is_named = true;
        } else if (access(place, F_OK) != 0) {
            output_notice(sources->output, 0,
                          "%s is not embedded: it was not found at %s; use --source-map, or a "
                          "pattern with its folder",
                          name, place);
        }
    }
    free(path);
    free(directory);
    free(place);
}

void sources_embed(struct sources *sources, struct module *module, pid_t pid)
{
    struct table files = {0};

    if (!sources->patterns->count)
        return;

    char *directory = proc_link(pid, "cwd");
    list_files(&module->binary.dictionary, &files);
    for (uint32_t i = 0; i < table_count(&files); i++)
        embed_if_wanted(sources, table_key(&files, i), directory);
    table_free(&files);
    free(directory);
}

void sources_finish(struct sources *sources)
{
    sources_watch(sources);
    for (uint32_t i = 0; i < table_count(&sources->seen); i++) {
        const struct seen_file *file = table_value(&sources->seen, i);
        if (!file->is_named)
            write_source(sources, table_key(&sources->seen, i), file);
    }
    ARRAY_EACH (pattern, sources->patterns)
        if (table_find_string(&sources->matched, *pattern) == NO_INDEX)
            output_notice(sources->output, 0, "--embed-source '%s' matched no file", *pattern);
}

void sources_free(struct sources *sources)
{
    for (uint32_t i = 0; i < table_count(&sources->seen); i++)
        array_free(&((struct seen_file *)table_value(&sources->seen, i))->text);
    table_free(&sources->seen);
    table_free(&sources->written);
    table_free(&sources->matched);
}
