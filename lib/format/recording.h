/* The recording: a stream of records, packed into compressed and checksummed chunks.
   doc/formats.md gives the encoding.

   Events, modules, threads, tags, tag sets and frames are numbered from 1 in the order of their
   records, and are defined before they are used; 0 means none.  Addresses are those of the
   module's ELF file.  */
#ifndef TAGPROF_FORMAT_RECORDING_H
#define TAGPROF_FORMAT_RECORDING_H

#include "lib/format/chunks.h"

enum {
    RECORDING_VERSION = 1
};

/* Follows a recording's name, with six more letters, until it is complete.  */
#define UNFINISHED_SUFFIX ".unfinished-"

enum record_kind {
    RECORD_METADATA = 1,
    RECORD_EVENT,
    RECORD_MODULE,
    RECORD_THREAD,
    RECORD_THREAD_NAME,
    RECORD_TAG,
    RECORD_TAG_SET,
    RECORD_FRAME,
    RECORD_SAMPLE,
    RECORD_COUNTING,
    RECORD_COUNTERS,
    RECORD_INSTRUCTIONS,
    RECORD_SYMBOL,
    RECORD_NOTICE,
    RECORD_SUMMARY,
    RECORD_PHASE,
    RECORD_LATENCY,
    RECORD_SOURCE,
    RECORD_SCOPED_METADATA,
    RECORD_CODE,
    RECORD_VALUES,
    RECORD_ENTRIES,
    RECORD_UNCOUNTED,
    RECORD_WAIT,
    RECORD_HEAP,
    RECORD_HEAP_CHANGE,
    RECORD_EVENT_TIME,
    RECORD_KIND_COUNT,
};

struct record_bytes {
    const void *items;
    size_t count;
};

struct record_numbers {
    const uint64_t *items;
    size_t count;
};

struct metadata_record {
    const char *key;
    const char *value;
};

/* Metadata with this key says that counts are kept apart by the tags of their callers.  */
#define TAG_COUNTS_KEY "tag-counts"

enum metadata_scope {
    SCOPE_THREAD,
    SCOPE_PHASE, /* The one that the thread's process is in.  */
    SCOPE_COUNT
};

struct scoped_metadata_record {
    uint64_t scope;
    uint64_t thread;
    const char *key;
    const char *value;
};

struct source_record {
    const char *path; /* As the compiler saw it, or else absolute.  */
    struct record_bytes text;
};

/* The event of a program that samples itself by a POSIX timer.  */
#define CPU_TIMER_NAME "cpu-timer"

struct event_record {
    const char *name;
    const char *unit;
    uint64_t period;
    uint64_t with_stacks;
    uint64_t with_kernel;
    uint64_t marks_cuts; /* Its samples have SAMPLE_CUT where that applies.  */
};

/* An event that keeps pace with time, such as cycles, had COUNT units in so many NANOSECONDS.  */
struct event_time_record {
    uint64_t event;
    uint64_t count;
    uint64_t nanoseconds;
};

struct module_record {
    const char *path;
    struct record_bytes build_id;
    struct record_bytes dictionary;
};

struct thread_record {
    uint64_t pid;
    uint64_t tid;
};

struct thread_name_record {
    uint64_t thread;
    const char *name;
};

struct tag_record {
    const char *level;
    const char *name;
};

struct tag_set_record {
    struct record_numbers tags;
};

/* A caller's address is that of the last byte of its call.  */
struct frame_record {
    uint64_t caller;
    uint64_t module;
    uint64_t address;
};

enum sample_flags {
    SAMPLE_UNATTRIBUTED = 1, /* Its stack could not be followed to instrumented code.  */
    SAMPLE_CUT = 2,          /* Its stack is not whole, and has CUT_FRAME for what is missing.  */
};

#define CUT_FRAME "[cut]"

/* What `record --memory` found of a sample's data address.  */
enum access_kind {
    ACCESS_UNSOUGHT,
    ACCESS_NONE,     /* No instruction beside it uses the heap, as far as can be told.  */
    ACCESS_CHASED,   /* The load before it has written over its own address.  */
    ACCESS_DECODED,  /* From an instruction and the registers.  */
    ACCESS_REPORTED, /* By the PMU or the kernel.  */
    ACCESS_KIND_COUNT,
};

