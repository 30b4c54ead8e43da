#include "runtime/recorder/process/epilogue.h"

#include "runtime/recorder/process/frame-rules.h"

enum {
    LONGEST_SEARCH = 4096, /* In instructions.  */
    LONGEST_CALL = 8,
    DEEPEST_AGENT = 16, /* In frames.  */
    RECENT_STORES = 64
};

/* An instruction that a search has met.  A module keeps these by their addresses.  */
struct step {
    bool is_decoded;
    bool is_call;
    bool returns;
    bool is_hopeless;       /* A search from here found no return.  */
    uint32_t search;        /* The last that met it.  */
    uint64_t successors[2]; /* Addresses, or 0.  */
    struct step *onward;    /* The next on the way to a return, once that is known.  */
    uint64_t clobbered;     /* The registers that it writes, if it has no moves.  */
    uint64_t depth;         /* What least_frame_depth has found, plus one.  */
    struct register_moves moves;
};

static struct step *step_at(struct module *module, uint64_t address)
{
    struct step *step = TABLE_GET(&module->steps, address, struct step);
    struct instruction decoded;

    if (step->is_decoded || !module_decode(module, address, &decoded))
        return step;
    step->is_decoded = true;
    step->is_call = decoded.is_call;
    step->moves =
        arch_register_moves(binary_bytes(&module->binary, address, decoded.size), decoded.size);
    step->clobbered = step->moves.count || decoded.is_call ? 0 : decoded.written;
    for (size_t i = 0; i < step->moves.count; i++)
        step->returns |= step->moves.items[i].reg == MACHINE_PC;

    const bool jumps = decoded.target && !decoded.is_call;
    if (decoded.falls_through || !(jumps || decoded.is_computed_jump || step->returns))
        step->successors[0] = address + decoded.size;
    step->successors[1] = jumps ? decoded.target : 0;
    return step;
}

static uint32_t search; /* The number of the latest.  */

/* Looks breadth first for a way from START to a return, and links the steps along it.  */
static bool find_way(struct module *module, struct step *start, bool passes_calls)
{
    ARRAY(struct visit {
        struct step *step;
        size_t previous;
    })
    queue = {0};
    size_t at = 0;

    start->search = ++search;
    array_push(&queue, {start, 0});
    for (; at < queue.count && at < LONGEST_SEARCH; at++) {
        const struct step *step = queue.items[at].step;

        if (step->returns || step->onward)
            break;
        for (size_t i = 0; i < COUNT_OF(step->successors); i++) {
            struct step *next = step->successors[i] && (passes_calls || !step->is_call)
                                    ? step_at(module, step->successors[i])
                                    : NULL;
            if (next && next->search != search) {
                next->search = search;
                array_push(&queue, {next, at});
            }
        }
    }

    const bool is_found = at < queue.count && at < LONGEST_SEARCH;
    for (; is_found && at; at = queue.items[at].previous)
        queue.items[queue.items[at].previous].step->onward = queue.items[at].step;
    array_free(&queue);
    return is_found;
}

/* The registers and the stack along the way.  A value of 0 is one that is not known.  */
struct simulation {
    const struct stack_copy *copy;
    uint64_t *registers;
    struct store {
        uint64_t address;
        uint64_t value;
    } stores[RECENT_STORES];
    size_t store_count;
};

static uint64_t load(const struct simulation *simulation, uint64_t address)
{
    uint64_t value = 0;

    for (size_t i = simulation->store_count; i--;)
        if (simulation->stores[i].address == address)
            return simulation->stores[i].value;
    stack_copy_read(simulation->copy, address, &value);
    return value;
}

static void carry_out(struct simulation *simulation, const struct step *step)
{
    uint64_t *registers = simulation->registers;

    for (size_t i = 0; i < step->moves.count; i++) {
        const struct register_move *move = &step->moves.items[i];
        const uint64_t base = move->base < MACHINE_REGISTERS ? registers[move->base] : 0;
        const uint64_t sum = base ? base + (uint64_t)move->offset : 0;

        if (move->kind != MOVE_STORE)
            registers[move->reg] = move->kind == MOVE_LOAD && sum ? load(simulation, sum) : sum;
        else if (sum && simulation->store_count < RECENT_STORES)
            simulation->stores[simulation->store_count++] =
                (struct store){sum, registers[move->reg]};
    }
    for (int i = 0; i < MACHINE_REGISTERS; i++)
        if (step->clobbered >> i & 1)
            registers[i] = 0;
}

/* A step that a search from its function's start has reached, with the stack pointer and the frame
   pointer there.  Both start at 0.  */
