#include "runtime/recorder/heap/paths.h"

#include "lib/base/memory.h"
#include "runtime/recorder/heap/allocators.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* What a path's samples have themselves, and what they stand for beyond that.  */
struct evidence {
    double own;
    double further;
};

struct heap_path {
    uint32_t thread;
    uint32_t frame;
    uint32_t tag_set;
    struct evidence allocations; /* These two since they were last recorded.  */
    struct evidence bytes;
    struct holding own;
    struct holding further;
};

struct sampled_block {
    uint64_t address;
    struct heap_path *path;
    int64_t own;
    int64_t further;
};

struct heap_origin *paths_origin(struct heap_paths *paths, uint32_t number)
{
    if (number >= paths->origins.count)
        array_extend(&paths->origins, number + 1 - paths->origins.count);
    return &paths->origins.items[number];
}

uint32_t origin_tag_set(const struct heap_origin *origin)
{
    return origin->paths.count ? origin->paths.items[0]->tag_set : 0;
}

/* The allocation is its caller's, not operator new's.  */
static struct attribution attribute_event(struct heap_paths *paths, const struct heap_event *event)
{
    struct call_stack *stack = &paths->attributor->stack;
    const struct sample sample = {
        .pid = paths->pid, .tid = event->tid, .stack = {event->state, event->stack, true, 0}};
    const bool with_stacks = paths->attributor->with_stacks;

    paths->attributor->with_stacks = true;
    attributor_unwind(paths->attributor, &sample);
    paths->attributor->with_stacks = with_stacks;
    while (stack->frames.count > 1 && is_operator_new(stack->frames.items))
        memmove(stack->frames.items, stack->frames.items + 1,
                --stack->frames.count * sizeof *stack->frames.items);
    if (!stack->is_complete && !call_stack_tags(stack, 0))
        array_last(&stack->frames)->tags = event->tags;
    return attributor_describe(paths->attributor, &sample, event->set_tag);
}

/* That of the stack which was last attributed, without the frames that vary within its origin.  */
static uint32_t frame_of_origin(struct heap_paths *paths)
{
    const struct call_stack *stack = &paths->attributor->stack;
    size_t nearest = 0;

    while (nearest < stack->frames.count && !stack->frames.items[nearest].range)
        nearest++;
    return attributor_lone_frame(paths->attributor, paths->pid,
                                 nearest < stack->frames.count ? nearest : 0, UNSAMPLED_FRAME);
}

static struct heap_path *path_of(struct heap_paths *paths, const struct heap_event *event)
{
    const struct attribution found = attribute_event(paths, event);
    const uint32_t key[] = {event->origin,
                            thread_number(paths->attributor->processes, paths->pid, event->tid),
                            found.frame, found.tag_set};
    struct heap_path *path = TABLE_GET(&paths->paths, key, struct heap_path);
    struct heap_origin *origin = paths_origin(paths, event->origin);

    if (!path->thread) {
        *path = (struct heap_path){key[1], found.frame, .tag_set = found.tag_set};
        origin->rest =
            !origin->rest || origin->rest == found.frame ? found.frame : frame_of_origin(paths);
        array_push(&origin->paths, path);
    }
    return path;
}

static void hold(const struct sampled_block *block, uint64_t peak, int64_t sign)
{
    change_holding(&block->path->own, peak, sign * block->own);
    change_holding(&block->path->further, peak, sign * block->further);
}

void paths_add_event(struct heap_paths *paths, const struct heap_event *event)
{
    struct sampled_block **found = tfind(&event->address, &paths->blocks, array_compare_keys);
    struct sampled_block *block = found ? *found : NULL;

    if (block) {
        hold(block, event->peak, -1);
        tdelete(block, &paths->blocks, array_compare_keys);
        free(block);
    }
    if (!event->origin || event->origin >= MOST_ORIGINS)
        return;

    const double further = (double)event->stands_for / 256;
    struct heap_path *path = path_of(paths, event);

    path->allocations.own++;
    path->allocations.further += further;
    path->bytes.own += (double)event->size;
    path->bytes.further += further * (double)event->size;
    block = MEMORY_NEW(struct sampled_block, 1);
    *block = (struct sampled_block){event->address, path, (int64_t)event->size,
                                    (int64_t)(further * (double)event->size)};
    hold(block, event->peak, 1);
    tsearch(block, &paths->blocks, array_compare_keys);
}

