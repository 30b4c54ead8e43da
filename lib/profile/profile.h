/* The one profile in memory.  Recordings, other profilers' files and stored trials all become one,
   and a view asks what it has, never where it came from.

   Its core is facts: amounts of metrics (metric.h) at places (facts.h).  A place is some code with
   its callers, a thread, a set of tags (tags.h), a phase and a CPU.  Optional parts give each
   sample's moment, and the machine code (module.h).  Text is held as numbers in a table of
   strings.  */
#ifndef TAGPROF_PROFILE_PROFILE_H
#define TAGPROF_PROFILE_PROFILE_H

#include "lib/base/failure.h"
#include "lib/profile/facts.h"
#include "lib/profile/run.h"

/* A point in the code.  An inlined call is a level of the call path like any other.  Files are
   paths, and functions are names; names.h has what reports call them.  */
struct code {
    uint64_t address; /* In its module, at an EXTENT_DETAIL or in a listing; otherwise 0.  */
    uint32_t caller;
    uint32_t module;
    uint32_t symbol;
    uint32_t function;
    uint32_t file;
    uint32_t line;
    uint32_t physical_file; /* Whatever #line says.  */
    uint32_t physical_line;
    uint32_t home; /* The file that defines the function, if that is known.  */
    uint32_t block;
    uint32_t copy;  /* Tells apart a module's compiled functions that have the same names.  */
    uint32_t frame; /* And within one, the inlined copies of a source function.  */
};

struct profile_thread {
    uint32_t pid;
    uint32_t tid;
    uint32_t name;
    uint32_t host;
    uint32_t rank;
    /* PID and TID are not the system's: they count the processes of the rank, and their threads,
       from 0.  Reports know the thread as RANK.PID.TID, as TAU does.  */
    bool is_numbered;
};

/* What a file says of a function beyond its name.  Strings are NO_INDEX and numbers 0 if unknown.
 */
struct description {
    uint32_t short_name; /* Without its position and parameters.  */
    uint32_t groups;     /* Joined by '|'.  */
    uint32_t file;
    uint32_t line;
    uint32_t last_line;
    uint32_t column;
    uint32_t last_column;
};

/* About how long some of the entries at an EXTENT_TIMED took, in nanoseconds.  */
struct duration {
    uint64_t length;
    uint64_t count;
    uint32_t place;
};

/* By how many BYTES the live blocks of a process and some tags changed, up to TIME.  */
struct heap_change {
    uint64_t time;
    int64_t bytes;
    struct place place;
};

struct value_count {
    uint32_t value; /* As text: a number, or the name of a function.  */
    uint64_t count;
};

/* What a statement's operand was in some of its executions.  No value occurred more than ERROR
   times beyond its count, which is 0 if it is not listed.  */
struct value_profile {
    struct place place; /* Its code's block tells the statement.  */
    uint32_t kind;      /* A value_kind.  */
    uint64_t executions;
    uint64_t error;
    ARRAY(struct value_count) counts;
};

struct embedded_source {
    byte_array text;
    bool is_ambiguous; /* Several files had its path.  */
};

/* What a view needs of its inputs.  A zeroed one keeps all sums, and no optional part.  */
struct loading {
    bool keeps_moments;
    bool keeps_code;
    bool omits_unrun_lines; /* Otherwise a line that never ran has a count of 0.  */
    bool has_sums;          /* They are there already, so inputs add only the optional parts.  */
    /* If UNTIL is not 0, only the samples between these times are kept, and no counts.  */
    uint64_t from;
    uint64_t until;
    /* A bit for each kind of key that the view does not use, and its conditions on threads, whose
       keys do not count as used.  See fold.h.  */
    unsigned unused_keys;
    const struct condition_array *thread_conditions;
    const struct condition_array *level_conditions;
    bool may_part_tags; /* The view has counts for tags and for code, but not for both at once.  */
    void (*show_progress)(const char *path, double part); /* The last call has 1.  */
};

#define TIMELESS_NOTICE                                                                  \
    "only samples and waits have times, so --time leaves out counts, timed entries and " \
    "allocations"

struct profile {
    struct loading loading;
    struct run run;
    struct table strings;

