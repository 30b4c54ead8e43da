#include "runtime/recorder/count/latency.h"

#include "runtime/recorder/process/journal.h"
#include "runtime/recorder/process/registry.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The sums of one tag that come after its buckets.  */
enum {
    SUM_ENTRIES = OCTAVES * OCTAVE_BUCKETS,
    SUM_WALL,
    SUM_CPU,
    SUM_TOTAL_WALL,
};

enum {
    NOTABLE_TIME = 1000000
};

struct tag_sums {
    uint64_t entries;
    uint64_t cpu;
};

/* A thread's timing, on its way to the recording.  */
struct reading {
    struct latency *latency;
    struct slab_entry owner;
    struct timing *timing; /* A copy.  */
    struct table *written;
    bool closes;
};

/* How long the clock takes to read, which is about what a timer adds to each entry.  */
static uint64_t ticks_of_reading(void)
{
    const unsigned rounds = 8, readings = 64;
    uint64_t least = UINT64_MAX;

    for (unsigned round = 0; round < rounds; round++) {
        const uint64_t start = machine_ticks();
        uint64_t taken = 0;

        for (unsigned i = 0; i < readings; i++)
            taken = machine_ticks() - start;
        least = taken < least ? taken : least;
    }
    return least / readings;
}

void latency_start(struct latency *latency)
{
    struct control *control = latency->session->control;

    if (!latency->level)
        return;

    /* The clocks are compared to within some tens of nanoseconds.  */
    const struct moment before = moment_now();
    usleep(2000);
    const struct moment after = moment_now();

    control->tick_scale = (uint64_t)((double)(after.time - before.time) /
                                     (double)(after.ticks - before.ticks) * 0x1p32);
    snprintf(control->timed_level, sizeof control->timed_level, "%s", latency->level);
    latency->copy = MEMORY_NEW(struct timing, 1);
    latency->clock_cost = time_of_ticks(ticks_of_reading(), control->tick_scale);
}

uint32_t latency_number(struct latency *latency, const char *name)
{
    if (table_find_string(&latency->omitted, name) != NO_INDEX)
        return 0;

    const uint32_t number = table_intern_string(&latency->names, name) + 1;
    if (number < FIELD_VALUES)
        return number;
    output_notice(latency->processes->output, 0, "only the first %d tags of level '%s' are timed",
                  FIELD_VALUES - 1, latency->level);
    return 0;
}

void switch_run_time_timing(struct latency *latency, struct target *target, bool on)
{
    if (latency->level && !target->process->program->uses_slab_base)
        target_time_run_time_tags(target, on);
}

static struct timed_tag *tag_in(struct timing *timing, uint32_t cell)
{
    return &timing->cells[cell <= timing->cells_used ? cell : 0].tag;
}

/* False if the thread has timed nothing.  The program can write to its slab, so nothing in it is
 * taken on trust.  */
static bool copy_timing(struct latency *latency, uint32_t slab)
{
    struct timing *copy = latency->copy;
    const int file = latency->session->descriptor;
    const off_t start = (off_t)(slab_offset(slab) + offsetof(struct slab, timing));
    const size_t head = offsetof(struct timing, open);

    if (!copy || pread(file, copy, head, start) != (ssize_t)head || !copy->is_current ||
        copy->cells_used >= TIMING_CELLS || copy->depth >= TIMING_DEPTH)
        return false;
    return pread(file, (char *)copy + head,
                 offsetof(struct timing, cells) - head +
                     (copy->cells_used + 1) * sizeof *copy->cells,
                 start + (off_t)head) > 0;
}

/* The thread's CPU time, or 0 if it is gone.  */
static uint64_t cpu_time_of(const struct slab_entry *owner)
{
    struct scheduled_times times = {0};

    thread_scheduled_times(owner->tid, &times);
    return times.running;
}

/* Charges the innermost tag, in the copy, as the thread will at its next step.  */
static void charge_up_to_now(const struct reading *reading)
{
    struct timing *timing = reading->timing;
    struct timed_tag *tag = tag_in(timing, timing->open[timing->depth].cell);
    const uint64_t ended =
        thread_of(reading->latency->processes, reading->owner.pid, reading->owner.tid)->ended;
    const uint64_t cpu = ended ? 0 : cpu_time_of(&reading->owner);
    const struct moment moment = moment_now();
    const uint64_t now =
        time_of_ticks(moment.ticks, reading->latency->session->control->tick_scale) -
        (ended ? moment.time - ended : 0);

    if (now <= timing->last)
        return;

    const uint64_t elapsed = now - timing->last;
    const uint64_t ran = cpu > timing->checked_cpu ? cpu - timing->checked_cpu : 0;
    if (!cpu && timing->open[timing->depth].cell)
        output_notice(
            reading->latency->processes->output, 0,
            "a thread was killed within a timed entry, whose last stretch counts as waiting");
    tag->wall += elapsed;
    tag->blocked += ran < elapsed ? elapsed - ran : 0;
    timing->last = now;
}

