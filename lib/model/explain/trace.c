/* How a loop walks through its data, found by running it on made-up values.

   Registers start with arbitrary numbers, and memory holds a hash of its address.  Sums and
   products are computed, and any other operation gives a hash of its inputs; so what is constant
   stays so, what moves by steps does that, and all else looks random.  Branches go each way as
   often as they did in the recording.  Each value also knows the loads that it came from, which
   shows a chase, and the cycle in which it is ready, which shows how long a round must wait for the
   one before.  A second run, on other numbers, tells a stride that is in the code from one that was
   in a register.  */
#include "lib/model/explain/routine.h"

#include <math.h>

enum {
    ROUNDS = 48,
    LONGEST_TRACE = 200000, /* In instructions.  */
    MOST_ACCESSES = 256,
    NEARBY = 512, /* Accesses this close, in one round, are to one array or record.  */
    WIDEST_STRIDE = 1 << 20,
    WIDEST_RANGE = 1 << 20, /* A wider mask says little of the size of the data.  */
    WRAP = 1 << 24,
    FORWARDING = 5, /* The cycles from a store to a load of the same place.  */
};

struct value {
    uint64_t bits;
    uint64_t loads; /* A bit for each, shared beyond the first 64.  */
    double ready;
    double range; /* That a constant mask keeps it in, or 0.  */
};

/* An instruction with a place in memory.  */
struct access {
    uint32_t step;
    uint32_t leader; /* The first that is to the same array.  */
    unsigned visits;
    unsigned round; /* Of the last.  */
    uint64_t address;
    int64_t least_move;
    int64_t most_move;
    double moved;
    uint64_t loads;   /* That its address came from.  */
    bool is_advanced; /* It loads what another then stores, moved on a little.  */
    uint64_t loaded;
    uint64_t base;
    double range; /* Of a masked index, while the base stays the same; or 0.  */
};

struct tracer {
    struct routine *routine;
    uint32_t loop;
    uint64_t seed;
    struct value registers[NO_REGISTER + 1];
    struct table memory;
    struct table credits; /* For each edge: how far it is behind its share.  */
    ARRAY(struct access) accesses;
    struct table numbers; /* Of the accesses, by step.  */
    unsigned round;
    size_t length;
    size_t own_length; /* Without the inner loops.  */
    double last_ready;
    double halfway_ready;
};

static uint64_t mix(uint64_t bits, uint64_t more)
{
    bits = (bits + more + 1) * 0x9e3779b97f4a7c15;
    return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 24;
}

static uint64_t bit_of(const struct tracer *tracer, const struct access *access)
{
    return 1ULL << (access - tracer->accesses.items) % 64;
}

static bool are_near(uint64_t one, uint64_t other)
{
    return one - other + NEARBY <= 2 * NEARBY;
}

static struct access *visit(struct tracer *tracer, uint32_t step, struct value address)
{
    if (tracer->accesses.count == MOST_ACCESSES &&
        table_find(&tracer->numbers, &step, sizeof step) == NO_INDEX)
        return NULL;

    const uint32_t number = table_intern(&tracer->numbers, &step, sizeof step);
    if (number == tracer->accesses.count)
        array_push(&tracer->accesses,
                   {step, number, .least_move = INT64_MAX, .most_move = INT64_MIN});

    /* The first round may start with values that later ones do not have.  */
    struct access *access = &tracer->accesses.items[number];
    const int64_t move = (int64_t)(address.bits - access->address);
    if (access->visits++ > 1) {
        access->least_move = move < access->least_move ? move : access->least_move;
        access->most_move = move > access->most_move ? move : access->most_move;
        access->moved += (double)move;
    }
    access->address = address.bits;
    access->round = tracer->round;
    access->loads |= address.loads;
    for (struct access *other = tracer->accesses.items; other < access && access->leader == number;
         other++)
        if (other->round == tracer->round && are_near(other->address, address.bits))
            access->leader = other->leader;
    return access;
}

