#include "lib/profile/names.h"

#include "lib/format/codec.h"
#include "lib/format/names.h"
#include "lib/format/source.h"
#include "lib/profile/private.h"

#include <string.h>

struct function_id {
    uint32_t name;
    uint32_t module;
    uint32_t home;
};

/* The string that TABLE has for KEY, or OTHERWISE.  */
#define LOOK_UP(table, key, otherwise) look_up((table), &(key), sizeof(key), (otherwise))

static uint32_t look_up(const struct table *table, const void *key, size_t size, uint32_t otherwise)
{
    const uint32_t *found = table_look_up(table, key, size);

    return found ? *found : otherwise;
}

uint32_t profile_file(struct profile *profile, const char *directory, const char *name)
{
    if (!name || !*name)
        return NO_INDEX;

    const uint32_t path = profile_take_string(profile, source_path(directory, name));
    profile_name_file(profile, path, profile_string(profile, name));
    return path;
}

uint32_t profile_file_name(const struct profile *profile, uint32_t path)
{
    return LOOK_UP(&profile->tables->files, path, NO_INDEX);
}

void profile_name_file(struct profile *profile, uint32_t path, uint32_t name)
{
    const uint32_t known = LOOK_UP(&profile->tables->files, path, name);

    *TABLE_GET(&profile->tables->files, path, uint32_t) =
        strlen(profile_text(profile, name)) < strlen(profile_text(profile, known)) ? name : known;
}

uint32_t profile_file_of(const struct profile *profile, const struct code *code)
{
    const struct description *description = profile_description(profile, code->function);

    if (code->file != NO_INDEX)
        return code->file;
    return code->home == NO_INDEX && description ? description->file : code->home;
}

uint32_t profile_demangled(struct profile *profile, const char *name)
{
    const uint32_t string = profile_take_string(profile, readable_name(name));

    if (string != NO_INDEX && strcmp(profile_text(profile, string), name) != 0)
        profile_set_linkage_name(profile, string, profile_string(profile, name));
    return string;
}

const char *profile_linkage_name(const struct profile *profile, uint32_t name)
{
    return profile_text(profile, LOOK_UP(&profile->tables->linkage_names, name, name));
}

void profile_set_linkage_name(struct profile *profile, uint32_t name, uint32_t linkage_name)
{
    *TABLE_GET(&profile->tables->linkage_names, name, uint32_t) = linkage_name;
}

/* The end of PATH from its last slash but PARTS - 1, or all of it.  */
static const char *tail(const char *path, size_t parts)
{
    const char *start = strchr(path, 0);

    while (start > path && (start[-1] != '/' || --parts))
        start--;
    return start;
}

/* The shortest end of PATH, of at least PARTS parts, that no other of the PATHS has.  */
static const char *telling_tail(const struct profile *profile, uint32_t path, size_t parts,
                                const index_array *paths)
{
    const char *text = profile_text(profile, path);

    ARRAY_EACH (other, paths)
        while (*other != path && tail(text, parts) > text &&
               strcmp(tail(text, parts), tail(profile_text(profile, *other), parts)) == 0)
            parts++;
    return tail(text, parts);
}

/* Adds STRING to the list that GROUPS has for KEY, unless it is unknown or is there.  */
static void add_to_group(struct table *groups, const void *key, size_t size, uint32_t string)
{
    index_array *group = table_get(groups, key, size, sizeof *group);
    bool is_new = string != NO_INDEX;

    ARRAY_EACH (member, group)
        is_new &= *member != string;
    if (is_new)
        array_push(group, string);
}

static void free_groups(struct table *groups)
{
    for (uint32_t i = 0; i < table_count(groups); i++)
        array_free((index_array *)table_value(groups, i));
    table_free(groups);
}

static void label_files(struct profile *profile)
{
    struct profile_tables *tables = profile->tables;
    struct table namesakes = {0};

    for (uint32_t i = 0; i < table_count(&tables->files); i++)
        add_to_group(&namesakes, table_value(&tables->files, i), sizeof(uint32_t),
                     *(const uint32_t *)table_key(&tables->files, i));
    for (uint32_t i = 0; i < table_count(&namesakes); i++) {
        const index_array *paths = table_value(&namesakes, i);
        const uint32_t name = *(const uint32_t *)table_key(&namesakes, i);

        ARRAY_EACH (path, paths) {
            const uint32_t label =
                paths->count > 1 ? profile_string(profile, telling_tail(profile, *path, 2, paths))
                                 : name;
            *TABLE_GET(&tables->labels, *path, uint32_t) = label;
            *TABLE_GET(&tables->paths, label, uint32_t) = *path;
        }
    }
    free_groups(&namesakes);
}

