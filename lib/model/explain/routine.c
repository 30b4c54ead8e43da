#include "lib/model/explain/routine.h"

/* Finding loops takes time for each loop and block.  */
enum {
    MOST_LOOPS = 2000
};

static void decode(struct routine *routine)
{
    const struct listing *listing = &routine->listing;

    routine->steps = MEMORY_NEW(struct step, listing->instructions.count);
    routine->blocks = MEMORY_NEW(struct block, listing->blocks.count);
    ARRAY_EACH (listed, &listing->instructions) {
        const uint32_t index = (uint32_t)(listed - listing->instructions.items);

        routine->steps[index].use = NO_INDEX;
        if (listed->block >= listing->blocks.count)
            continue;
        *TABLE_GET(&routine->places, listed->address, uint32_t) = index;
        routine->blocks[listed->block].has_counter |= listed->is_added;
        if (!listed->is_added) {
            listing->isa->effect(listed->bytes, listed->size, listed->address,
                                 &routine->steps[index].effect);
            array_push(&routine->blocks[listed->block].steps, index);
        }
    }
    for (size_t i = 0; i < listing->blocks.count; i++)
        routine->blocks[i].runs = fmax(0, (double)listing->blocks.items[i].count);
    ARRAY_EACH (edge, &listing->edges)
        if (!routine->blocks[edge->from].edges.count++)
            routine->blocks[edge->from].edges.items = edge;
}

/* What tagprof adds after a branch runs only if that falls through, so the wait for a misprediction
   shows there.  It is therefore taken for the start of the next block.  */
static void move_edge_code(struct listing *listing)
{
    struct listed_instruction *const end = array_end(&listing->instructions);

    ARRAY_EACH (branch, &listing->instructions) {
        struct listed_instruction *next = branch + 1;

        if (!branch->is_conditional || branch->is_added)
            continue;
        while (next < end && next->is_added && next->block == branch->block)
            next++;
        for (struct listed_instruction *added = branch + 1;
             added < next && next < end && next->block < listing->blocks.count; added++)
            added->block = next->block;
    }
}

struct body {
    uint32_t header;
    index_array blocks;
};

/* The blocks that lead to the jumps back to HEADER without passing it.  MARKS has, for each block,
   one more than the last header whose body had it.  */
static struct body find_body(const struct listing *listing, const index_array *arrivals,
                             uint32_t header, uint32_t *marks)
{
    struct body body = {header, {0}};

    array_push(&body.blocks, header);
    marks[header] = header + 1;
    for (size_t i = 0; i < body.blocks.count; i++)
        ARRAY_EACH (arrival, &arrivals[body.blocks.items[i]]) {
            const struct listed_edge *edge = &listing->edges.items[*arrival];

            if ((i || edge->leads_back) && edge->count != 0 && marks[edge->from] != header + 1) {
                marks[edge->from] = header + 1;
                array_push(&body.blocks, edge->from);
            }
        }
    return body;
}

static int largest_first(const void *left, const void *right)
{
    const struct body *a = left;
    const struct body *b = right;

    return a->blocks.count != b->blocks.count ? COMPARE(b->blocks.count, a->blocks.count)
                                              : COMPARE(a->header, b->header);
}

static void find_loops(struct routine *routine)
{
    const struct listing *listing = &routine->listing;
    index_array *arrivals = MEMORY_NEW(index_array, listing->blocks.count);
    uint32_t *marks = MEMORY_NEW(uint32_t, listing->blocks.count);
    struct table headers = {0};
    ARRAY(struct body) bodies = {0};

    ARRAY_EACH (edge, &listing->edges) {
        array_push(&arrivals[edge->to], (uint32_t)(edge - listing->edges.items));
        if (edge->leads_back && edge->count != 0)
            table_intern(&headers, &edge->to, sizeof edge->to);
    }
    for (uint32_t i = 0; i < table_count(&headers) && i < MOST_LOOPS; i++)
        array_push(&bodies,
                   find_body(listing, arrivals, *(const uint32_t *)table_key(&headers, i), marks));
    array_sort(&bodies, largest_first);
    ARRAY_EACH (body, &bodies) {
        array_push(&routine->loops, {body->header, .parent = routine->blocks[body->header].loop});
        ARRAY_EACH (block, &body->blocks)
            routine->blocks[*block].loop = (uint32_t)routine->loops.count - 1;
        array_free(&body->blocks);
    }
    for (uint32_t block = 0; block < listing->blocks.count; block++) {
        array_push(&routine->loops.items[routine->blocks[block].loop].blocks, block);
        array_free(&arrivals[block]);
    }
    array_free(&bodies);
    table_free(&headers);
    free(arrivals);
    free(marks);
}

void routine_open(struct routine *routine, struct profile *profile,
                  const condition_array *conditions)
{
    listing_make(&routine->listing, profile, conditions, &routine->hot);
    if (!routine->listing.blocks.count)
        listing_guess_blocks(&routine->listing);
    array_extend(&routine->loops, 1);
    decode(routine);
    move_edge_code(&routine->listing);
    find_loops(routine);
}

void routine_close(struct routine *routine)
{
    for (size_t i = 0; i < routine->listing.blocks.count; i++)
        array_free(&routine->blocks[i].steps);
    ARRAY_EACH (loop, &routine->loops)
        array_free(&loop->blocks);
    array_free(&routine->loops);
    free(routine->steps);
    free(routine->blocks);
    table_free(&routine->places);
    listing_free(&routine->listing);
}

uint32_t routine_step_at(const struct routine *routine, uint64_t address)
{
    const uint32_t *step = table_look_up(&routine->places, &address, sizeof address);

    return step ? *step : NO_INDEX;
}

uint32_t routine_loop_at(const struct routine *routine, uint64_t address)
{
    const uint32_t step = routine_step_at(routine, address);

    return step == NO_INDEX ? 0
                            : routine->blocks[routine->listing.instructions.items[step].block].loop;
}

bool routine_loop_has(const struct routine *routine, uint32_t loop, uint32_t block)
{
    uint32_t inner = routine->blocks[block].loop;

    while (inner > loop)
        inner = routine->loops.items[inner].parent;
    return inner == loop;
}

double routine_entries(const struct routine *routine, uint32_t loop)
{
    const struct listed_block *header =
        &routine->listing.blocks.items[routine->loops.items[loop].header];

    return header->count <= 0          ? 0
           : loop && header->trips > 0 ? (double)header->count / header->trips
           : loop                      ? 1
                                       : (double)header->count;
}
