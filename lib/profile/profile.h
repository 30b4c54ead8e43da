/* The one in-memory profile.  Every input becomes one, and every report reads one.

   It is a list of facts.  A fact is a value of one metric for some code (with its callers), in a
   thread, under a set of tags, in a phase of the run.  Any of these may be NO_INDEX, for unknown
   or none.  Text is held as numbers in the profile's string table.  What other profilers
   measure stands beside the facts; see measured.h.  */
#ifndef TAGPROF_PROFILE_PROFILE_H
#define TAGPROF_PROFILE_PROFILE_H

#include "lib/base/failure.h"
#include "lib/profile/measured.h"

#include <stdio.h>

/* A place in the code.  An inlined call is a level of the call path like any other.  */
struct code {
    uint64_t address; /* In its module, if it was sampled there and the loading keeps code.  */
    uint32_t caller;
    uint32_t module;
    uint32_t symbol;
    uint32_t function;
    uint32_t file;
    uint32_t line;
    uint32_t physical_file; /* Whatever #line says.  */
    uint32_t physical_line;
    uint32_t home; /* The file that defines the function.  */
    uint32_t block;
    uint32_t copy;  /* Tells apart compiled functions that have the same names.  */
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

/* A parameter and its value take this form too.  */
struct profile_tag {
    uint32_t level;
    uint32_t name;
};

/* Reports know it as OWNER.KEY.  Its owner is a level, or a scope of metadata.  */
struct parameter {
    uint32_t owner;
    uint32_t key;
};

enum metric {
    METRIC_INSTRUCTIONS,
    METRIC_EXECUTIONS,   /* Of the code's block.  */
    METRIC_SYMBOL_CALLS, /* These two stand at a function's entry.  */
    METRIC_FUNCTION_CALLS,
    /* With counters=source, executions and function calls are those of the source: their code has
       no symbol and no block.  The executions of the machine code are then these.  */
    METRIC_COMPILED_EXECUTIONS,
    METRIC_ENTRIES,  /* Into the tag at the level that the code's function names.  */
    METRIC_BRANCHES, /* The code's block tells the choice, and its frame the way that was taken.  */
    METRIC_FIRST_EVENT, /* Samples of each event, from here on.  */
};

struct fact {
    uint32_t code;
    uint32_t thread;
    uint32_t cpu;
    uint32_t tags;
    uint32_t phase;
    uint32_t metric;
    uint64_t value;
};

/* One sample of the first event.  */
struct sample_moment {
    uint64_t time; /* In nanoseconds; each run starts where the one before ended.  */
    uint64_t address;
    uint32_t fact;
    uint32_t access; /* An access_kind.  */
};

struct phase_end {
    uint64_t time;
    uint32_t name;
};

/* Data flow from a tag to another of its level.  Each is a set, with any parameters.  */
struct data_flow {
    uint32_t level;
    uint32_t from;
    uint32_t to;
};

/* What loading is to keep beyond the facts, and to leave out.  */
struct loading {
    bool keeps_moments;
    bool keeps_code;
    uint64_t
        from; /* If UNTIL is not 0, only the samples between these times are kept, and no counts. */
    uint64_t until;
    void (*show_progress)(const char *path, double part); /* The last call has 1.  */
};

/* About how long an entry took, in nanoseconds, and how many did.  */
struct duration {
    uint64_t length;
    uint64_t count;
};

/* Entries to a tag, as `record --latency` timed them.  */
struct timed_entries {
    struct fact place; /* With no code and no value.  */
    uint64_t count;
    uint64_t wall; /* While the tag was the innermost of its level.  */
    uint64_t cpu;
    uint64_t total_wall;
    ARRAY(struct duration) durations;
};

struct value_count {
    uint32_t value; /* As text: a number, or the name of a function.  */
    uint64_t count;
};

/* What a statement's operand was in some of its executions.  No value occurred more than ERROR
   times beyond its count, which is 0 if it is not listed.  */
struct value_profile {
    struct fact place; /* Its value is the executions; its code's block tells the statement.  */
    uint32_t kind;     /* A value_kind.  */
    uint64_t error;
    ARRAY(struct value_count) counts;
};

/* How far the counted metrics can be trusted.  Samples are always estimates.  */
enum exactness {
    COUNTS_NONE,
    COUNTS_EXACT,
    COUNTS_APPROXIMATE
};

struct profile_event {
    const char *name;
    const char *unit;
    uint64_t period;
    bool with_kernel;
    uint64_t unattributed;
};

struct profile_metadata {
    const char *key;
    const char *value;
};

struct scoped_metadata {
    const char *scope; /* "thread", "phase" or "timer".  */
    const char *owner; /* As reports know it; null if it has no name.  */
    struct profile_metadata entry;
};

struct profile_input {
    const char *path;
    const char *format; /* RECORDING_FORMAT, or the name of another profiler's.  */
};

#define RECORDING_FORMAT "tagprof"

struct embedded_source {
    byte_array text;
    bool is_ambiguous; /* Several files had its name.  */
};

/* In nanoseconds.  */
struct run_times {
    uint64_t wall;
    uint64_t user;
    uint64_t system;
    uint64_t blocked;
};

/* Reports take time and memory for each level in each row.  */
enum {
    MOST_LEVELS = 256
};

struct profile {
    struct loading loading;
    struct table strings;
    struct table codes;    /* Of struct code.  */
    struct table tag_sets; /* Of lists of struct profile_tag, ordered by level.  */
    ARRAY(struct profile_thread) threads;
    ARRAY(struct profile_event) events;
    ARRAY(struct fact) facts;
    ARRAY(struct timed_entries) timings;
    ARRAY(struct value_profile) values;
    ARRAY(struct sample_moment) moments;
    ARRAY(struct phase_end) phase_ends;
    struct table flows; /* Of struct data_flow.  */
    ARRAY(struct recorded_module *) modules;
    struct measured measured;