/* Gives each function that shares its name what tells it apart: its module among the modules that
   have the name, and its file among that module's.  What is unknown tells nothing apart.  */
static void label_functions(struct profile *profile)
{
    const struct table *functions = &profile->tables->functions;
    const size_t sizes[] = {offsetof(struct function_id, module),
                            offsetof(struct function_id, home)};
    struct table groups = {0};

    for (uint32_t i = 0; i < table_count(functions); i++) {
        const struct function_id *id = table_key(functions, i);
        add_to_group(&groups, id, sizes[0], id->module);
        add_to_group(&groups, id, sizes[1], id->home);
    }
    for (uint32_t i = 0; i < table_count(functions); i++) {
        const struct function_id *id = table_key(functions, i);
        const index_array *modules = table_get(&groups, id, sizes[0], sizeof *modules);
        const index_array *homes = table_get(&groups, id, sizes[1], sizeof *homes);
        const char *module = id->module != NO_INDEX && (modules->count > 1 || id->name == NO_INDEX)
                                 ? telling_tail(profile, id->module, 1, modules)
                                 : "";
        const char *home = id->home != NO_INDEX && homes->count > 1 && id->name != NO_INDEX
                               ? telling_tail(profile, id->home, 1, homes)
                               : "";

        if (*module || *home)
            *TABLE_GET(&profile->tables->labels, *id, uint32_t) = profile_take_string(
                profile, memory_format("%s%s%s", module, *module && *home ? ", " : "", home));
    }
    free_groups(&groups);
}

void profile_know_function(struct profile *profile, uint32_t name, uint32_t module, uint32_t home)
{
    table_intern(&profile->tables->functions, &(struct function_id){name, module, home},
                 sizeof(struct function_id));
}

/* Brings the labels up to date with the codes.  */
static void make_labels(struct profile *profile)
{
    struct profile_tables *tables = profile->tables;

    while (tables->named_codes < table_count(&profile->codes)) {
        const struct code *code = profile_code_at(profile, tables->named_codes++);
        profile_know_function(profile, code->function, code->module, code->home);
    }
    if (tables->named_things == table_count(&tables->files) + table_count(&tables->functions))
        return;
    tables->named_things = table_count(&tables->files) + table_count(&tables->functions);
    label_files(profile);
    label_functions(profile);
}

uint32_t profile_file_label(struct profile *profile, uint32_t path)
{
    make_labels(profile);
    return LOOK_UP(&profile->tables->labels, path, path);
}

const char *profile_short_file(const struct profile *profile, uint32_t path)
{
    index_array paths = {0};

    for (uint32_t i = 0; i < table_count(&profile->tables->files); i++)
        array_push(&paths, *(const uint32_t *)table_key(&profile->tables->files, i));

    const char *end = telling_tail(profile, path, 1, &paths);
    array_free(&paths);
    return end;
}

uint32_t profile_labelled_file(struct profile *profile, uint32_t label)
{
    make_labels(profile);
    return LOOK_UP(&profile->tables->paths, label, label);
}

/* NAME, with what tells CODE's function from others.  */
static uint32_t qualified(struct profile *profile, uint32_t name, const struct code *code)
{
    const struct function_id id = {code->function, code->module, code->home};

    make_labels(profile);

    const char *where = profile_text(profile, LOOK_UP(&profile->tables->labels, id, NO_INDEX));
    if (!where || table_find(&profile->tables->merged, &id.name, sizeof id.name) != NO_INDEX)
        return name;
    return profile_take_string(
        profile, name != NO_INDEX ? memory_format("%s (%s)", profile_text(profile, name), where)
                                  : memory_format(*where == '[' ? "%s" : "[%s]", where));
}

uint32_t profile_function_label(struct profile *profile, const struct code *code)
{
    return qualified(profile, code->function, code);
}

uint32_t profile_symbol_label(struct profile *profile, const struct code *code)
{
    /* Counts of the source have a function, and no symbol.  */
    if (code->symbol == NO_INDEX && code->function != NO_INDEX)
        return NO_INDEX;
    return qualified(profile, code->symbol, profile_outermost(profile, code));
}

const char *profile_function_text(struct profile *profile, const struct code *code)
{
    const char *text = code ? profile_text(profile, profile_function_label(profile, code)) : NULL;

    return text ? text : "[unknown]";
}

