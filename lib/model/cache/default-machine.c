#include "lib/model/cache/default-machine.h"

#include <stdlib.h>
#include <unistd.h>

tagprof_machine *machine_choose(const char *path, struct failure *failure)
{
    struct tagprof_model_error error = {.message = "out of memory"};
    char *usual = machine_default_path();
    const bool is_absent = !path && (!usual || access(usual, F_OK) != 0);
    tagprof_machine *machine =
        is_absent ? tagprof_machine_typical() : tagprof_machine_load(path, &error);

    if (!machine)
        failure_set(failure, "%s", error.message);
    free(usual);
    return machine;
}

const char *machine_doubt(const tagprof_machine *machine)
{
    if (machine->is_typical)
        return "there is no machine file yet, so the costs are a typical machine's; "
               "'tagprof calibrate' measures this one's";
    return machine->is_noisy ? "the machine was noisy while it was calibrated; run 'tagprof "
                               "calibrate' again when it is idle"
                             : NULL;
}