    index_array levels;          /* All of them.  */
    index_array declared_levels; /* Those that the program put in order, outermost first.  */
    index_array timed_levels;
    struct table parameters;    /* By name.  */
    struct table linkage_names; /* Of the functions whose names were demangled.  */
    struct table sources;       /* By path.  */
    struct table inlined;       /* The source functions whose calls are not all counted.  */
    uint32_t copies;

    ARRAY(struct profile_input) inputs; /* The files that were read.  */
    struct table numbered_threads;      /* The index of each, by rank, pid and tid.  */
    uint32_t input_count;
    uint32_t import_count;      /* Those of them that other profilers wrote.  */
    enum exactness counts;      /* Of the facts.  */
    bool has_concurrent_inputs; /* The ranks of one run.  */
    struct table ranks;         /* Of the recordings so far, as strings' numbers.  */
    bool lacks_stacks;
    bool lacks_physical_lines;
    bool has_instrumented_code;
    struct run_times times;
    uint64_t lost_samples;
    uint64_t throttled;
    ARRAY(struct profile_metadata) metadata;
    ARRAY(struct scoped_metadata) scoped_metadata;
    string_array notices;
    struct table remarks; /* Those two again, to find repeats; a notice has no key.  */
};

/* Null and empty TEXT are NO_INDEX, and NO_INDEX is null.  */
uint32_t profile_string(struct profile *profile, const char *text);
const char *profile_text(const struct profile *profile, uint32_t string);

/* The name that the source gives to what the linker calls NAME.  */
uint32_t profile_demangled(struct profile *profile, const char *name);

uint32_t profile_code(struct profile *profile, struct code code);

/* The code that is just the function NAME, a string's number, as called from CALLER.  */
struct code code_of_function(uint32_t name, uint32_t caller);

/* The thread RANK.PROCESS.THREAD of another profiler, which is added if it is new.  */
uint32_t profile_numbered_thread(struct profile *profile, uint32_t rank, uint32_t process,
                                 uint32_t thread);

/* The number of the event of that name, which is added if it is new.  */
uint32_t profile_event(struct profile *profile, struct profile_event event);

/* The value of the key "thread" for THREAD, as a string of the profile.  */
uint32_t profile_thread_label(struct profile *profile, uint32_t thread);

static inline const struct code *profile_code_at(const struct profile *profile, uint32_t code)
{
    return table_key(&profile->codes, code);
}

bool profile_has_level(const struct profile *profile, uint32_t level);
bool profile_is_timed(const struct profile *profile, uint32_t level);

/* Levels beyond MOST_LEVELS are left out, with a notice.  */
void profile_add_level(struct profile *profile, uint32_t level);
void profile_declare_levels(struct profile *profile, const index_array *levels);

/* The levels, outermost first: as declared, and otherwise by how much of the run they cover.  */
index_array profile_ordered_levels(const struct profile *profile);

/* The samples of the first event, and the nanoseconds that each stands for, or 0.  */
uint64_t profile_samples(const struct profile *profile);
double profile_sample_time(const struct profile *profile);

/* How far all counts can be trusted, the calls that other profilers counted too.  */
enum exactness profile_exactness(const struct profile *profile);

static inline bool profile_is_imported(const struct profile *profile)
{
    return profile->import_count && profile->import_count == profile->input_count;
}

/* What the linker calls the symbol or function NAME.  */
const char *profile_linkage_name(const struct profile *profile, uint32_t name);

/* These ignore what the profile has already.  */
void profile_add_metadata(struct profile *profile, const char *key, const char *value);
void profile_add_notice(struct profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The first value of KEY, or null.  */
const char *profile_metadata_value(const struct profile *profile, const char *key);

/* Adds the recording at PATH.  If it is damaged this fails, yet adds what came before the damage.
 */
bool profile_load_recording(struct profile *profile, const char *path, struct failure *failure);
bool profile_load_recording_from(struct profile *profile, FILE *file, const char *path,
                                 struct failure *failure);

/* What each recording adds, whether it comes from a file or from the database.  The first is called
   before the recording is counted among the inputs.  */
void profile_merge_counts(struct profile *profile, enum exactness counts);
struct embedded_source *profile_add_source(struct profile *profile, const char *path,
                                           const void *text, size_t size);

void profile_free(struct profile *profile);

#endif