static struct value address_of(const struct tracer *tracer, const struct data_operand *place)
{
    const struct value *base = &tracer->registers[place->base];
    const struct value *index = &tracer->registers[place->index];

    return (struct value){base->bits + index->bits * place->scale + (uint64_t)place->displacement,
                          base->loads | index->loads, fmax(base->ready, index->ready), 0};
}

static void follow_range(const struct tracer *tracer, struct access *access,
                         const struct data_operand *place)
{
    const uint64_t base = tracer->registers[place->base].bits;

    if (access->visits <= 2)
        access->range = tracer->registers[place->index].range * place->scale;
    else if (base != access->base || tracer->registers[place->index].range == 0)
        access->range = 0;
    access->base = base;
}

/* A load's own latency is left to the memory model.  */
static struct value load(struct tracer *tracer, struct access *access, struct value address)
{
    const struct value *stored = table_look_up(&tracer->memory, &address.bits, sizeof address.bits);
    struct value value = {mix(tracer->seed, address.bits), address.loads, address.ready, 0};

    if (stored) {
        value = *stored;
        value.ready += FORWARDING;
    } else if (access && access->visits > 2 && (access->least_move || access->most_move)) {
        value.loads |= bit_of(tracer, access);
    }
    if (access)
        access->loaded = value.bits;
    return value;
}

static void store(struct tracer *tracer, struct value address, struct value value)
{
    *TABLE_GET(&tracer->memory, address.bits, struct value) = value;
    ARRAY_EACH (access, &tracer->accesses)
        access->is_advanced |= access->address == address.bits && value.bits != access->loaded &&
                               are_near(value.bits, access->loaded);
}

static uint64_t compute(const struct tracer *tracer, const struct effect *effect, uint64_t hash)
{
    const uint64_t first =
        tracer->registers[effect->terms[0].reg].bits * (uint64_t)effect->terms[0].factor;
    const uint64_t second =
        tracer->registers[effect->terms[1].reg].bits * (uint64_t)effect->terms[1].factor;
    const uint64_t sum = first + second + (uint64_t)effect->constant;

    switch (effect->operation) {
    case OPERATION_SUM:
        return sum;
    case OPERATION_WRAPPED:
        return sum % WRAP;
    case OPERATION_PRODUCT:
        return first * second;
    default:
        return hash;
    }
}

static double range_of(const struct tracer *tracer, const struct effect *effect)
{
    if (effect->gives_byte)
        return UINT8_MAX + 1;
    if (effect->terms[1].factor != 0)
        return 0;
    if (effect->operation == OPERATION_WRAPPED)
        return effect->constant > 0 ? (double)effect->constant + 1 : 0;
    return effect->operation == OPERATION_SUM ? tracer->registers[effect->terms[0].reg].range *
                                                    fabs((double)effect->terms[0].factor)
                                              : 0;
}

static void execute(struct tracer *tracer, uint32_t step, bool is_own)
{
    const struct effect *effect = &tracer->routine->steps[step].effect;
    struct value *registers = tracer->registers;
    const struct value address = address_of(tracer, &effect->place);
    struct access *access =
        effect->place.is_present && is_own ? visit(tracer, step, address) : NULL;
    /* What a call or an inner loop leaves is new each time.  */
    struct value result = {effect->operation == OPERATION_CALL ? tracer->length : step, 0, 0, 0};

    if (access)
        follow_range(tracer, access, &effect->place);
    if (effect->read >> MEMORY_REGISTER & 1)
        registers[MEMORY_REGISTER] = load(tracer, access, address);
    for (uint64_t read = effect->read; read; read &= read - 1) {
        const struct value *input = &registers[__builtin_ctzll(read)];

        result = (struct value){mix(result.bits, input->bits), result.loads | input->loads,
                                fmax(result.ready, input->ready), 0};
    }
    result.ready += effect->latency;

    const uint64_t bits = compute(tracer, effect, mix(result.bits, tracer->seed));
    const double range = range_of(tracer, effect);
    for (uint64_t written = effect->written; written; written &= written - 1)
        registers[__builtin_ctzll(written)] = result;
    registers[effect->result].bits = bits;
    registers[effect->result].range = range;
    registers[effect->place.base].bits += (uint64_t)effect->advance;
    registers[NO_REGISTER] = (struct value){0};
    if (effect->written >> MEMORY_REGISTER & 1)
        store(tracer, address, registers[MEMORY_REGISTER]);
    tracer->last_ready = fmax(tracer->last_ready, result.ready);
    tracer->length++;
    tracer->own_length += is_own;
}