/* What a sum that is now VALUE has gained since it was last recorded.  */
static uint64_t gain(const struct reading *reading, uint32_t id, uint32_t sum, uint64_t value)
{
    const uint32_t key[] = {id, sum};
    uint64_t *written = value ? TABLE_GET(reading->written, key, uint64_t) : &value;
    const uint64_t gained = value > *written ? value - *written : 0;

    if (!reading->latency->processes->output->is_previewing)
        *written += gained;
    return gained;
}

/* A bucket stands for its middle, and the longest entry for itself.  */
static void add_durations(const struct reading *reading, uint32_t id, const struct timed_tag *tag,
                          number_array *durations)
{
    for (uint32_t bucket = 0; bucket < OCTAVES * OCTAVE_BUCKETS; bucket++) {
        const uint32_t cell = tag->octaves[bucket / OCTAVE_BUCKETS];
        if (!cell || cell > reading->timing->cells_used)
            continue;

        uint64_t count = gain(reading, id, bucket,
                              reading->timing->cells[cell].buckets[bucket % OCTAVE_BUCKETS]);
        const uint64_t middle = (bucket_start(bucket) + bucket_start(bucket + 1)) / 2;
        if (count && bucket == bucket_of(tag->longest)) {
            array_push(durations, tag->longest);
            array_push(durations, 1);
            count--;
        }
        if (count) {
            array_push(durations, middle < tag->longest ? middle : tag->longest);
            array_push(durations, count);
        }
    }
}

/* Returns the time since the outermost of them began.  */
static uint64_t add_open_entries(const struct reading *reading, uint32_t id,
                                 number_array *durations)
{
    const struct timing *timing = reading->timing;
    uint64_t longest = 0;

    for (uint32_t i = timing->depth + 1; i--;) {
        const struct timed_entry *entry = &timing->open[i];
        if (entry->id != id || !entry->start || entry->start > timing->last)
            continue;
        longest = timing->last - entry->start;
        if (reading->closes && entry->first_start && entry->first_start <= timing->last) {
            array_push(durations, timing->last - entry->first_start);
            array_push(durations, 1);
        }
    }
    return longest;
}

static const char *name_of(const struct reading *reading, uint32_t id)
{
    const struct latency *latency = reading->latency;
    const struct registry *registry =
        program_of(reading->latency->processes, reading->owner.program)->registry;

    if (id > FIRST_STATIC_ID)
        return id - FIRST_STATIC_ID <= table_count(&latency->names)
                   ? table_key(&latency->names, id - FIRST_STATIC_ID - 1)
                   : NULL;
    for (uint32_t level = 0; level < REGISTER_LEVELS; level++) {
        const struct tag_record tag = registry_tag(registry, level << FIELD_BITS | id);
        if (tag.level && strcmp(tag.level, latency->level) == 0)
            return tag.name;
    }
    return NULL;
}

static void write_tag(const struct reading *reading, uint32_t id)
{
    struct latency *latency = reading->latency;
    const struct timed_tag *tag = tag_in(reading->timing, reading->timing->cell_of[id]);
    const char *name = name_of(reading, id);
    number_array durations = {0};

    if (!name || table_find_string(&latency->omitted, name) != NO_INDEX)
        return;
    add_durations(reading, id, tag, &durations);

    struct latency_record record = {
        .entries = gain(reading, id, SUM_ENTRIES, tag->entries),
        .wall = gain(reading, id, SUM_WALL, tag->wall),
        .cpu = gain(reading, id, SUM_CPU, tag->wall > tag->blocked ? tag->wall - tag->blocked : 0),
        .total_wall =
            gain(reading, id, SUM_TOTAL_WALL,
                 tag->total_wall + (tag->open ? add_open_entries(reading, id, &durations) : 0)),
    };
    record.durations = (struct record_numbers){durations.items, durations.count};
    if (record.entries || record.total_wall || durations.count) {
        record.thread = thread_number(latency->processes, reading->owner.pid, reading->owner.tid);
        record.tag = output_tag(latency->processes->output, latency->level, name);
        output_write(latency->processes->output,
                     (struct record){RECORD_LATENCY, .latency = record});
        latency->has_entries = true;
        if (!latency->processes->output->is_previewing) {
            struct tag_sums *sums = table_get(&latency->sums, name, strlen(name) + 1, sizeof *sums);

            *sums = (struct tag_sums){sums->entries + record.entries, sums->cpu + record.cpu};
        }
    }
    array_free(&durations);
}

