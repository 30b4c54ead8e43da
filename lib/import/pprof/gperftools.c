/* gperftools' CPU profile: stacks of addresses in machine words, and then the process's mappings.
 */
#include "lib/import/common/bytes.h"
#include "lib/import/common/importers.h"
#include "lib/import/pprof/mapped.h"

#include <string.h>

enum {
    HEADER_WORDS = 5,
    MOST_HANDLER_FRAMES = 2,
};

struct layout {
    size_t word; /* 0 if there is none.  */
    bool is_big_endian;
};

struct stack {
    uint64_t samples;
    size_t depth;
    const uint8_t *addresses; /* The innermost first.  */
};

struct cpu_profile {
    struct import *import;
    struct layout layout;
    ARRAY(struct stack) stacks;
    struct mappings files;
};

static struct layout layout_of(const struct contents *contents)
{
    static const struct layout layouts[] = {{8, false}, {8, true}, {4, false}, {4, true}};

    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        const size_t word = layouts[i].word;
        uint64_t words[HEADER_WORDS] = {0};

        for (size_t j = 0; j < HEADER_WORDS && contents->bytes.count >= HEADER_WORDS * word; j++)
            words[j] = integer_in(contents->bytes.items + j * word, word, layouts[i].is_big_endian);
        if (!words[0] && words[1] == 3 && !words[2] && words[3] && !words[4])
            return layouts[i];
    }
    return (struct layout){0};
}

static bool recognises(const struct contents *head)
{
    return layout_of(head).word;
}

static uint64_t address_in(const struct cpu_profile *cpu, const struct stack *stack, size_t level)
{
    return level < stack->depth ? integer_in(stack->addresses + level * cpu->layout.word,
                                             cpu->layout.word, cpu->layout.is_big_endian)
                                : 0;
}

static void read_stacks(struct cpu_profile *cpu, struct reader *in)
{
    const size_t word = cpu->layout.word;

    for (;;) {
        struct stack stack = {.samples = read_integer(in, word)};

        stack.depth = read_checked_count(in, read_integer(in, word), word);
        stack.addresses = read_bytes(in, stack.depth * word);
        if (!stack.addresses || (!stack.samples && stack.depth == 1))
            return;
        if (stack.samples > UINT32_MAX || !stack.depth)
            import_fail(cpu->import, "the record of a stack is damaged");
        else
            array_push(&cpu->stacks, stack);
    }
}

static struct frame frame_at(struct cpu_profile *cpu, uint64_t address, bool is_return)
{
    return mapped_frame(cpu->import, &cpu->files, address, is_return);
}

/* Some versions leave the signal's own frames just after the innermost.  A caller that nearly all
   stacks share may as well be main, so it must also lie where those frames do.  */
static bool is_handler(struct cpu_profile *cpu, size_t level, uint64_t *address)
{
    size_t lead = 0;
    size_t sharing = 0;

    ARRAY_EACH (stack, &cpu->stacks) {
        *address = lead ? *address : address_in(cpu, stack, level);
        lead = *address == address_in(cpu, stack, level) ? lead + 1 : lead - 1;
    }
    ARRAY_EACH (stack, &cpu->stacks)
        sharing += *address == address_in(cpu, stack, level);

    const struct frame frame = frame_at(cpu, *address, false);
    return sharing >= cpu->stacks.count - cpu->stacks.count / 32 &&
           (strstr(frame.function, "prof_handler") || strstr(frame.function, "ProfileHandler") ||
            strstr(frame.function, "restore_rt") ||
            (frame.module &&
             (strstr(frame.module, "/libprofiler") || strstr(frame.module, "/libpthread"))));
}

static void add_stacks(struct cpu_profile *cpu, uint64_t period)
{
    struct import *import = cpu->import;
    const uint32_t thread = import_only_thread(import);
    uint64_t handlers[MOST_HANDLER_FRAMES] = {0};
    size_t count = 0;

    while (count < MOST_HANDLER_FRAMES && is_handler(cpu, count + 1, &handlers[count]))
        count++;
    ARRAY_EACH (stack, &cpu->stacks) {
        size_t first_caller = 1;
        uint32_t code = NO_INDEX;

        for (size_t i = 0; i < count; i++)
            first_caller += address_in(cpu, stack, first_caller) == handlers[i];
        first_caller += address_in(cpu, stack, first_caller) == address_in(cpu, stack, 0);
        for (size_t level = stack->depth; level-- > first_caller;)
            code = import_frame(import, code, frame_at(cpu, address_in(cpu, stack, level), true));
        code = import_frame(import, code, frame_at(cpu, address_in(cpu, stack, 0), false));
        profile_add_samples(
            import->profile, place_of(code, thread, EXTENT_STACK),
            profile_event(import->profile,
                          (struct sampled_event){"cpu-clock", "ns", 1000 * period, true, 0}),
            stack->samples, 1000 * period);
    }
}

static void read_cpu_profile(struct import *import)
{
    struct cpu_profile cpu = {import, .layout = layout_of(&import->contents)};
    struct reader in = reader_of(import, cpu.layout.is_big_endian);

    read_bytes(&in, 3 * cpu.layout.word);

    const uint64_t microseconds = read_integer(&in, cpu.layout.word);
    if (microseconds > UINT32_MAX)
        import_fail(import, "the sampling period is damaged");
    read_bytes(&in, cpu.layout.word);
    read_stacks(&cpu, &in);
    if (!import->has_failed)
        cpu.files = mapped_parse((char *)import->contents.bytes.items + in.next);
    add_stacks(&cpu, microseconds);
    array_free(&cpu.stacks);
    mapped_free(&cpu.files);
}

const struct importer gperftools_importer = {"gperftools", .recognises = recognises,
                                             .read_bytes = read_cpu_profile};
