#include "tools/modelling.h"

#include <string.h>

int format_argument(const struct syntax *syntax, const char *const *formats)
{
    struct failure known = {""};

    for (int i = 0; formats[i]; i++) {
        if (strcmp(formats[i], optarg) == 0)
            return i;
        failure_set(&known, "%s%s %s", known.message, i ? "," : "", formats[i]);
    }
    usage_error(syntax->command, "unknown format '%s'; there are:%s", optarg, known.message);
}

tagprof_machine *open_machine(const char *path)
{
    struct failure failure;
    tagprof_machine *machine = machine_choose(path, &failure);

    if (!machine)
        complain("%s", failure.message);
    return machine;
}

bool write_svg_file(const plot_array *plots, const char *path)
{
    FILE *out = fopen(path, "we");

    if (!out) {
        complain("cannot create %s: %m", path);
        return false;
    }
    plots_write_svg(plots, out);

    const bool is_written = finish_output(out, path);
    fclose(out);
    return is_written;
}
