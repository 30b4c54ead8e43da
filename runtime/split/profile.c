#include "runtime/split/profile.h"

#include "lib/abi/stub.h"

#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum {
    KNOWN_FLOWS = 4096,
    LONGEST_CALLER = 500,
};

static const char stage_level[] = "stage";
static const char call_level[] = "call";

struct stage_name name_of_stage(const struct stage *stage)
{
    struct stage_name name = {stage->calls[0]->site, stage->calls[0]->site};

    /* By lines, so that a loop's stage has one name wherever in the loop it starts.  */
    for (size_t i = 1; i < stage->call_count; i++) {
        const struct split_site *site = stage->calls[i]->site;
        name.first = site->line < name.first->line ? site : name.first;
        name.last = site->line > name.last->line ? site : name.last;
    }
    return name;
}

static char *append_line(char *end, char separator, size_t line)
{
    char digits[20];
    size_t count = 0;

    do {
        digits[count++] = (char)('0' + line % 10);
    } while (line /= 10);
    *end++ = separator;
    while (count)
        *end++ = digits[--count];
    return end;
}

/* Every run of a stage spells its name, and snprintf would be a third of what a short one adds.  */
char *spell_stage(struct stage_name name, char *text)
{
    char *end = text;

    for (const char *caller = name.first->caller; *caller && end < text + LONGEST_CALLER;)
        *end++ = *caller++;
    end = append_line(end, ':', name.first->line);
    if (name.last->line != name.first->line)
        end = append_line(end, '-', name.last->line);
    *end = '\0';
    return text;
}

static char *spell_call(const struct split_site *site, char *text)
{
    snprintf(text, NAME_SIZE, "%.250s%cat=%.300s:%zu", site->callee, PARAMETER_MARK, site->file,
             site->line);
    return text;
}

uint64_t profile_stage_tag(const struct stage *stage)
{
    char text[NAME_SIZE];

    return stage->calls[0]->site->intern(stage_level, spell_stage(name_of_stage(stage), text));
}

static uint64_t register_with(uint64_t tag)
{
    const uint64_t level = (tag >> TAG_LEVEL_SHIFT) - 1;
    const uint64_t mask = level < REGISTER_LEVELS ? field_mask(level) : 0;

    return (profile_tags() & ~mask) | (tag & mask);
}

uint64_t profile_call_tags(struct split_site *site)
{
    uint64_t tag = __atomic_load_n(&site->tag, __ATOMIC_RELAXED);
    char text[NAME_SIZE];

    if (!tag) {
        tag = site->intern(call_level, spell_call(site, text));
        __atomic_store_n(&site->tag, tag, __ATOMIC_RELAXED);
    }
    return register_with(tag);
}

uint64_t profile_task_tags(const struct stage *stage, enum task task)
{
    static const char *const names[TASK_COUNT] = {"(split)", "(merge)"};
    static uint64_t tags[TASK_COUNT]; /* A process has one registry, for good.  */
    uint64_t tag = __atomic_load_n(&tags[task], __ATOMIC_RELAXED);

    if (!tag) {
        tag = stage->calls[0]->site->intern(call_level, names[task]);
        __atomic_store_n(&tags[task], tag, __ATOMIC_RELAXED);
    }
    return register_with(tag);
}

/* A recorder is told of each flow once a second, which is cheap, and serves one that attaches.  */
static bool is_news(struct stage_name from, struct stage_name to)
{
    static atomic_uint_least64_t known[KNOWN_FLOWS];
    const uint64_t sites[] = {(uintptr_t)from.first, (uintptr_t)from.last, (uintptr_t)to.first,
                              (uintptr_t)to.last};
    const uint64_t hash = hash_of_words(sites, sizeof sites / sizeof *sites);
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);

    const uint64_t entry = hash + time.tv_sec;
    return atomic_exchange_explicit(&known[hash % KNOWN_FLOWS], entry, memory_order_relaxed) !=
           entry;
}

static void declare(const struct split_site *site, const char *level, const char *from,
                    const char *to)
{
    char text[3 * NAME_SIZE];

    snprintf(text, sizeof text, "%s" FLOW_SEPARATOR "%s" FLOW_SEPARATOR "%s", level, from, to);
    site->metadata(FLOW_KEY, text);
}

static void declare_flow(const struct past_write *write, const struct split_site *reader,
                         struct stage_name stage)
{
    char from[NAME_SIZE];
    char to[NAME_SIZE];

    if (write->site != reader &&
        is_news((struct stage_name){write->site, NULL}, (struct stage_name){reader, NULL}))
        declare(reader, call_level, spell_call(write->site, from), spell_call(reader, to));
    if ((write->stage.first != stage.first || write->stage.last != stage.last) &&
        is_news(write->stage, stage))
        declare(reader, stage_level, spell_stage(write->stage, from), spell_stage(stage, to));
}

static const struct past_write *last_write(const struct flow_history *history, struct shape memory)
{
    for (size_t age = 1; age <= MIN(history->count, REMEMBERED_WRITES); age++) {
        const struct past_write *write =
            &history->writes[(history->count - age) % REMEMBERED_WRITES];
        if (shapes_overlap(&write->memory, &memory))
            return write;
    }
    return NULL;
}

static struct shape place_of(const struct operand *operand)
{
    return shape_of_bytes((uintptr_t)operand->place, operand->place ? operand->declared->size : 0);
}

/* A `mut` argument may be only written.  Then it has a flow from the writer before, which is still
   an order that the calls must keep.  */
void profile_flows(struct flow_history *history, const struct stage *stage)
{
    const struct stage_name name = name_of_stage(stage);

    for (size_t i = 0; i < stage->call_count; i++) {
        struct call *call = stage->calls[i];

        EACH_ARGUMENT (argument, call) {
            const struct past_write *write = last_write(history, argument->memory);
            if (!write && operand_has(argument, SPLIT_IN_PLACE))
                write = last_write(history, place_of(argument));
            if (write)
                declare_flow(write, call->site, name);
        }
        EACH_OPERAND (operand, call) {
            const bool is_in_place = operand->source || operand == call_result(call);
            if (operand == call_result(call) ? operand->place != NULL
                                             : operand_has(operand, SPLIT_MUT))
                history->writes[history->count++ % REMEMBERED_WRITES] = (struct past_write){
                    is_in_place ? place_of(operand) : operand->memory, call->site, name};
        }
    }
}
