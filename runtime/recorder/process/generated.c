#include "runtime/recorder/process/generated.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void regions_add(region_array *regions, struct code_region added)
{
    const struct code_region *floor = array_floor(regions, added.start);
    size_t first = floor ? (size_t)(floor - regions->items) + (floor->end <= added.start) : 0;
    size_t end = first;
    struct code_region parts[3];
    size_t count = 0;

    if (added.start >= added.end)
        return;
    while (end < regions->count && regions->items[end].start < added.end)
        end++;
    if (first < end && regions->items[first].start < added.start)
        parts[count++] = (struct code_region){regions->items[first].start, added.start,
                                              regions->items[first].tag};
    if (added.tag)
        parts[count++] = added;
    if (first < end && regions->items[end - 1].end > added.end)
        parts[count++] = (struct code_region){added.end, regions->items[end - 1].end,
                                              regions->items[end - 1].tag};

    array_reserve(regions, count);
    memmove(regions->items + first + count, regions->items + end,
            (regions->count - end) * sizeof added);
    memcpy(regions->items + first, parts, count * sizeof added);
    regions->count += count - (end - first);
}

uint32_t regions_find(const region_array *regions, uint64_t address)
{
    const struct code_region *region = array_floor(regions, address);

    return region && address < region->end ? region->tag : 0;
}

struct sampled_module {
    uint32_t number;
    struct table addresses;
};

/* Anyone may write in that folder, and an earlier process may have had the same number.  */
static FILE *open_map(const struct module_cache *cache, pid_t pid, uid_t owner, const char *root)
{
    char *path = memory_format("%s/tmp/perf-%d.map", root, (int)pid);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;

    free(path);
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        (status.st_uid == geteuid() || status.st_uid == owner) &&
        status.st_mtime >= cache->not_before)
        return fdopen(descriptor, "r");
    if (descriptor >= 0)
        close(descriptor);
    return NULL;
}

uint32_t sampled_code_add(struct sampled_code *code, const struct module_cache *cache, pid_t pid,
                          const char *path, uint64_t address)
{
    if (!table_count(&code->modules)) {
        char *root = memory_format("/proc/%d/root", (int)pid);

        code->owner = (uid_t)proc_status_number(pid, "Uid");
        /* Held from now on, since the program may remove it.  */
        code->perf_map = open_map(cache, pid, code->owner, root);
        free(root);
    }

    struct sampled_module *module = table_get(&code->modules, path, strlen(path), sizeof *module);
    if (!module->number)
        module->number =
            output_write(cache->output, (struct record){RECORD_MODULE, .module = {path}});
    table_intern(&module->addresses, &address, sizeof address);
    return module->number;
}

/* Each line is START SIZE NAME, with the numbers in hexadecimal.  Tags are NAMES' numbers plus one.
   Returns whether any two lines overlap.  */
static bool read_map(FILE *file, region_array *regions, struct table *names)
{
    bool overlaps = false;
    char *line = NULL;
    size_t room = 0;

    for (rewind(file); getline(&line, &room, file) > 0;) {
        char *rest;
        struct code_region region = {strtoull(line, &rest, 16), 0, 0};

        region.end = region.start + strtoull(rest, &rest, 16);
        rest += strspn(rest, " \t");
        rest[strcspn(rest, "\r\n")] = '\0';
        if (!*rest || region.end <= region.start)
            continue;
        region.tag = table_intern_string(names, rest) + 1;

        const struct code_region *last = array_floor(regions, region.end - 1);
        overlaps |= last && last->end > region.start && last->tag != region.tag;
        regions_add(regions, region);
    }
    free(line);
    return overlaps;
}

static void write_symbols(const struct sampled_module *module, const region_array *regions,
                          const struct table *names, struct output *output)
{
    for (uint32_t i = 0; table_count(names) && i < table_count(&module->addresses); i++) {
        const uint64_t address = *(const uint64_t *)table_key(&module->addresses, i);
        const uint32_t name = regions_find(regions, address);

        if (name)
            output_write(output, (struct record){RECORD_SYMBOL,
                                                 .symbol = {module->number, address,
                                                            table_key(names, name - 1), NULL, 0}});
    }
}

void sampled_code_write_symbols(struct sampled_code *code, const struct module_cache *cache,
                                pid_t pid)
{
    region_array regions = {0};
    struct table names = {0};

    if (!code->perf_map && table_count(&code->modules))
        code->perf_map = open_map(cache, pid, code->owner, "");
    if (!code->perf_map)
        return;
    if (read_map(code->perf_map, &regions, &names))
        output_notice(
            cache->output, 0,
            "perf-%d.map gives some addresses several names, and has no times, so the last "
            "gets all their samples; tagprof_map_code tells them apart",
            (int)pid);
    for (uint32_t i = 0; i < table_count(&code->modules); i++)
        write_symbols(table_value(&code->modules, i), &regions, &names, cache->output);
    array_free(&regions);
    table_free(&names);
}

void sampled_code_forget(struct sampled_code *code)
{
    for (uint32_t i = 0; i < table_count(&code->modules); i++) {
        struct sampled_module *module = table_value(&code->modules, i);

        module->number = 0;
        table_free(&module->addresses);
    }
}

void sampled_code_finish(struct sampled_code *code, const struct module_cache *cache, pid_t pid)
{
    sampled_code_write_symbols(code, cache, pid);
    sampled_code_forget(code);
    table_free(&code->modules);
    if (code->perf_map)
        fclose(code->perf_map);
    code->perf_map = NULL;
}
