/* The machine file, which doc/models.md describes.  */
#include "lib/model/cache/machine.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "tagprof-machine"
#define LARGEST_FIGURE 1e15

enum {
    DIGITS = 6
};

char *machine_default_path(void)
{
    const char *named = getenv("TAGPROF_MACHINE");
    const char *data = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    const bool has_data = data && *data;
    char *path;

    if (named && *named)
        return strdup(named);
    if (!has_data && !(home && *home))
        return NULL;
    return asprintf(&path, "%s%s/tagprof/machine.json", has_data ? data : home,
                    has_data ? "" : "/.local/share") < 0
               ? NULL
               : path;
}

static json_t *json_figure(double figure)
{
    return figure == floor(figure) ? json_integer((json_int_t)figure) : json_real(figure);
}

static json_t *costs_object(const double *costs)
{
    json_t *object = json_object();

    for (size_t i = 0; i < COST_COUNT; i++)
        json_object_set_new(object, curve_names[i], json_real(costs[i]));
    return object;
}

static json_t *overlap_object(const struct overlap *overlap)
{
    return json_pack("{s{sf sf} s{sf sf} sf sf sb}", "read", "window", overlap->window[false],
                     "further_word_ns", overlap->further_word[false], "write", "window",
                     overlap->window[true], "further_word_ns", overlap->further_word[true],
                     "distraction_ns", overlap->distraction, "skipping_room",
                     overlap->skipping_room, "hashed", overlap->is_hashed);
}

static json_t *level_object(const tagprof_machine *machine, enum tagprof_level index)
{
    const struct machine_level *level = &machine->levels[index];

    return json_pack("{ss so so so so so}", "name", level_names[index], "capacity",
                     json_figure(level->capacity), "granularity", json_figure(level->line),
                     "miss_ns", costs_object(level->costs), "reported_capacity",
                     json_figure(level->reported_capacity), "reported_granularity",
                     json_figure(level->reported_line));
}

static json_t *points_object(const tagprof_machine *machine)
{
    json_t *object = json_object();

    for (enum curve_kind kind = 0; kind < CURVE_COUNT; kind++) {
        const struct curve *curve = &machine->curves[kind];
        json_t *points = json_array();

        for (size_t i = 0; i < curve->count; i++)
            json_array_append_new(points, json_pack("[off]", json_figure(curve->x[i]), curve->ns[i],
                                                    machine_equation(machine, kind, curve->x[i])));
        json_object_set_new(object, curve_names[kind], points);
    }
    return object;
}

bool machine_write(const tagprof_machine *machine, FILE *out)
{
    json_t *caches = json_array();

    for (enum tagprof_level level = 0; level <= machine_last_cache(machine); level++)
        json_array_append_new(caches, level_object(machine, level));

    json_t *file = json_pack(
        "{ss si so so so so sf sf sf so sf sf so s{sf si sf sf} sf sb so* so* ss so}", "format",
        FORMAT_NAME, "version", MACHINE_VERSION, "caches", caches, "tlb",
        level_object(machine, TAGPROF_TLB), "hit_ns", costs_object(machine->hits), "page",
        json_figure(machine->page), "cycle_ns", machine->cycle, "instruction_ns",
        machine->instruction, "bandwidth_gb_s", machine->bandwidth, "streams",
        json_figure(machine->streams), "followed_ns", machine->followed, "unfollowed_ns",
        machine->unfollowed, "overlap", overlap_object(&machine->overlap), "branch", "penalty_ns",
        machine->penalty, "states", (int)machine->states, "never_ns", machine->branch_rounds[0],
        "always_ns", machine->branch_rounds[1], "noise", machine->noise, "noisy", machine->is_noisy,
        "cpu", json_string(machine->cpu), "host", json_string(machine->host), "date", machine->date,
        "points", points_object(machine));
    const bool is_written =
        file && json_dumpf(file, out, JSON_INDENT(1) | JSON_REAL_PRECISION(DIGITS)) == 0 &&
        putc('\n', out) != EOF;

    json_decref(file);
    return is_written;
}

