/* A module of a recording, as a source of codes and of facts about counts.  */
#ifndef TAGPROF_PROFILE_RECORDED_MODULE_H
#define TAGPROF_PROFILE_RECORDED_MODULE_H

#include "lib/format/dictionary.h"
#include "lib/format/recording.h"
#include "lib/profile/profile.h"

/* The instructions of a function that have the same code, tags and frequency.  */
struct function_part {
    uint32_t code;
    uint32_t tags;
    uint32_t edge;
};

/* How often each edge ran, in the thread and phase of PLACE.  */
struct function_run {
    struct fact place;
    int64_t *frequencies;
};

struct code_piece {
    uint64_t address;
    byte_array bytes;
};

/* A function that one of another's VALUES called, COUNT times in so many EXECUTIONS.  */
struct recorded_target {
    uint32_t value;
    const char *symbol; /* Null, with no count, in the one that has the executions.  */
    uint64_t count;
    uint64_t executions;
};

struct recorded_function {
    ARRAY(struct recorded_target) targets; /* If the loading keeps code.  */
    ARRAY(struct function_run) runs;       /* If the loading keeps code.  */
    struct table parts;                    /* With the number of instructions in each.  */
    bool has_parts;
    bool is_left_out;
};

struct recorded_module {
    uint32_t name;
    uint32_t first_copy;
    byte_array section;
    struct dictionary dictionary;
    struct recorded_function *functions;
    struct table symbols;            /* A struct code for addresses outside the dictionary.  */
    struct table demangled;          /* By the linker's name.  */
    ARRAY(struct code_piece) pieces; /* If the loading keeps code; by address, once it is done.  */
    struct table tallies;            /* Until source_counts_finish.  */
    bool is_counted;
};

static inline struct recorded_function *recorded(const struct recorded_module *module,
                                                 const struct dictionary_function *function)
{
    return &module->functions[function - module->dictionary.functions.items];
}

bool recorded_module_init(struct recorded_module *module, struct profile *profile,
                          const struct module_record *record, struct failure *failure);
void recorded_module_free(struct recorded_module *module);

void recorded_module_add_symbol(struct recorded_module *module, struct profile *profile,
                                const struct symbol_record *record);

void recorded_module_start_counting(struct recorded_module *module,
                                    const struct counting_record *record);

/* The function that starts at ENTRY, or null.  */
const struct dictionary_function *recorded_module_function(const struct recorded_module *module,
                                                           uint64_t entry);

/* As profile_demangled, but faster.  */
uint32_t recorded_module_name(struct recorded_module *module, struct profile *profile,
                              const char *name);

/* The code at ADDRESS, as called from CALLER.  */
uint32_t recorded_module_code(struct recorded_module *module, struct profile *profile,
                              uint64_t address, uint32_t caller);

/* The tags that FUNCTION has in a CONTEXT.  */
uint32_t recorded_module_tags(const struct recorded_module *module, struct profile *profile,
                              const struct dictionary_function *function, uint32_t context);

uint32_t recorded_unit_tags(struct profile *profile, const struct dictionary_unit *unit,
                            uint32_t context);

/* These are false if the record does not fit the dictionary.  *IS_CONSISTENT becomes false if the
   counters describe no possible run.  PLACE gives the thread and phase of the new facts.  */
bool recorded_module_add_instructions(struct recorded_module *module, struct profile *profile,
                                      const struct instructions_record *record);
bool recorded_module_add_counters(struct recorded_module *module, struct profile *profile,
                                  const struct counters_record *record, struct fact place,
                                  bool *is_consistent);

/* Adds a zero for everything that has counters, so that reports can list what never ran.  */
void recorded_module_add_zeros(struct recorded_module *module, struct profile *profile);

#endif
