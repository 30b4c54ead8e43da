/* The optional part of a profile that is its code: each executable or library with its dictionary,
   its machine code, and how often each edge of its flow graphs ran.  A build that many processes or
   recordings ran is one module.  */
#ifndef TAGPROF_PROFILE_MODULE_H
#define TAGPROF_PROFILE_MODULE_H

#include "lib/format/dictionary.h"
#include "lib/format/recording.h"
#include "lib/profile/profile.h"

/* The tags that code has by where it is written.  */
struct own_tags {
    uint32_t all;
    uint32_t firm; /* Without those that yield to a run-time tag.  */
};

/* The instructions of a function that have the same code, tags and frequency.  */
struct function_part {
    uint32_t code;
    struct own_tags tags;
    uint32_t linked; /* All its tags, and those that links add.  */
    uint32_t edge;
    uint64_t instructions;
    uint32_t repeat; /* How many earlier parts differ from it only in their tags.  */
};

/* How often each edge ran, in the thread and phase of PLACE, and under its tags.  */
struct function_run {
    struct place place;
    int64_t *frequencies;
};

/* A function that one of another's VALUES called, COUNT times in so many EXECUTIONS.  */
struct recorded_target {
    uint32_t value;
    const char *symbol; /* Null, with no count, in the one that has the executions.  */
    uint64_t count;
    uint64_t executions;
};

struct module_function {
    ARRAY(struct recorded_target) targets; /* These two only if the loading keeps code.  */
    ARRAY(struct function_run) runs;
    ARRAY(struct function_part) parts; /* Once it has run.  */
    bool is_counted;                   /* Its counters were on.  */
};

struct code_piece {
    uint64_t address;
    byte_array bytes;
};

struct profile_module {
    uint32_t name;
    uint32_t directory; /* Of its first run, for the units that do not know where they were made. */
    uint64_t build;     /* A hash of its build id and its dictionary.  */
    uint32_t first_copy; /* From that, so that a function has one copy number in every profile.  */
    bool is_counted;
    byte_array section;
    struct dictionary dictionary;
    struct module_function *functions;
    struct table symbols;            /* A struct code for addresses outside the dictionary.  */
    struct table strings;            /* What the profile has for the dictionary's strings.  */
    ARRAY(struct code_piece) pieces; /* By address, if the loading keeps code.  */
};

/* Copy numbers of modules are at least this.  */
#define LEAST_COPY (1u << 30)

static inline struct module_function *module_function(const struct profile_module *module,
                                                      const struct dictionary_function *function)
{
    return &module->functions[function - module->dictionary.functions.items];
}

/* The module of RECORD, as run in DIRECTORY, which is added if it is new; or null.  One of the
   FIRST_FEW modules, which earlier recordings had, serves for the same build at any path.  */
struct profile_module *profile_module(struct profile *profile, const struct module_record *record,
                                      uint32_t directory, size_t first_few,
                                      struct failure *failure);
void profile_module_free(struct profile_module *module);

void module_add_symbol(struct profile_module *module, struct profile *profile,
                       const struct symbol_record *record);

/* The function that starts at ENTRY, or null.  */
const struct dictionary_function *module_function_at(const struct profile_module *module,
                                                     uint64_t entry);

/* The function whose code has that COPY number in the module NAME, which is FOUND too; or null.  */
const struct dictionary_function *profile_compiled(const struct profile *profile, uint32_t name,
                                                   uint32_t copy, struct profile_module **found);

/* The profile's string for a STRING of UNIT that is a linker's name, and for one that is a file. */
uint32_t module_name(struct profile_module *module, struct profile *profile,
                     const struct dictionary_unit *unit, uint32_t string);
uint32_t module_file(struct profile_module *module, struct profile *profile,
                     const struct dictionary_unit *unit, uint32_t string);

/* The code of a RANGE of FUNCTION, as called from CALLER.  */
uint32_t module_range_code(struct profile_module *module, struct profile *profile,
                           const struct dictionary_function *function,
                           const struct dictionary_range *range, uint32_t caller);

/* The same for FUNCTION's entry.  */
uint32_t module_entry_code(struct profile_module *module, struct profile *profile,
                           const struct dictionary_function *function, uint32_t caller);

/* The code at ADDRESS, as called from CALLER.  MODULE may be null.  */
uint32_t module_code(struct profile_module *module, struct profile *profile, uint64_t address,
                     uint32_t caller);

/* The tags of a CONTEXT of UNIT.  */
uint32_t unit_tags(struct profile *profile, const struct dictionary_unit *unit, uint32_t context);
struct own_tags unit_own_tags(struct profile *profile, const struct dictionary_unit *unit,
                              uint32_t context);

#endif