    ARRAY(struct metric) metrics;
    index_array roles[ROLE_COUNT]; /* The metrics in each.  */
    uint32_t chosen_metric;        /* As the main one, or NO_INDEX.  */
    struct profile_tables *tables; /* The facts, and the names of code.  */

    struct table codes;        /* Of struct code.  */
    struct table descriptions; /* By a function's name.  */
    struct table inlined;      /* The names of the functions whose calls are not all counted.  */
    ARRAY(struct profile_thread) threads;
    struct table thread_numbers;
    struct table tag_sets;       /* Of lists of struct profile_tag, ordered by level.  */
    index_array levels;          /* All of them.  */
    index_array declared_levels; /* Those that the program put in order, outermost first.  */
    index_array timed_levels;
    struct table parameters; /* By name.  */
    struct table flows;      /* Of struct data_flow.  */

    /* What cannot be summed as facts are.  */
    ARRAY(struct duration) durations;
    ARRAY(struct value_profile) values;
    struct table counters; /* See statistics.h.  */

    /* The optional parts.  */
    ARRAY(struct moment) moments;
    ARRAY(struct span) spans; /* These two are kept with the moments.  */
    ARRAY(struct heap_change) heap_changes;
    ARRAY(struct profile_module *) modules;
    struct table sources; /* Of struct embedded_source, by path.  */

    bool lacks_stacks; /* Some samples have no callers but those that they were inlined into.  */
    bool lacks_call_edges; /* Some counted code does not say what it calls.  */
    bool lacks_physical_lines;
    bool has_instrumented_code;
    bool has_folded_threads; /* Some threads have others' counts.  */
    bool has_parted_tags;    /* Counts are for tags or for code, and not for both at once.  */
};

void profile_init(struct profile *profile, struct loading loading);
void profile_free(struct profile *profile);

/* Null and empty TEXT are NO_INDEX, and NO_INDEX is null.  The second frees TEXT.  */
uint32_t profile_string(struct profile *profile, const char *text);
uint32_t profile_take_string(struct profile *profile, char *text);
const char *profile_text(const struct profile *profile, uint32_t string);

/* The number of CODE, which is added if it is new.  */
uint32_t profile_code(struct profile *profile, struct code code);

/* One line of a block may have several written tags, and then runs once for all of them.  So its
   executions under each have a code of their own, the first CODE itself, with the REPEAT in the top
   of its frame.  Those of one code under the tags of different callers add up.  */
enum {
    REPEAT_SHIFT = 24
};
uint32_t profile_repeated_code(struct profile *profile, uint32_t code, uint32_t repeat);

static inline const struct code *profile_code_at(const struct profile *profile, uint32_t code)
{
    return table_key(&profile->codes, code);
}

/* The code that is just the function NAME, a string's number, as called from CALLER.  */
struct code code_of_function(uint32_t name, uint32_t caller);

/* The number of a thread, which is added if it is new: one of the system's, or RANK.PROCESS.THREAD.
   Each input has its own of the second kind, whose name and host it may set.  */
uint32_t profile_thread(struct profile *profile, struct profile_thread thread);
uint32_t profile_numbered_thread(struct profile *profile, uint32_t rank, uint32_t process,
                                 uint32_t thread);

/* The same for inputs that are parts of one run, whose NAME they all give.  */
uint32_t profile_thread_of_run(struct profile *profile, const char *name, uint32_t rank,
                               uint32_t process, uint32_t thread);

/* The value of the key "thread" for THREAD, as a string of the profile.  */
uint32_t profile_thread_label(struct profile *profile, uint32_t thread);

/* The first adds the description of FUNCTION if it is new; the second gives null for it.  */
struct description *profile_describe(struct profile *profile, uint32_t function);
const struct description *profile_description(const struct profile *profile, uint32_t function);

/* Adds COUNT entries at PLACE, an EXTENT_TIMED.  The self of WALL and the CPU time are those for
   which the tag was the innermost of its level.  */
void profile_add_timed_entries(struct profile *profile, uint32_t place, uint64_t count,
                               struct amount wall, uint64_t cpu);

struct embedded_source *profile_add_source(struct profile *profile, const char *path,
                                           const void *text, size_t size);

#endif