/* Each record has two amounts: allocations and bytes, or the bytes at the peak and at the end.  */
enum {
    AMOUNTS = 2
};

struct claim {
    const struct heap_path *path;
    struct evidence evidence[AMOUNTS];
    uint64_t amounts[AMOUNTS];
};

typedef ARRAY(struct claim) claim_array;

/* Gives CLAIMS their Nth amounts out of WHOLE, and returns what is left.  Sets IS_ESTIMATED unless
   their samples are all that there was.  */
static uint64_t divide(claim_array *claims, size_t n, uint64_t whole, bool *is_estimated)
{
    struct evidence all = {0};
    double sum = 0;
    uint64_t given = 0;

    ARRAY_EACH (claim, claims) {
        all.own += claim->evidence[n].own;
        all.further += claim->evidence[n].further;
    }
    *is_estimated |= all.own != (double)whole;
    ARRAY_EACH (claim, claims) {
        const struct evidence *evidence = &claim->evidence[n];

        if (all.own > (double)whole)
            sum += evidence->own * (double)whole / all.own;
        else
            sum +=
                evidence->own +
                (all.further > 0 ? ((double)whole - all.own) * evidence->further / all.further : 0);
        claim->amounts[n] = (uint64_t)fmin(round(sum), (double)whole) - given;
        given += claim->amounts[n];
    }
    return whole - given;
}

/* AMOUNTS points into SUMS.  This frees CLAIMS.  */
static void write_claims(struct heap_paths *paths, const struct heap_origin *origin,
                         claim_array *claims, struct heap_record *sums, uint64_t *const *amounts)
{
    struct output *output = paths->attributor->processes->output;
    const struct heap_path rest = {(uint32_t)sums->thread, origin->rest,
                                   .tag_set = origin_tag_set(origin)};
    struct claim unclaimed = {.path = &rest};
    bool is_estimated = false;

    for (size_t n = 0; n < AMOUNTS; n++)
        unclaimed.amounts[n] = divide(claims, n, *amounts[n], &is_estimated);
    array_push(claims, unclaimed);
    sums->flags |= is_estimated ? HEAP_SAMPLED : 0;
    ARRAY_EACH (claim, claims) {
        sums->thread = claim->path->thread;
        sums->frame = claim->path->frame;
        sums->tag_set = claim->path->tag_set;
        for (size_t n = 0; n < AMOUNTS; n++)
            *amounts[n] = claim->amounts[n];
        if (claim->amounts[0] || claim->amounts[1])
            output_write(output, (struct record){RECORD_HEAP, .heap = *sums});
    }
    array_free(claims);
}

void paths_write_allocations(struct heap_paths *paths, struct heap_origin *origin,
                             struct heap_record sums)
{
    claim_array claims = {0};

    ARRAY_EACH (each, &origin->paths) {
        struct heap_path *path = *each;

        if (path->thread != sums.thread)
            continue;
        array_push(&claims, {path, .evidence = {path->allocations, path->bytes}});
        if (!paths->attributor->processes->output->is_previewing)
            path->allocations = path->bytes = (struct evidence){0, 0};
    }
    write_claims(paths, origin, &claims, &sums, (uint64_t *[]){&sums.allocations, &sums.bytes});
}

void paths_write_holdings(struct heap_paths *paths, struct heap_origin *origin,
                          struct heap_record sums, uint64_t peak)
{
    claim_array claims = {0};

    ARRAY_EACH (each, &origin->paths) {
        const struct heap_path *path = *each;

        array_push(&claims,
                   {path, .evidence = {{(double)held_at_peak(&path->own, peak),
                                        (double)held_at_peak(&path->further, peak)},
                                       {(double)path->own.live, (double)path->further.live}}});
    }
    if (origin->paths.count)
        sums.thread = origin->paths.items[0]->thread;
    write_claims(paths, origin, &claims, &sums, (uint64_t *[]){&sums.peak, &sums.leaked});
}

void paths_free(struct heap_paths *paths)
{
    ARRAY_EACH (origin, &paths->origins)
        array_free(&origin->paths);
    array_free(&paths->origins);
    table_free(&paths->paths);
    tdestroy(paths->blocks, free);
}
