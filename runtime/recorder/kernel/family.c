#include "runtime/recorder/kernel/family.h"

#include "runtime/recorder/kernel/proc.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

/* Adds the numbers in the file at PATH, which this frees.  Returns 0 or an errno.  */
static int add_listed(index_array *pids, char *path)
{
    FILE *file = fopen(path, "re");
    const int error = file ? 0 : errno;

    /* A process of another pid namespace is listed as 0.  */
    for (uint32_t pid; file && fscanf(file, "%u", &pid) == 1;)
        if (pid)
            array_push(pids, pid);
    if (file)
        fclose(file);
    free(path);
    return error;
}

void add_children(index_array *pids, pid_t parent)
{
    index_array threads = proc_list(parent, "task");

    ARRAY_EACH (tid, &threads)
        add_listed(pids, memory_format("/proc/%d/task/%u/children", (int)parent, *tid));
    array_free(&threads);
}

static int add_folder_members(index_array *pids, const char *folder)
{
    const int error = add_listed(pids, memory_format("%s/cgroup.procs", folder));
    DIR *listing = error ? NULL : opendir(folder);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *inner = memory_format("%s/%s", folder, entry->d_name);

        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
            strcmp(entry->d_name, "..") != 0)
            add_folder_members(pids, inner);
        free(inner);
    }
    if (listing)
        closedir(listing);
    return error;
}

bool add_group_members(index_array *pids, const char *group, struct failure *failure)
{
    char *mounted = memory_format("/sys/fs/cgroup/%s", group);
    int error = add_folder_members(pids, group);

    if (error == ENOENT)
        error = add_folder_members(pids, mounted);
    free(mounted);
    if (error == ENOENT)
        return FAIL(failure, "there is no control group %s; /proc/PID/cgroup names a process's",
                    group);
    return !error || FAIL(failure, "cannot read the control group %s: %s", group, strerror(error));
}
