/* The second reading of a recording: its samples, counts, timed entries, values, waits and
 * allocations.  */
#include "lib/import/recording/calls.h"
#include "lib/import/recording/entries.h"
#include "lib/import/recording/values.h"
#include "lib/profile/waits.h"

#include <sys/stat.h>

enum {
    DEEPEST_STACK = 4096,       /* It is above what the recorder writes.  */
    PROGRESS_INTERVAL = 1 << 17 /* In records.  */
};

/* Where the thread NUMBER is, which may be 0: with its phase and their metadata, and no code.  */
static struct place thread_place(struct loader *loader, uint64_t number)
{
    const struct loaded_thread *thread = NUMBERED(&loader->threads, number);
    struct place place = place_of(NO_INDEX, NO_INDEX, EXTENT_STACK);

    if (thread) {
        const struct loaded_phase *phase = &thread->process->phases.items[thread->process->phase];

        place.thread = thread->number;
        place.phase = phase->name;
        place.tags = profile_join_tags(loader->profile, thread->tags, phase->tags);
    }
    return place;
}

struct place loader_place_in(struct loader *loader, struct place place, uint32_t code,
                             uint32_t tags)
{
    place.code = code;
    if (place.tags == NO_INDEX && !table_count(&loader->notes.links)) {
        place.tags = tags;
        return place;
    }

    const uint32_t both[] = {tags, place.tags};
    uint32_t *joined = TABLE_GET(&loader->joined_tags, both, uint32_t);
    /* It is stored plus two, so that zero is neither a set nor NO_INDEX.  */
    if (!*joined)
        *joined = 2 + notes_resolve(&loader->notes, loader->profile,
                                    profile_join_tags(loader->profile, tags, place.tags));
    place.tags = *joined - 2;
    return place;
}

struct place loader_place_under(struct loader *loader, struct place place, uint32_t code,
                                struct own_tags own)
{
    /* A sheet has the tags that yield, unless they were given up for adopted ones.  */
    if (own.firm != own.all && !loader->follows_tags)
        place.tags = profile_join_tags(loader->profile, place.tags, own.all);
    return loader_place_in(loader, place, code, own.firm);
}

/* The place of the thread NUMBER, but with the thread that has its counts.  */
static struct place counted_place(struct loader *loader, uint64_t number)
{
    struct place place = thread_place(loader, number);

    if (place.thread != NO_INDEX)
        place.thread = loader->threads.items[number - 1].counted;
    return place;
}

/* Gives PLACE the tags of the recording's TAG_SET, which may be 0.  */
static bool add_tag_set(struct loader *loader, struct place *place, uint64_t tag_set)
{
    const uint32_t *tags = NUMBERED(&loader->tag_sets, tag_set);

    if (tags)
        place->tags = profile_join_tags(loader->profile, *tags, place->tags);
    return tags || !tag_set;
}

static bool load_phase(struct loader *loader, const struct record *record)
{
    struct loaded_process *process = loader_process(loader, record->phase.pid);

    process->phase += process->phase + 1 < process->phases.count;
    array_push(&loader->profile->run.phase_ends,
               {record->phase.time ? loader->start + record->phase.time : loader->time,
                profile_string(loader->profile, record->phase.name)});
    return true;
}

static bool load_frame(struct loader *loader, const struct record *record)
{
    const struct frame_record *frame = &record->frame;
    const struct loaded_module *loaded = NUMBERED(&loader->modules, frame->module);

    if (frame->caller > loader->codes.count || (frame->module && !loaded))
        return loader_malformed(loader);

    const uint32_t depth = frame->caller ? loader->depths.items[frame->caller - 1] : 0;
    if (depth == DEEPEST_STACK)
        return FAIL(loader->failure, "the recording is damaged: a stack has more than %d frames",
                    DEEPEST_STACK);
    array_push(&loader->depths, depth + 1);
    array_push(&loader->codes,
               module_code(loaded ? loaded->module : NULL, loader->profile, frame->address,
                           frame->caller ? loader->codes.items[frame->caller - 1] : NO_INDEX));
    return true;
}