static void write_timing(struct latency *latency, uint32_t slab, bool closes)
{
    struct output *output = latency->processes->output;
    const struct reading reading = {latency, latency->session->control->slabs[slab], latency->copy,
                                    TABLE_GET(&latency->written, slab, struct table), closes};
    struct program *program = program_of(latency->processes, reading.owner.program);
    const struct registry *held = program->registry;

    if (process_of(latency->processes, reading.owner.pid)->is_left_out)
        return;
    /* Its process may have ended, and let go of the names.  */
    if (!held)
        program->registry = session_map_registry(latency->session, reading.owner.program);
    charge_up_to_now(&reading);
    for (uint32_t id = 1; id < TIMED_IDS; id++)
        if (reading.timing->cell_of[id])
            write_tag(&reading, id);
    if (!held && program->registry)
        munmap((void *)program->registry, REGISTRY_SIZE);
    program->registry = held;

    if (reading.timing->abandoned)
        output_notice(
            output, 0,
            "some timed entries were left by an exception or a long jump to a file without "
            "tags, or by a switch of stacks: they are counted, and their time is left out");
    if (reading.timing->unmeasured)
        output_notice(
            output, 0,
            "p50, p99 and max leave out the entries to pragmas' regions in which a coroutine was "
            "suspended; a run-time tag, such as a tagprof::scope, is timed across that");
    if (reading.timing->missed)
        output_notice(
            output, NOTICE_INEXACT,
            "some entries were not timed: a thread had more than %d open, or too many tags",
            TIMING_DEPTH - 1);
}

void latency_collect(struct latency *latency, uint32_t slab)
{
    if (copy_timing(latency, slab))
        write_timing(latency, slab, false);
}

void latency_close(struct latency *latency, uint32_t slab)
{
    struct slab *shared = copy_timing(latency, slab) ? session_slab(latency->session, slab) : NULL;

    if (!shared)
        return;
    write_timing(latency, slab, true);
    shared->timing.is_current = false;
    table_free(TABLE_GET(&latency->written, slab, struct table));
}

/* Says so if the timers are a quarter or more of some tags' times, and those a part of the whole
   that matters.  */
static void note_short_tags(const struct latency *latency)
{
    const struct tag_sums *busiest = NULL;
    const char *name = NULL;
    uint64_t whole = 0, affected = 0;
    size_t count = 0;

    for (uint32_t i = 0; i < table_count(&latency->sums); i++) {
        const struct tag_sums *sums = table_value(&latency->sums, i);

        whole += sums->cpu;
        if (!sums->entries || sums->cpu > 4 * sums->entries * latency->clock_cost)
            continue;
        count++;
        affected += sums->cpu;
        if (!busiest || sums->cpu > busiest->cpu) {
            busiest = sums;
            name = table_key(&latency->sums, i);
        }
    }
    if (busiest && affected > whole / 20 && affected > NOTABLE_TIME)
        output_notice(
            latency->processes->output, 0,
            "timing adds about %d ns to each entry, which inflates the times of %zu short "
            "tag%s with %.0f%% of the CPU time, chiefly '%.*s' at %d ns an entry; for true "
            "shares, and entries too, record without --latency",
            (int)latency->clock_cost, count, count == 1 ? "" : "s",
            100.0 * (double)affected / (double)whole, (int)(strchrnul(name, PARAMETER_MARK) - name),
            name, (int)(busiest->cpu / busiest->entries));
}

void latency_finish(struct latency *latency)
{
    struct output *output = latency->processes->output;

    if (!latency->level)
        return;
    for (uint32_t slab = 0; slab < session_slab_count(latency->session); slab++)
        if (session_slab_state(latency->session, slab) == SLAB_THREAD)
            latency_close(latency, slab);
    note_short_tags(latency);
    if (latency->session->control && latency->session->control->untimed)
        output_notice(output, NOTICE_INEXACT,
                      "some entries were not timed: a signal handler made them while "
                      "another was being timed, or their thread had no counters of its own");
    if (!latency->has_entries && !table_count(&latency->omitted))
        output_notice(output, 0,
                      "no tag of level '%s' was entered, so --latency timed nothing; check "
                      "the level's name, and that its code is built with the plugin and its timers",
                      latency->level);
}

void latency_free(struct latency *latency)
{
    for (uint32_t i = 0; i < table_count(&latency->written); i++)
        table_free(table_value(&latency->written, i));
    table_free(&latency->written);
    table_free(&latency->names);
    table_free(&latency->omitted);
    table_free(&latency->sums);
    free(latency->copy);
}