struct descent {
    struct step *step;
    int64_t sp;
    int64_t fp;
};

/* Amounts that only the run knows, as for alloca, count as none.  */
static struct descent descend(struct descent from)
{
    for (size_t i = 0; i < from.step->moves.count; i++) {
        const struct register_move *move = &from.step->moves.items[i];

        if (move->kind == MOVE_SUM && move->base == MACHINE_SP && move->reg == MACHINE_FP)
            from.fp = from.sp + move->offset;
        if (move->kind == MOVE_SUM && move->base == MACHINE_SP && move->reg == MACHINE_SP)
            from.sp += move->offset;
    }
    return from;
}

/* Where no way leads to GOAL, as through a table of jumps, the first call stands in for it.  */
static int64_t find_depth(struct module *module, uint64_t start, const struct step *goal)
{
    ARRAY(struct descent) queue = {0};
    int64_t depth = -1;

    array_push(&queue, {step_at(module, start), 0, 0});
    queue.items->step->search = ++search;
    for (size_t at = 0; at < queue.count && at < LONGEST_SEARCH; at++) {
        const struct descent here = queue.items[at];
        struct descent next = descend(here);

        if (here.step == goal || (here.step->is_call && depth < 0))
            depth = here.fp - here.sp;
        if (here.step == goal)
            break;
        for (size_t i = 0; i < COUNT_OF(here.step->successors); i++) {
            next.step = here.step->successors[i] ? step_at(module, here.step->successors[i]) : NULL;
            if (next.step && next.step->search != search) {
                next.step->search = search;
                array_push(&queue, next);
            }
        }
    }
    array_free(&queue);
    return depth > 0 ? depth : 0;
}

uint64_t least_frame_depth(struct module *module, uint64_t address)
{
    struct step *step = step_at(module, address);

    if (!step->depth)
        step->depth = 1 + (uint64_t)find_depth(
                              module, binary_function_start(&module->binary, address - 1), step);
    return step->depth - 1;
}

bool is_return_address(const struct process *process, uint64_t address, uint64_t *callee)
{
    const struct mapping *mapping = process_mapping(process, address - 1);
    struct instruction decoded;

    *callee = 0;
    if (!mapping)
        return false;
    for (size_t size = 2; size <= LONGEST_CALL; size++) {
        if (module_decode(mapping->module, address - mapping->bias - size, &decoded) &&
            decoded.is_call && decoded.size == size) {
            *callee = decoded.target;
            return true;
        }
    }
    return frame_rule_at(mapping->module, address - mapping->bias - 1)->kind == RULE_SIGNAL;
}

/* Carries out the way from the code at ADDRESS in MODULE to a return.  False unless that ends
   further up in COPY.  */
static bool leave_frame(struct module *module, uint64_t address, const struct stack_copy *copy,
                        uint64_t *registers)
{
    struct simulation simulation = {.copy = copy, .registers = registers};
    const uint64_t bottom = registers[MACHINE_SP];

    /* A call may not return, so a way without one is safer.  */
    struct step *step = step_at(module, address);
    step->is_hopeless =
        step->is_hopeless || (!find_way(module, step, false) && !find_way(module, step, true));
    if (step->is_hopeless)
        return false;
    for (; step; step = step->onward)
        carry_out(&simulation, step);
    return registers[MACHINE_SP] >= bottom &&
           registers[MACHINE_SP] - copy->state.registers[MACHINE_SP] <= copy->state.stack_size;
}

bool unwind_by_epilogue(const struct process *process, const struct stack_copy *copy,
                        uint64_t *registers)
{
    const struct mapping *mapping = process_mapping(process, registers[MACHINE_PC]);

    return mapping && mapping->module->binary.segments.count &&
           leave_frame(mapping->module, registers[MACHINE_PC] - mapping->bias, copy, registers) &&
           is_return_address(process, registers[MACHINE_PC], &(uint64_t){0});
}

extern const unsigned char agent_image[], agent_image_end[];

bool unwind_agent(const struct process *process, const struct stack_copy *copy, uint64_t *registers)
{
    static struct module agent;
    const uint64_t size = (uint64_t)(agent_image_end - agent_image);
    const uint64_t start = process->program ? process->program->agent : 0;
    size_t frames = 0;

    if (!agent.binary.segments.count)
        array_push(&agent.binary.segments, {{.p_filesz = size, .p_memsz = size}, agent_image});
    for (; start && registers[MACHINE_PC] - start < size; frames++)
        if (frames == DEEPEST_AGENT ||
            !leave_frame(&agent, registers[MACHINE_PC] - start, copy, registers))
            return false;
    return frames;
}