/* The first member that was missing or out of range.  */
struct reader {
    const char *culprit;
};

static double read_figure(struct reader *reader, const json_t *object, const char *name,
                          double least)
{
    const json_t *member = json_object_get(object, name);
    const double figure = json_number_value(member);

    if (json_is_number(member) && figure >= least && figure <= LARGEST_FIGURE)
        return figure;
    reader->culprit = reader->culprit ? reader->culprit : name;
    return least;
}

static void read_costs(struct reader *reader, const json_t *object, double *costs)
{
    for (size_t i = 0; i < COST_COUNT; i++)
        costs[i] = read_figure(reader, object, curve_names[i], 0);
}

/* A file may leave these out, and then gets a typical machine's.  */
static void read_overlap(struct reader *reader, const json_t *file, tagprof_machine *machine)
{
    static const char *const kinds[] = {"read", "write"};
    const json_t *overlap = json_object_get(file, "overlap");

    machine->overlap = typical_overlap;
    if (!overlap)
        return;
    for (int writes = 0; writes < 2; writes++) {
        const json_t *kind = json_object_get(overlap, kinds[writes]);

        machine->overlap.window[writes] = read_figure(reader, kind, "window", 0);
        machine->overlap.further_word[writes] = read_figure(reader, kind, "further_word_ns", 0);
    }
    machine->overlap.distraction = read_figure(reader, overlap, "distraction_ns", 0);
    machine->overlap.skipping_room = read_figure(reader, overlap, "skipping_room", 1);
    machine->overlap.is_hashed = json_is_true(json_object_get(overlap, "hashed"));
}

static void read_level(struct reader *reader, const json_t *object, struct machine_level *level)
{
    level->line = read_figure(reader, object, "granularity", 1);
    level->capacity = read_figure(reader, object, "capacity", level->line);
    level->reported_capacity = json_number_value(json_object_get(object, "reported_capacity"));
    level->reported_line = json_number_value(json_object_get(object, "reported_granularity"));
    read_costs(reader, json_object_get(object, "miss_ns"), level->costs);
}

static void read_equations(struct reader *reader, const json_t *file, tagprof_machine *machine)
{
    const json_t *caches = json_object_get(file, "caches");
    const json_t *branch = json_object_get(file, "branch");

    if (json_array_size(caches) < 1 || json_array_size(caches) > CACHE_COUNT)
        reader->culprit = "caches";
    for (size_t i = 0; i < json_array_size(caches) && i < CACHE_COUNT; i++)
        read_level(reader, json_array_get(caches, i), &machine->levels[i]);
    read_level(reader, json_object_get(file, "tlb"), &machine->levels[TAGPROF_TLB]);
    read_costs(reader, json_object_get(file, "hit_ns"), machine->hits);
    machine->page = read_figure(reader, file, "page", 1);
    machine->cycle = read_figure(reader, file, "cycle_ns", 0);
    machine->instruction = read_figure(reader, file, "instruction_ns", 0);
    machine->bandwidth = read_figure(reader, file, "bandwidth_gb_s", 0);
    machine->streams = read_figure(reader, file, "streams", 0);
    if (json_object_get(file, "followed_ns"))
        machine->followed = read_figure(reader, file, "followed_ns", 0);
    machine->unfollowed = read_figure(reader, file, "unfollowed_ns", 0);
    read_overlap(reader, file, machine);
    machine->penalty = read_figure(reader, branch, "penalty_ns", 0);
    machine->states = (unsigned)fmin(read_figure(reader, branch, "states", 2), MOST_STATES);
    machine->branch_rounds[0] = read_figure(reader, branch, "never_ns", 0);
    machine->branch_rounds[1] = read_figure(reader, branch, "always_ns", 0);
    machine->noise = json_number_value(json_object_get(file, "noise"));
    machine->is_noisy = json_is_true(json_object_get(file, "noisy"));
}