/* An inner loop gets one round.  Without counts, the samples show where the run went.  */
static double weight_of(const struct tracer *tracer, const struct listed_edge *edge)
{
    const struct routine *routine = tracer->routine;
    const bool ends_round = edge->to == routine->loops.items[tracer->loop].header;

    if (!routine_loop_has(routine, tracer->loop, edge->to) || (edge->leads_back && !ends_round))
        return 0;
    return edge->count >= 0 ? (double)edge->count : 1 + routine->blocks[edge->to].ns;
}

/* NO_INDEX where the round cannot go on.  */
static uint32_t next_block(struct tracer *tracer, uint32_t from)
{
    double *most = NULL;
    double total = 0;
    uint32_t next = NO_INDEX;

    ARRAY_EACH (edge, &tracer->routine->blocks[from].edges) {
        const double weight = weight_of(tracer, edge);
        double *credit = TABLE_GET(&tracer->credits, edge, double);

        total += weight;
        *credit += weight;
        if (weight > 0 && (!most || *credit > *most)) {
            most = credit;
            next = edge->to;
        }
    }
    if (most)
        *most -= total;
    return next;
}

/* An inner loop that is tested at its top is left from there.  */
static uint32_t way_on(struct tracer *tracer, uint32_t from)
{
    const struct routine *routine = tracer->routine;
    const uint32_t next = next_block(tracer, from);
    const uint32_t inner = routine->blocks[from].loop;

    if (next != NO_INDEX || inner == tracer->loop)
        return next;
    ARRAY_EACH (edge, &routine->listing.edges)
        if (routine->blocks[edge->from].loop == inner &&
            !routine_loop_has(routine, inner, edge->to) && weight_of(tracer, edge) > 0)
            return edge->to;
    return NO_INDEX;
}

static void run(struct tracer *tracer)
{
    const struct routine *routine = tracer->routine;
    const uint32_t header = routine->loops.items[tracer->loop].header;

    for (; tracer->round < ROUNDS && tracer->length < LONGEST_TRACE; tracer->round++) {
        uint32_t block = header;

        /* Each call of a function has arguments of its own.  */
        for (unsigned reg = 0; reg < NO_REGISTER && (tracer->round == 0 || tracer->loop == 0);
             reg++)
            if (tracer->round == 0 || reg != STACK_REGISTER)
                tracer->registers[reg] =
                    (struct value){mix(mix(tracer->seed, reg), tracer->round), 0, 0, 0};
        if (tracer->round == ROUNDS / 2)
            tracer->halfway_ready = tracer->last_ready;
        for (size_t left = routine->listing.blocks.count; left && block != NO_INDEX; left--) {
            ARRAY_EACH (step, &routine->blocks[block].steps)
                execute(tracer, *step, routine->blocks[block].loop == tracer->loop);
            block = way_on(tracer, block);
            block = block == header ? NO_INDEX : block;
        }
    }
}

static void free_tracer(struct tracer *tracer)
{
    table_free(&tracer->memory);
    table_free(&tracer->credits);
    table_free(&tracer->numbers);
    array_free(&tracer->accesses);
}

static double stride_of(const struct access *access)
{
    return access->visits > 2 ? fabs(access->moved) / (access->visits - 2) : 0;
}