struct sample_record {
    uint64_t event;
    uint64_t thread;
    uint64_t cpu; /* Plus one.  */
    uint64_t frame;
    uint64_t tag_set;
    uint64_t flags;
    int64_t elapsed; /* Nanoseconds since the sample before, or since the start.  */
    uint64_t access;
    uint64_t address;
};

/* Ends a phase of process PID: its samples and counters since the last such record.  */
struct phase_record {
    uint64_t pid;
    const char *name;
    uint64_t time; /* Since the start, or 0.  */
};

/* MODULE is counted: a function without counter records did not run, unless it is left out.  */
struct counting_record {
    uint64_t module;
    struct record_numbers left_out; /* Entry addresses.  */
};

struct counters_record {
    uint64_t thread;
    uint64_t module;
    uint64_t function;            /* Its entry address.  */
    struct record_numbers values; /* A reading; see dictionary.h.  */
    uint64_t tag_set;             /* Those that it ran under, beside its own.  */
};

/* How often a thread entered a run-time TAG, under the others of TAG_SET.  */
struct entries_record {
    uint64_t thread;
    uint64_t tag_set;
    uint64_t tag;
    uint64_t count;
};

/* Some of the work under TAG was counted without it.  */
struct uncounted_record {
    uint64_t tag;
};

/* How many instructions each range of a function has.  It precedes the function's counters.  */
struct instructions_record {
    uint64_t module;
    uint64_t function;
    struct record_numbers counts;
};

/* A thread's entries to a tag since the last such record.  Times are in nanoseconds.  */
struct latency_record {
    uint64_t thread;
    uint64_t tag;
    uint64_t entries;
    uint64_t wall; /* While the tag was the innermost of its level.  */
    uint64_t cpu;
    uint64_t total_wall;
    struct record_numbers durations; /* Pairs: about how long an entry took, and how many did.  */
};

/* What a probe met in a thread since the last such record.  No value occurred more than ERROR times
   beyond its count, which is 0 if it is not listed.  */
struct values_record {
    uint64_t thread;
    uint64_t module;
    uint64_t function;
    uint64_t index; /* Among the function's values.  */
    uint64_t executions;
    uint64_t error;
    struct record_numbers
        counts; /* Triples: a module if the value is an address in one, the value, its count.  */
    uint64_t tag_set;
};

/* What a thread was doing.  From STATE_LOCK on, it was blocked.  */
enum thread_activity {
    STATE_RUNNING,
    STATE_RUNNABLE, /* Waiting for a CPU.  */
    STATE_LOCK,
    STATE_FILE,
    STATE_NETWORK,
    STATE_PIPE, /* Or a terminal, or a descriptor for events.  */
    STATE_SLEEP,
    STATE_CHILD, /* A process or a thread.  */
    STATE_PAGE_FAULT,
    STATE_OTHER,
    STATE_IDLE,   /* Waiting for work.  */
    STATE_UNSEEN, /* No wait like this one was looked at.  */
    STATE_COUNT,
};

/* A thread was in that STATE for AMOUNT nanoseconds, of the LENGTH that begin at START.  FRAME may
   be 0.  One without a thread says only that waits were recorded.  */
struct wait_record {
    uint64_t thread;
    uint64_t frame;
    uint64_t tag_set;
    uint64_t state;
    uint64_t start;
    uint64_t length;
    uint64_t amount;
};

enum heap_flags {
    HEAP_SAMPLED = 1,    /* The amounts are this call path's estimated part of an exact sum.  */
    HEAP_ROUGH_PEAK = 2, /* The moment of the peak is not quite sure.  */
    HEAP_INCOMPLETE = 4, /* Some allocations were missed.  */
};

/* Stands for the callers of allocations of which none was sampled.  */
#define UNSAMPLED_FRAME "[unsampled]"

/* What a thread has allocated since the last such record; and once its process has ended, how many
   of those bytes were live at its peak and at its end.  One without a thread has only flags.  */
struct heap_record {
    uint64_t thread;
    uint64_t frame;
    uint64_t tag_set;
    uint64_t flags;
    uint64_t allocations;
    uint64_t bytes;
    uint64_t peak;
    uint64_t leaked;
};