/* Returns whether the equations still give what they did when the points were measured.  */
static bool read_curve(struct reader *reader, const json_t *points, tagprof_machine *machine,
                       enum curve_kind kind)
{
    struct curve *curve = &machine->curves[kind];
    const double least = kind == CURVE_BRANCH ? 0 : 1;
    bool is_unedited = true;

    for (size_t i = 0; i < json_array_size(points) && !reader->culprit; i++) {
        double x;
        double ns;
        double fit;

        if (i == MOST_POINTS || json_unpack(json_array_get(points, i), "[FFF]", &x, &ns, &fit) ||
            x < least || (i && x <= curve->x[i - 1]) ||
            x > (kind == CURVE_BRANCH ? 1 : LARGEST_FIGURE) || ns < 0 || ns > LARGEST_FIGURE) {
            reader->culprit = "points";
            break;
        }
        curve->x[i] = x;
        curve->ns[curve->count++] = ns;
        is_unedited &= fabs(machine_equation(machine, kind, x) - fit) <= 1e-4 * fit;
    }
    return is_unedited;
}

static void read_text(const json_t *file, const char *name, char *text, size_t size)
{
    const char *value = json_string_value(json_object_get(file, name));

    snprintf(text, size, "%s", value ? value : "");
}

static bool read_machine(const json_t *file, const char *path, tagprof_machine *machine,
                         struct tagprof_model_error *error)
{
    const char *format = json_string_value(json_object_get(file, "format"));
    struct reader reader = {0};
    const double version = read_figure(&reader, file, "version", 1);
    bool is_unedited = true;

    if (!format || strcmp(format, FORMAT_NAME) != 0)
        return model_fail(error, 0, "%s is not a machine file; 'tagprof calibrate' makes one",
                          path);
    if (version > MACHINE_VERSION)
        return model_fail(error, 0,
                          "%s is a machine file of version %.0f; it needs a newer tagprof", path,
                          version);
    read_equations(&reader, file, machine);
    read_text(file, "cpu", machine->cpu, sizeof machine->cpu);
    read_text(file, "host", machine->host, sizeof machine->host);
    read_text(file, "date", machine->date, sizeof machine->date);
    for (enum curve_kind kind = 0; kind < CURVE_COUNT; kind++)
        is_unedited &=
            read_curve(&reader, json_object_get(json_object_get(file, "points"), curve_names[kind]),
                       machine, kind);
    if (reader.culprit)
        return model_fail(error, 0,
                          "%s: \"%s\" is missing or out of range; correct it, or run "
                          "'tagprof calibrate' again",
                          path, reader.culprit);
    if (is_unedited)
        machine_build_ladders(machine);
    return true;
}

static json_t *read_json(const char *path, struct tagprof_model_error *error)
{
    FILE *in = fopen(path, "re");
    json_error_t mistake;
    json_t *file = in ? json_loadf(in, 0, &mistake) : NULL;

    if (!in || ferror(in))
        model_fail(error, 0, "cannot read %s: %m%s", path,
                   errno == ENOENT ? "; 'tagprof calibrate' makes a machine file" : "");
    else if (!file)
        model_fail(error, 0, "%s:%d: this is not a machine file: %s", path, mistake.line,
                   mistake.text);
    if (in)
        fclose(in);
    return file;
}

tagprof_machine *tagprof_machine_load(const char *path, struct tagprof_model_error *error)
{
    char *usual = path ? NULL : machine_default_path();
    const char *place = path ? path : usual;
    json_t *file = place ? read_json(place, error) : NULL;
    tagprof_machine *machine = file ? calloc(1, sizeof *machine) : NULL;

    if (!place)
        model_fail(error, 0, "the machine file has no default place; set HOME or TAGPROF_MACHINE");
    if (file && !machine)
        model_fail(error, 0, "out of memory");
    if (machine && !read_machine(file, place, machine, error)) {
        free(machine);
        machine = NULL;
    }
    json_decref(file);
    free(usual);
    return machine;
}
