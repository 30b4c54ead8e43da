/* Closing the files of modules that nothing uses any more.  A build or a test suite may run more
   programs than the recorder can have descriptors.  */
#include "runtime/recorder/process/process.h"

#include <sys/resource.h>

/* How many files may be opened between two searches for idle ones.  */
static uint32_t allowance(void)
{
    const rlim_t most = 256;
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    return (uint32_t)(files.rlim_cur / 4 < most ? files.rlim_cur / 4 : most);
}

static void mark_mapped(const mapping_array *mappings)
{
    ARRAY_EACH (mapping, mappings)
        mapping->module->is_used = true;
}

/* A program's slabs are harvested after its processes have ended.  */
static void mark_used(struct processes *processes)
{
    for (uint32_t i = 0; i < table_count(&processes->by_pid); i++) {
        const struct process *process = table_value(&processes->by_pid, i);

        mark_mapped(&process->mappings);
        ARRAY_EACH (loaded, &process->loaded)
            loaded->mapping.module->is_used = true;
    }
    for (uint32_t i = 0; i < table_count(&processes->programs); i++) {
        const struct program *program = table_value(&processes->programs, i);

        ARRAY_EACH (counted, &program->counted)
            counted->module->is_used = true;
        for (uint32_t j = 0; j < table_count(&program->last_mappings); j++)
            mark_mapped(table_value(&program->last_mappings, j));
    }
}

void processes_close_idle_modules(struct processes *processes)
{
    struct module_cache *cache = &processes->modules;

    if (!cache->newly_opened || cache->newly_opened < allowance())
        return;
    cache->newly_opened = 0;
    mark_used(processes);
    for (uint32_t i = 0; i < table_count(&cache->modules); i++) {
        struct module *module = module_at(cache, i);

        if (!module->is_used && module->descriptor >= 0)
            module_close(module, processes->output);
        module->is_used = false;
    }
}