/* How the live BYTES of the thread's process have changed, up to TIME.  */
struct heap_change_record {
    uint64_t thread;
    uint64_t tag_set;
    uint64_t time;
    int64_t bytes;
};

/* What is at an address that no dictionary covers.  Unknown parts are empty.  */
struct symbol_record {
    uint64_t module;
    uint64_t address;
    const char *symbol;
    const char *file;
    uint64_t line;
    const char *home; /* The file that defines the symbol, if others have its name.  */
};

/* The machine code of a function, or of its cold part, that ran or was sampled.  */
struct code_record {
    uint64_t module;
    uint64_t address;
    struct record_bytes bytes;
};

enum notice_flags {
    NOTICE_INEXACT = 1, /* It tells why counts may be off.  */
};

struct notice_record {
    const char *text;
    uint64_t flags;
};

enum {
    STATUS_UNKNOWN = 256 /* The recorder was not the process's parent.  */
};

/* The last record.  Times are in nanoseconds.  */
struct summary_record {
    uint64_t status;
    uint64_t wall;
    uint64_t user;
    uint64_t system;
    uint64_t blocked;
    uint64_t lost_samples;
    uint64_t throttled;
    uint64_t runnable;    /* Waiting for a CPU.  Without this field, that is part of BLOCKED.  */
    uint64_t due_samples; /* Of the first event, by how often it occurred.  */
    uint64_t cut_short;   /* Those of them that never came, because their threads ended first.  */
};

struct record {
    enum record_kind kind;
    union {
        struct metadata_record metadata;
        struct event_record event;
        struct module_record module;
        struct thread_record thread;
        struct thread_name_record thread_name;
        struct tag_record tag;
        struct tag_set_record tag_set;
        struct frame_record frame;
        struct sample_record sample;
        struct counting_record counting;
        struct counters_record counters;
        struct instructions_record instructions;
        struct symbol_record symbol;
        struct notice_record notice;
        struct summary_record summary;
        struct phase_record phase;
        struct latency_record latency;
        struct source_record source;
        struct code_record code;
        struct values_record values;
        struct entries_record entries;
        struct uncounted_record uncounted;
        struct wait_record wait;
        struct heap_record heap;
        struct heap_change_record heap_change;
        struct event_time_record event_time;
        struct scoped_metadata_record scoped;
    };
};

struct recording_writer {
    struct chunk_writer chunks;
    byte_array chunk;
    byte_array fields;
    byte_array preview; /* Records for the next checkpoint.  */
    ARRAY(byte_array) repeated;
};

void recording_begin(struct recording_writer *writer, FILE *file);
void recording_write(struct recording_writer *writer, const struct record *record);

/* A checkpoint puts all that was written in the file, which must be a regular one, and after it the
   records that were previewed since the last checkpoint.  The next one, or the end, replaces those.
 */
void recording_preview(struct recording_writer *writer, const struct record *record);
void recording_checkpoint(struct recording_writer *writer);

/* Takes the records that have been previewed so far out of the next checkpoint, and packs them.
   Those of any checkpoint can then start with them, if the caller frees them only afterwards.  */
byte_array recording_set_aside(struct recording_writer *writer);
void recording_repeat(struct recording_writer *writer, const byte_array *previews);

/* Writes what is buffered and frees it.  Fails if any write did; the failure does not name the
 * file.  */
bool recording_end(struct recording_writer *writer, struct failure *failure);

/* RECORD lasts until the visitor returns.  False stops the reading, with FAILURE set.  */
typedef bool record_visitor(void *state, const struct record *record, struct failure *failure);

/* Visits the records up to the end or to the first damage, which is a failure.  */
bool recording_read(FILE *file, record_visitor *visit, void *state, struct failure *failure);

/* The same, but faster: records whose kinds are among the bits SKIMMED come without their fields.
 */
bool recording_skim(FILE *file, unsigned skimmed, record_visitor *visit, void *state,
                    struct failure *failure);

/* Whether PATH is a regular file that starts as a recording does.  */
bool recording_is_at(const char *path);

#endif