static bool load_sample(struct loader *loader, const struct record *record)
{
    struct profile *profile = loader->profile;
    const struct sample_record *sample = &record->sample;
    const struct loaded_event *event = NUMBERED(&loader->events, sample->event);
    const uint32_t *code = NUMBERED(&loader->codes, sample->frame);
    const uint32_t *tags = NUMBERED(&loader->tag_sets, sample->tag_set);

    if (!event || !code || sample->thread > loader->threads.count || (sample->tag_set && !tags))
        return loader_malformed(loader);

    struct place place = loader_place_in(loader, thread_place(loader, sample->thread), *code,
                                         tags ? *tags : NO_INDEX);
    place.cpu = (uint32_t)sample->cpu - 1;
    loader->time += (uint64_t)sample->elapsed;
    if (!profile_add_moment(
            profile, place,
            (struct moment){loader->time, event->period, sample->address, .metric = event->metric,
                            sample->access < ACCESS_KIND_COUNT ? sample->access : ACCESS_NONE}) ||
        profile->loading.has_sums)
        return true;
    if (sample->flags & SAMPLE_UNATTRIBUTED)
        profile->metrics.items[event->metric].event.unattributed++;
    if (event->metric == profile_metric_in(profile, ROLE_SAMPLES)) {
        loader->samples++;
        loader->cut_stacks += (sample->flags & SAMPLE_CUT) != 0;
    }
    return true;
}

static bool load_instructions(struct loader *loader, const struct record *record)
{
    return counters_add_instructions(loader, &record->instructions) || loader_malformed(loader);
}

static bool load_counters(struct loader *loader, const struct record *record)
{
    struct place place = counted_place(loader, record->counters.thread);

    return (add_tag_set(loader, &place, record->counters.tag_set) &&
            counters_add(loader, &record->counters, place)) ||
           loader_malformed(loader);
}

static bool load_entries(struct loader *loader, const struct record *record)
{
    const struct profile_tag *tag = NUMBERED(&loader->tags, record->entries.tag);
    struct place place = counted_place(loader, record->entries.thread);

    if (!tag || !add_tag_set(loader, &place, record->entries.tag_set))
        return loader_malformed(loader);
    entries_add(loader, place, profile_tag_set(loader->profile, tag, 1), tag->level,
                record->entries.count);
    return true;
}

static bool load_uncounted(struct loader *loader, const struct record *record)
{
    const struct profile_tag *tag = NUMBERED(&loader->tags, record->uncounted.tag);

    if (tag)
        entries_add_uncounted(loader, *tag);
    return tag || loader_malformed(loader);
}

static bool load_values(struct loader *loader, const struct record *record)
{
    struct place place = thread_place(loader, record->values.thread);
    struct place counted = counted_place(loader, record->values.thread);

    if (!add_tag_set(loader, &place, record->values.tag_set) ||
        !values_add(loader, &record->values, place))
        return loader_malformed(loader);
    counted.tags = place.tags;
    calls_add_targets(loader, &record->values, counted);
    return true;
}

static bool load_latency(struct loader *loader, const struct record *record)
{
    struct profile *profile = loader->profile;
    const struct latency_record *latency = &record->latency;
    const struct profile_tag *tag = NUMBERED(&loader->tags, latency->tag);
    struct place place = thread_place(loader, latency->thread);

    if (!tag || place.thread == NO_INDEX)
        return loader_malformed(loader);
    if (profile->loading.has_sums)
        return true;
    place.tags = profile_join_tags(profile, profile_tag_set(profile, tag, 1), place.tags);
    place.extent = EXTENT_TIMED;

    const uint32_t number = profile_place(profile, place);
    profile_add_timed_entries(profile, number, latency->entries,
                              (struct amount){latency->wall, latency->total_wall}, latency->cpu);
    for (size_t i = 0; i + 1 < latency->durations.count; i += 2)
        array_push(&profile->durations,
                   {latency->durations.items[i], latency->durations.items[i + 1], number});
    if (profile_has_level(profile, tag->level) && !profile_is_timed(profile, tag->level))
        array_push(&profile->timed_levels, tag->level);
    return true;
}

/* Sets PLACE from a record's numbers, of which the last two may be 0.  False if one is not defined.
 */
static bool find_stack_place(struct loader *loader, uint64_t thread, uint64_t frame,
                             uint64_t tag_set, struct place *place)
{
    const uint32_t *code = NUMBERED(&loader->codes, frame);
    const uint32_t *tags = NUMBERED(&loader->tag_sets, tag_set);

    if (thread > loader->threads.count || (frame && !code) || (tag_set && !tags))
        return false;
    *place = loader_place_in(
        loader, thread_place(loader, thread),
        code ? *code : profile_code(loader->profile, code_of_function(NO_INDEX, NO_INDEX)),
        tags ? *tags : NO_INDEX);
    return true;
}

