/* This runs in users' programs, which should not have to link a JSON library or hwloc for the sake
   of one number.  So the calibration is scanned, and hwloc is loaded if it is there.  */
#include "runtime/split/cache.h"

#include <dlfcn.h>
#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    SMALLEST = 64 << 10,
    USUAL = 512 << 10,
    LARGEST = 1 << 30,
};

/* Where `tagprof calibrate` writes it.  */
static FILE *open_machine_file(void)
{
    static const char *const places[][2] = {{"TAGPROF_MACHINE", ""},
                                            {"XDG_DATA_HOME", "/tagprof/machine.json"},
                                            {"HOME", "/.local/share/tagprof/machine.json"}};
    char path[PATH_MAX];

    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *start = secure_getenv(places[i][0]);
        if (start && *start) {
            snprintf(path, sizeof path, "%s%s", start, places[i][1]);
            return fopen(path, "re");
        }
    }
    return NULL;
}

/* The "capacity" in the object that is named "L2".  */
static size_t from_calibration(void)
{
    static const char key[] = "\"capacity\"";
    FILE *file = open_machine_file();
    char *object = NULL;
    size_t room = 0;
    size_t size = 0;

    while (file && !size && getdelim(&object, &room, '{', file) > 0) {
        const char *capacity = strstr(object, "\"L2\"") ? strstr(object, key) : NULL;
        if (capacity) {
            capacity += strlen(key);
            size = strtoull(capacity + strspn(capacity, ": \t\r\n"), NULL, 10);
        }
    }
    free(object);
    if (file)
        fclose(file);
    return size;
}

#define HWLOC(name) ((__typeof__(name) *)dlsym(library, #name))

static size_t from_hwloc(void)
{
    _Static_assert(HWLOC_API_VERSION >> 16 == 2, "the library's name is that of hwloc 2");
    /* A static program has no loader, and would get a second C library with it.  */
    void *library = getauxval(AT_BASE) ? dlopen("libhwloc.so.15", RTLD_LAZY) : NULL;
    hwloc_topology_t topology;
    size_t size = 0;

    if (!library)
        return 0;
    if (HWLOC(hwloc_topology_init)(&topology) == 0) {
        HWLOC(hwloc_topology_set_flags)(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
        HWLOC(hwloc_topology_set_all_types_filter)(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
        HWLOC(hwloc_topology_set_type_filter)
        (topology, HWLOC_OBJ_L2CACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
        if (HWLOC(hwloc_topology_load)(topology) == 0) {
            const int depth = HWLOC(hwloc_get_type_depth)(topology, HWLOC_OBJ_L2CACHE);
            const struct hwloc_obj *cache = HWLOC(hwloc_get_obj_by_depth)(topology, depth, 0);
            size = cache ? cache->attr->cache.size : 0;
        }
        HWLOC(hwloc_topology_destroy)(topology);
    }
    return size;
}

static size_t from_libc(void)
{
    return sysconf(_SC_LEVEL2_CACHE_SIZE);
}

size_t find_cache_size(const char **source)
{
    static const struct {
        const char *name;
        size_t (*find)(void);
    } sources[] = {
        {"the calibration", from_calibration}, {"hwloc", from_hwloc}, {"the C library", from_libc}};

    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        const size_t size = sources[i].find();
        *source = sources[i].name;
        if (size >= SMALLEST && size <= LARGEST)
            return size;
    }
    *source = "default";
    return USUAL;
}