/* The access whose cursors ACCESS goes by, or null.  */
static const struct access *feeder_of(const struct tracer *tracer, const struct access *access)
{
    ARRAY_EACH (other, &tracer->accesses)
        if (other->is_advanced && (access->loads & bit_of(tracer, other)))
            return other;
    return NULL;
}

/* TWIN is the same access in the other run.  */
static enum walk walk_of(const struct tracer *tracer, const struct access *access,
                         const struct access *twin, double line)
{
    const bool is_steady = access->least_move >= 0 || access->most_move <= 0;
    const bool is_close = access->least_move > -WIDEST_STRIDE && access->most_move < WIDEST_STRIDE;

    if (access->visits <= 2 || (!access->least_move && !access->most_move))
        return WALK_NONE;
    if (is_steady && is_close)
        return stride_of(access) > line ? WALK_STRIDED : WALK_SEQUENTIAL;
    if (access->loads & bit_of(tracer, access))
        return WALK_CHASE;
    if (is_steady && !access->loads && access->moved != twin->moved && access->visits > 8)
        return WALK_STRIDED;
    return feeder_of(tracer, access) ? WALK_CURSORS : WALK_RANDOM;
}

static void add_access(struct tracer *tracer, const struct access *access, enum walk walk)
{
    struct routine *routine = tracer->routine;
    struct stretch *stretch = routine->loops.items[tracer->loop].stretch;
    const struct access *leader = &tracer->accesses.items[access->leader];
    const struct listed_instruction *listed = &routine->listing.instructions.items[access->step];
    struct step *step = &routine->steps[access->step];
    uint32_t *number = &routine->steps[leader->step].use;

    if (*number == NO_INDEX) {
        *number = (uint32_t)stretch->uses.count;
        array_push(&stretch->uses, {listed->code, .feeder = NO_INDEX});
    }
    step->use = *number;

    struct data_use *use = &stretch->uses.items[step->use];
    const double reach = access->round == leader->round
                             ? fabs((double)(int64_t)(access->address - leader->address))
                             : 0;
    use->writes |= step->effect.written >> MEMORY_REGISTER & 1;
    use->is_atomic |= step->effect.is_atomic;
    use->width = fmax(use->width, step->effect.size + (reach <= NEARBY ? reach : 0));
    use->walk = walk > use->walk ? walk : use->walk;
    if ((double)listed->count >= use->steps || access == leader) {
        use->steps = fmax(0, (double)listed->count);
        use->range = walk == WALK_NONE               ? use->width
                     : access->range <= WIDEST_RANGE ? access->range
                                                     : 0;
        use->stride =
            walk <= WALK_STRIDED && stride_of(access) < WIDEST_STRIDE ? stride_of(access) : 0;
    }
    if (walk == WALK_CURSORS)
        use->feeder = routine->steps[feeder_of(tracer, access)->step].use;
}

void trace_loop(struct routine *routine, uint32_t loop, double line)
{
    struct tracer first = {routine, loop, .seed = 1};
    struct tracer second = {routine, loop, .seed = 2};
    struct stretch *stretch = routine->loops.items[loop].stretch;

    run(&first);
    run(&second);
    for (size_t i = 0; i < first.accesses.count; i++) {
        const enum walk walk =
            walk_of(&first, &first.accesses.items[i], &second.accesses.items[i], line);
        const struct step *step = &routine->steps[first.accesses.items[i].step];

        if ((walk != WALK_NONE && !step->loads_target) || step->effect.is_atomic)
            add_access(&first, &first.accesses.items[i], walk);
    }
    /* An unrolled loop moves far in a round, yet skips nothing.  */
    ARRAY_EACH (use, &stretch->uses)
        if (use->walk == WALK_STRIDED && use->stride > 0 && use->stride - use->width < line / 2)
            use->walk = WALK_SEQUENTIAL;
    stretch->round_length = (double)first.own_length / first.round;
    if (loop && first.round == ROUNDS && first.length == first.own_length)
        stretch->recurrence = 2 * (first.last_ready - first.halfway_ready) / ROUNDS;
    free_tracer(&first);
    free_tracer(&second);
}