static bool load_wait(struct loader *loader, const struct record *record)
{
    const struct wait_record *wait = &record->wait;
    const enum thread_activity state = wait->state < STATE_COUNT ? wait->state : STATE_OTHER;
    struct place place;

    if (!wait->thread || !loader->has_waits)
        return true;
    if (!find_stack_place(loader, wait->thread, wait->frame, wait->tag_set, &place) ||
        wait->amount > wait->length)
        return loader_malformed(loader);
    if (state >= STATE_LOCK)
        place =
            loader_place_in(loader, place, place.code, profile_wait_tags(loader->profile, state));
    profile_add_span(
        loader->profile, place,
        (struct span){loader->start + wait->start, wait->length, (double)wait->amount,
                      .metric = profile_resource(loader->profile,
                                                 RESOURCE_RUNNING +
                                                     (state < STATE_LOCK ? state : STATE_LOCK))});
    return true;
}

static bool load_heap(struct loader *loader, const struct record *record)
{
    struct profile *profile = loader->profile;
    const struct heap_record *heap = &record->heap;
    const uint64_t amounts[] = {heap->allocations, heap->bytes, heap->peak, heap->leaked};
    struct place place;

    if (!find_stack_place(loader, heap->thread, heap->frame, heap->tag_set, &place))
        return loader_malformed(loader);
    for (enum resource each = RESOURCE_ALLOCATIONS; each <= RESOURCE_LEAKED; each++) {
        const uint32_t number = profile_resource(profile, each);

        if (number == NO_INDEX)
            continue;

        struct metric *metric = &profile->metrics.items[number];
        metric->has_sampled_paths |= (heap->flags & HEAP_SAMPLED) != 0;
        metric->is_estimated |=
            (heap->flags & (HEAP_INCOMPLETE | (each == RESOURCE_PEAK ? HEAP_ROUGH_PEAK : 0))) != 0;

        /* It is not known in which phase the blocks that stayed were allocated.  */
        place.phase = each < RESOURCE_PEAK ? place.phase : NO_INDEX;
        profile_add_to_stack(profile, place, number, (double)amounts[each - RESOURCE_ALLOCATIONS]);
    }
    return true;
}

static bool load_heap_change(struct loader *loader, const struct record *record)
{
    const struct heap_change_record *change = &record->heap_change;
    struct place place;

    if (!find_stack_place(loader, change->thread, 0, change->tag_set, &place))
        return loader_malformed(loader);
    place.phase = NO_INDEX;
    if (loader->profile->loading.keeps_moments)
        array_push(&loader->profile->heap_changes,
                   {loader->start + change->time, change->bytes, place});
    return true;
}

static void show_progress(const struct loader *loader)
{
    struct stat status;

    if (loader->profile->loading.show_progress && fstat(fileno(loader->file), &status) == 0 &&
        status.st_size > 0)
        loader->profile->loading.show_progress(loader->path, (double)ftell(loader->file) /
                                                                 ((double)status.st_size + 1));
}

static bool load_record(void *state, const struct record *record, struct failure *failure)
{
    static const struct {
        bool (*load)(struct loader *loader, const struct record *record);
        bool is_timeless; /* So that a span of time leaves it out.  */
    } handlers[RECORD_KIND_COUNT] = {
        [RECORD_PHASE] = {load_phase, false},
        [RECORD_FRAME] = {load_frame, false},
        [RECORD_SAMPLE] = {load_sample, false},
        [RECORD_INSTRUCTIONS] = {load_instructions, true},
        [RECORD_COUNTERS] = {load_counters, true},
        [RECORD_VALUES] = {load_values, true},
        [RECORD_LATENCY] = {load_latency, true},
        [RECORD_ENTRIES] = {load_entries, true},
        [RECORD_UNCOUNTED] = {load_uncounted, true},
        [RECORD_WAIT] = {load_wait, false},
        [RECORD_HEAP] = {load_heap, true},
        [RECORD_HEAP_CHANGE] = {load_heap_change, false},
    };
    struct loader *loader = state;

    loader->failure = failure;
    if (++loader->records % PROGRESS_INTERVAL == 0)
        show_progress(loader);
    return !handlers[record->kind].load ||
           (handlers[record->kind].is_timeless && loader->profile->loading.until) ||
           handlers[record->kind].load(loader, record);
}

bool amounts_read(struct loader *loader)
{
    rewind(loader->file);
    return recording_read(loader->file, load_record, loader, loader->failure);
}
