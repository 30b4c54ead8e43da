#include "lib/model/calibrate/calibration.h"

#include <hwloc.h>
#include <sched.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void read_caches(hwloc_topology_t topology, tagprof_machine *machine)
{
    const hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(topology, (unsigned)sched_getcpu());

    for (hwloc_obj_t object = unit; object; object = object->parent) {
        const char *name = hwloc_obj_get_info_by_name(object, "CPUModel");

        if (name)
            snprintf(machine->cpu, sizeof machine->cpu, "%s", name);
        if (!hwloc_obj_type_is_dcache(object->type) || object->attr->cache.depth - 1 >= CACHE_COUNT)
            continue;

        struct machine_level *level = &machine->levels[object->attr->cache.depth - 1];
        level->reported_capacity = (double)object->attr->cache.size;
        level->reported_line = object->attr->cache.linesize;
    }
}

static bool read_setting(const char *name, char *line, int size)
{
    char path[128];

    snprintf(path, sizeof path, "/sys/kernel/mm/transparent_hugepage/%s", name);

    FILE *in = fopen(path, "re");
    const bool is_read = in && fgets(line, size, in);
    if (in)
        fclose(in);
    return is_read;
}

static double usual_page(void)
{
    char line[128];

    return read_setting("enabled", line, sizeof line) && strstr(line, "[always]") &&
                   read_setting("hpage_pmd_size", line, sizeof line)
               ? strtod(line, NULL)
               : (double)sysconf(_SC_PAGESIZE);
}

void describe_machine(tagprof_machine *machine)
{
    const time_t now = time(NULL);
    hwloc_topology_t topology;

    if (hwloc_topology_init(&topology) == 0) {
        if (hwloc_topology_load(topology) == 0)
            read_caches(topology, machine);
        hwloc_topology_destroy(topology);
    }
    machine->levels[TAGPROF_TLB].reported_line = (double)sysconf(_SC_PAGESIZE);
    machine->page = usual_page();
    gethostname(machine->host, sizeof machine->host - 1);
    strftime(machine->date, sizeof machine->date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
}
