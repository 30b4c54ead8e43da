/* The files that processes run code from.  Each is kept open while it is in use, so that it can be
 * deleted or rebuilt while the recording goes on.  */
#ifndef TAGPROF_RECORDER_PROCESS_MODULE_H
#define TAGPROF_RECORDER_PROCESS_MODULE_H

#include "lib/isa/instruction.h"
#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/kernel/proc.h"
#include "runtime/recorder/write/output.h"

#include <elfutils/libdw.h>

/* How a process's sites find their sheets; see lib/abi/sheet.h.  It only ever goes up.  */
enum site_form {
    FORM_PLAIN, /* Each thread has only its slab.  */
    FORM_BY_BASE,
    FORM_BY_OFFSET,
    FORM_COUNT,
};

struct probe {
    const struct dictionary_function *function;
    uint32_t index; /* Among its values.  */
};

/* What frame-rules.c has read of a module.  */
struct frame_tables {
    bool is_open;
    Dwarf_CFI *eh_frame;
    Dwarf *debug;
    struct table rules; /* By address.  */
};

/* One of an allocator's functions.  */
struct allocator_entry {
    uint64_t start;
    uint64_t end;
    unsigned kind; /* An allocator_kind, or ALLOCATOR_KINDS for one that only calls another.  */
    enum {
        SERVES_NONE,
        SERVES_NEW,
        SERVES_ALIGNED_NEW
    } serves; /* In place of operator new.  */
};

struct code_name {
    uint64_t start;
    uint64_t size;
    char *text;
};

struct module {
    char *path;
    int descriptor; /* -1 for code that is in no ELF file we can open, and while it is closed.  */
    bool is_used;   /* See idle-modules.c.  */
    bool has_tags;
    bool has_names;
    bool has_chosen_timers;
    struct binary binary;
    unsigned absent_hooks; /* The hook_sets that it is known to need none of.  */
    uint32_t number;       /* In the recording, once it is used there.  */

    struct table unnamed;   /* The sampled addresses that its dictionary does not cover.  */
    struct table shown;     /* The entries of the functions in it that ran or were sampled.  */
    uint32_t shown_written; /* How many of those have their code in the recording.  */

    ARRAY(struct code_name) names; /* For checkpoints, by address.  */
    struct table accesses;         /* By address; see data-address.h.  */
    struct table steps;            /* By address; see epilogue.c.  */
    struct frame_tables frame_tables;

    /* Each function's first counter, and then their number in all.  Empty until it is counted.  */
    number_array first_counters;
    detour_array detours[FORM_COUNT][2]; /* Of each annex; the second is for small sheets.  */
    byte_array checks;                   /* See guards.h.  */
    enum function_state {
        FUNCTION_LEFT_OUT,
        FUNCTION_CHOSEN,
        FUNCTION_DESCRIBED
    } * function_states;
    bool is_known_as_counted;        /* To the recording.  */
    ARRAY(struct timer_step) timers; /* Those of the level that is timed, site by site.  */

    ARRAY(struct probe) probes; /* Those that are not fixed, in the functions that are counted.  */

    /* For --heap; see heap/allocators.h.  */
    ARRAY(struct allocator_entry) allocators;
    bool has_sought_allocators;
    bool has_own_malloc;
    number_array diverted; /* The places in its code that are patched for them, in order.  */
};

struct module_cache {
    struct output *output;
    struct table modules;
    uint32_t newly_opened; /* Files, since the idle ones were closed.  */
    time_t not_before;     /* When the processes started at the earliest, or 0.  */
};

/* The module of a mapping in process PID.  */
struct module *module_find(struct module_cache *cache, pid_t pid, const struct mapped_file *mapped);
void module_cache_free(struct module_cache *cache);

/* Writes the symbols of a module that no process uses, and closes its file until it is next found.
 */
void module_close(struct module *module, struct output *output);

static inline struct module *module_at(const struct module_cache *cache, uint32_t index)
{
    return table_value(&cache->modules, index);
}

static inline bool module_is_instrumented(const struct module *module)
{
    return module->binary.dictionary.functions.count > 0;
}

uint32_t module_number(struct module *module, struct output *output);

/* What to subtract from an address in MAPPED to get the address in the file.  */
uint64_t module_bias(const struct module *module, const struct mapped_file *mapped);

/* Decodes the instruction at ADDRESS in its file.  False if there is none.  */
bool module_decode(struct module *module, uint64_t address, struct instruction *decoded);

/* symbols.c: writes what the symbol and line tables know of the unnamed addresses, and the code of
   those functions and of the shown ones.  */
void module_write_symbols(struct module *module, struct output *output);
void module_forget_names(struct module *module);

/* Whether it is glibc's dynamic linker.  */
bool module_is_linker(const struct module *module);

#endif