static bool is_end_of(const struct profile *profile, const char *end, size_t size, uint32_t path)
{
    const char *text = profile_text(profile, path);
    const char *start = text && strlen(text) >= size ? strchr(text, 0) - size : NULL;

    return start && (start == text || start[-1] == '/') && strncmp(start, end, size) == 0;
}

bool profile_is_qualified_name(const struct profile *profile, const char *spelling, uint32_t name,
                               const struct code *code)
{
    const char *text = profile_text(profile, name);
    const size_t length = text ? strlen(text) : 0;

    if (!text || strncmp(spelling, text, length) != 0 || strncmp(spelling + length, " (", 2) != 0 ||
        strchr(spelling, 0)[-1] != ')')
        return false;

    const char *where = spelling + length + 2;
    const size_t size = strlen(where) - 1;
    const char *comma = strstr(where, ", ");
    return is_end_of(profile, where, size, code->home) ||
           is_end_of(profile, where, size, code->module) ||
           (comma && is_end_of(profile, where, (size_t)(comma - where), code->module) &&
            is_end_of(profile, comma + 2, size - (size_t)(comma + 2 - where), code->home));
}

static void merge_name(struct profile *profile, uint32_t name)
{
    table_intern(&profile->tables->merged, &name, sizeof name);
}

/* The Nth function, if it has a name and needs more than that; or null.  */
static const struct function_id *namesake_at(const struct profile *profile, uint32_t n)
{
    const struct function_id *id = table_key(&profile->tables->functions, n);

    return id->name != NO_INDEX && LOOK_UP(&profile->tables->labels, *id, NO_INDEX) != NO_INDEX
               ? id
               : NULL;
}

void profiles_align_labels(struct profile *one, struct profile *other)
{
    struct profile *const sides[] = {one, other};
    struct table labels = {0}; /* Each a name and what tells it apart, with a bit for each side.  */

    for (unsigned side = 0; side < COUNT_OF(sides); side++) {
        struct profile *profile = sides[side];

        make_labels(profile);
        for (uint32_t i = 0; i < table_count(&profile->tables->functions); i++) {
            const struct function_id *id = namesake_at(profile, i);
            byte_array label = {0};

            if (!id)
                continue;
            put_string(&label, profile_text(profile, id->name));
            put_string(&label,
                       profile_text(profile, LOOK_UP(&profile->tables->labels, *id, NO_INDEX)));
            *(unsigned *)table_get(&labels, label.items, label.count, sizeof side) |= 1u << side;
            array_free(&label);
        }
    }
    for (uint32_t i = 0; i < table_count(&labels); i++)
        for (size_t side = 0; *(unsigned *)table_value(&labels, i) != 3 && side < COUNT_OF(sides);
             side++)
            merge_name(sides[side], profile_string(sides[side], table_key(&labels, i)));
    table_free(&labels);
}

const struct table *profile_merge_namesakes(struct profile *profile)
{
    make_labels(profile);
    for (uint32_t i = 0; i < table_count(&profile->tables->functions); i++)
        if (namesake_at(profile, i))
            merge_name(profile, namesake_at(profile, i)->name);
    return &profile->tables->merged;
}

const struct code *profile_outermost(const struct profile *profile, const struct code *code)
{
    while (code->frame && code->caller != NO_INDEX)
        code = profile_code_at(profile, code->caller);
    return code;
}

static bool is_of_system(const struct profile *profile, const struct code *code)
{
    static const char *const headers[] = {"/usr/include/", "/usr/local/include/", "/include/c++/",
                                          "/lib/gcc/"};
    const char *file = profile_text(profile, code->file);
    const char *module = profile_text(profile, code->module);

    for (size_t i = 0; file && i < COUNT_OF(headers); i++)
        if (strstr(file, headers[i]))
            return true;
    return code->copy == NO_INDEX && module &&
           (module[0] == '[' || strncmp(module, "/usr/lib", strlen("/usr/lib")) == 0 ||
            strncmp(module, "/lib", strlen("/lib")) == 0);
}

uint32_t profile_user_code(const struct profile *profile, uint32_t code)
{
    uint32_t without_line = NO_INDEX;

    for (uint32_t number = code; number != NO_INDEX;
         number = profile_code_at(profile, number)->caller) {
        const struct code *each = profile_code_at(profile, number);

        if (is_of_system(profile, each))
            continue;
        if (each->file != NO_INDEX)
            return number;
        without_line = without_line == NO_INDEX ? number : without_line;
    }
    return without_line == NO_INDEX ? code : without_line;
}
