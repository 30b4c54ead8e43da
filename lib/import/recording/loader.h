/* The state of loading one recording.

   A recording is written as the program runs, so names come after what they name: a phase's at its
   end, and symbols last of all.  It is therefore read twice.  The first reading takes its outline,
   and the second its amounts, each of which can then go straight to its place.  */
#ifndef TAGPROF_IMPORT_RECORDING_LOADER_H
#define TAGPROF_IMPORT_RECORDING_LOADER_H

#include "lib/import/recording/notes.h"
#include "lib/profile/module.h"

/* Its tags are its metadata, as parameters.  */
struct loaded_phase {
    uint32_t name;
    uint32_t tags;
};

struct loaded_process {
    ARRAY(struct loaded_phase) phases; /* The last has no end.  */
    size_t phase;                      /* Where the second reading is.  */
};

struct loaded_thread {
    struct profile_thread known;
    struct loaded_process *process;
    uint32_t tags;
    uint32_t number;  /* The profile's, once the outline is whole.  */
    uint32_t counted; /* The thread that has its counts; see lib/profile/fold.h.  */
};

/* Readings of one place are summed until one of another comes.  */
struct loaded_function {
    struct flow_solver solver;
    struct place place;
    uint64_t *counters;
    int64_t *frequencies; /* Null if no sum is under way.  */
    bool is_left_out;

    /* A server's processes mostly do the same, so a reading is solved once for all its REPEATS,
       which are not in the sum yet.  */
    number_array reading;
    int64_t *solution;
    uint64_t repeats;
};

struct loaded_module {
    struct profile_module *module;
    struct loaded_function *functions;
    ARRAY(struct code_piece) pieces; /* Those that the module lacks.  */
    struct table entries;            /* The functions that have readings, by their addresses.  */
    struct table folded;  /* The frequencies of functions under tags that stand for others.  */
    struct table tallies; /* Until source_counts_finish.  */
    bool is_counted;
};

struct loaded_event {
    uint32_t metric;
    uint64_t period;
};

/* Metadata of a thread, or of the PHASE that its process was in.  */
struct scoped_entry {
    enum metadata_scope scope;
    size_t thread;
    size_t phase;
    struct profile_metadata entry;
};

/* The arrays are indexed by the recording's numbers less one.  */
struct loader {
    struct profile *profile;
    const char *path;
    FILE *file;
    struct failure *failure;
    uint64_t records;

    size_t earlier_modules; /* The profile's, from other recordings.  */
    uint32_t host;
    uint32_t rank;
    uint32_t directory;
    struct run_times times;
    size_t readings;
    ARRAY(struct loaded_event) events;
    ARRAY(struct loaded_module) modules;
    ARRAY(struct loaded_thread) threads;
    struct table processes; /* By pid.  */
    tag_array tags;
    index_array tag_sets;
    ARRAY(struct scoped_entry) scoped;
    struct notes notes;

    uint64_t start;      /* In the profile's time.  */
    uint64_t time;       /* Of the last sample.  */
    uint64_t samples;    /* Those that were kept, of the profile's first event, */
    uint64_t cut_stacks; /* and those of them whose stacks are not whole.  */
    index_array codes;
    index_array depths;       /* Of the frames.  */
    struct table joined_tags; /* For a set and a place's own.  */
    struct table activities;  /* Until calls_finish.  */
    struct table entries;     /* Until entries_finish.  */
    bool follows_tags;        /* Its counts are kept apart by their callers' tags.  */
    bool is_exact;
    bool is_consistent;
    bool has_flight; /* A window began or ended in the middle of a block.  */
    bool has_source_counts;
    bool has_waits;
};

/* The item of ARRAY that a recording calls NUMBER, or null.  */
#define NUMBERED(array, number) ((number)-1 < (array)->count ? &(array)->items[(number)-1] : NULL)

static inline bool loader_malformed(struct loader *loader)
{
    return FAIL(loader->failure,
                "the recording is damaged: a record refers to what it does not define");
}

/* The process PID, which is added if it is new.  */
struct loaded_process *loader_process(struct loader *loader, uint64_t pid);

/* PLACE with that CODE, and with TAGS and their ancestors beside its own.  */
struct place loader_place_in(struct loader *loader, struct place place, uint32_t code,
                             uint32_t tags);

/* The same for counted code with tags of its OWN, some of which may yield to those of PLACE.  */
struct place loader_place_under(struct loader *loader, struct place place, uint32_t code,
                                struct own_tags own);

/* Each reads the recording once.  */
bool outline_read(struct loader *loader);
bool amounts_read(struct loader *loader);

/* counters.c.  These two are false if RECORD does not fit the dictionary.  */
bool counters_add_instructions(struct loader *loader, const struct instructions_record *record);
bool counters_add(struct loader *loader, const struct counters_record *record, struct place place);

/* Adds the sums that are under way, and zeros for what never ran, so that reports can list it.  */
void counters_finish(struct loader *loader, struct loaded_module *loaded);

static inline struct loaded_function *loaded_function(const struct loaded_module *loaded,
                                                      const struct dictionary_function *function)
{
    return &loaded->functions[function - loaded->module->dictionary.functions.items];
}

#endif
