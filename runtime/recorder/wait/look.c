#include "runtime/recorder/wait/look.h"

#include "runtime/recorder/kernel/memory.h"
#include "runtime/recorder/process/frame-pointers.h"
#include "runtime/recorder/wait/cause.h"

enum {
    MOST_GUESSES = 4,
};

/* The kernel tells only the stack pointer, the address and the call's arguments.  Any other
   register is known from the first frame that has saved it, but one before that may need its frame
   pointer.  */
static bool unwind_blocked(struct attributor *attributor, struct sample *sample)
{
    const struct process *process = process_of(attributor->processes, sample->pid);
    struct call_stack *stack = &attributor->stack;
    uint64_t *pointer = &sample->stack.state.registers[MACHINE_FP];

    for (uint64_t guess = 0, guesses = 0;; guesses++) {
        *pointer = 0;
        attributor_unwind(attributor, sample);

        /* Then its return address was in a register.  */
        stack->is_complete &= stack->frames.count > 1;
        if (stack->is_complete || guesses == MOST_GUESSES ||
            !(guess = guess_frame_pointer(process, &sample->stack, stack, guess)))
            return stack->is_complete;

        *pointer = guess;
        attributor_unwind(attributor, sample);
        if (stack->is_complete)
            return true;
    }
}

static bool is_idle(struct wait_cause cause, const struct attribution *found,
                    const struct process *process)
{
    return !found->tag_set && !(found->flags & SAMPLE_UNATTRIBUTED) &&
           cause.idleness >= (process_has_tags(process) ? IDLE_IF_UNTAGGED : IDLE_UNLESS_TAGGED);
}

struct scene look_at_thread(struct onlooker *onlooker, pid_t pid, pid_t tid,
                            const struct blockage *blockage, size_t *depth)
{
    struct attributor *attributor = onlooker->attributor;
    struct process *process = process_of(attributor->processes, pid);
    struct sample sample = {.pid = pid, .tid = tid, .stack.bytes = onlooker->stack};
    struct thread_state *state = &sample.stack.state;

    state->registers[MACHINE_SP] = blockage->sp;
    state->registers[MACHINE_PC] = blockage->pc;
    /* On x86-64, vfork keeps its return address there.  */
    state->registers[MACHINE_FIRST_ARGUMENT] = blockage->arguments[0];
    for (*depth = *depth ? *depth : STACK_COPY;; *depth *= 2) {
        state->stack_size = thread_read_memory(tid, blockage->sp, onlooker->stack, *depth);
        if (unwind_blocked(attributor, &sample) || state->stack_size < *depth ||
            *depth == sizeof onlooker->stack)
            break;
    }
    recall_tag_register(&attributor->stack, &sample.stack);

    const struct attribution found =
        attributor_describe(attributor, &sample, thread_of(attributor->processes, pid, tid)->tag);
    const struct wait_cause cause =
        process_is_in_agent(process, blockage->pc)
            ? (struct wait_cause){STATE_OTHER, IDLE_NEVER}
            : find_wait_cause(pid, tid, blockage, found.frame, &onlooker->causes);

    return (struct scene){found.frame, found.tag_set,
                          is_idle(cause, &found, process) ? STATE_IDLE : cause.state};
}
