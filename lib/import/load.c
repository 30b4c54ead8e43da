/* A folder is one run: its files of one format, and those of TAU's MULTI__ folders in it.  */
#include "lib/import/load.h"

#include "lib/import/common/importers.h"
#include "lib/import/recording/load.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct member {
    char *path;
    uint32_t importer;
    bool is_empty;
};

typedef ARRAY(struct member) member_array;

static uint32_t importer_at(const char *path)
{
    struct contents head;
    struct failure ignored;
    const uint32_t importer = contents_open(&head, path, &ignored) ? importer_for(&head) : NO_INDEX;

    contents_free(&head);
    return importer;
}

static bool list_folder(const char *folder, bool is_outermost, member_array *members,
                        struct failure *failure)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, versionsort);
    bool is_listed = true;

    if (count < 0)
        return FAIL(failure, "%s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = memory_format("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
        struct stat status;
        const bool is_visible = *name != '.' && stat(path, &status) == 0;

        if (is_visible && S_ISDIR(status.st_mode) && is_outermost && after(name, "MULTI__"))
            is_listed &= list_folder(path, false, members, failure);
        if (is_visible && S_ISREG(status.st_mode))
            array_push(members, {path, importer_at(path), !status.st_size});
        else
            free(path);
        free(entries[i]);
    }
    free(entries);
    return is_listed;
}

/* As run.3.data and run.12.data do.  */
static bool differ_in_numbers(const char *left, const char *right)
{
    while (*left && *right) {
        if (isdigit((unsigned char)*left) && isdigit((unsigned char)*right)) {
            left += strspn(left, "0123456789");
            right += strspn(right, "0123456789");
        } else if (*left++ != *right++) {
            return false;
        }
    }
    return *left == *right;
}

static bool have_same_suffix(const char *left, const char *right)
{
    const char *suffix = strrchr(basename(left), '.');

    return suffix && ends_with(right, suffix);
}

/* Whether MEMBER, which no importer recognises, has the name of one of the run's files.  A rank's
   file that is damaged must not just go missing.  */
static bool is_damaged_sibling(const struct member *member, const struct member *leader)
{
    const bool is_recording =
        strcmp(importer_numbered(leader->importer)->name, RECORDING_FORMAT) == 0;

    return differ_in_numbers(basename(member->path), basename(leader->path)) ||
           (have_same_suffix(member->path, leader->path) && (member->is_empty || is_recording));
}

/* The first in the table wins, since a folder of results often has exports beside them.  */
static const struct member *leader_of(const member_array *members)
{
    const struct member *leader = NULL;

    ARRAY_EACH (member, members)
        if (member->importer < (leader ? leader->importer : NO_INDEX))
            leader = member;
    return leader;
}

static bool import_members(struct import *import, const member_array *members,
                           const struct member *leader)
{
    struct profile *profile = import->profile;
    struct failure first;
    size_t failures = 0;

    ARRAY_EACH (member, members) {
        if (member->importer != leader->importer &&
            !(member->importer == NO_INDEX && is_damaged_sibling(member, leader))) {
            if (member->importer != NO_INDEX)
                profile_add_notice(profile, "the folder's files in the format %s are left out",
                                   importer_numbered(member->importer)->name);
            else if (member->is_empty)
                profile_add_notice(profile, "%s is empty, and is left out", member->path);
            continue;
        }
        if (!import_file(import, member->path) && !failures++)
            first = *import->failure;
        import->rank++;
    }
    if (failures == 1)
        *import->failure = first;
    else if (failures)
        failure_set(import->failure, "%s (and %zu more of the folder's files are damaged)",
                    first.message, failures - 1);
    return !failures;
}

static bool import_folder(struct import *import, const char *folder)
{
    member_array members = {0};
    bool is_whole = list_folder(folder, true, &members, import->failure);
    const struct member *leader = leader_of(&members);

    if (is_whole && !leader)
        is_whole = FAIL(import->failure, "%s: the folder has no recordings or profiles", folder);
    is_whole = is_whole && import_members(import, &members, leader);
    ARRAY_EACH (member, &members)
        free(member->path);
    array_free(&members);
    return is_whole;
}

bool profile_load(struct profile *profile, const char *path, struct failure *failure)
{
    struct import import = {.profile = profile, .failure = failure};
    const size_t known = profile->run.inputs.count;
    struct stat status;
    const bool is_whole = stat(path, &status) == 0 && S_ISDIR(status.st_mode)
                              ? import_folder(&import, path)
                              : import_file(&import, path);

    import_finish(&import);
    if (profile->run.inputs.count > known &&
        strcmp(array_last(&profile->run.inputs)->format, RECORDING_FORMAT) != 0) {
        profile_add_metadata(profile, "format", array_last(&profile->run.inputs)->format);
        profile->run.count++;
    }
    return is_whole;
}
