/* The tagging dictionary: what the plugin knows about the machine code that it compiled.
   doc/formats.md gives the encoding.

   Strings, tags and contexts are numbered within their unit; frames, segments, edges and
   counters within their function.  */
#ifndef TAGPROF_FORMAT_DICTIONARY_H
#define TAGPROF_FORMAT_DICTIONARY_H

#include "lib/base/failure.h"
#include "lib/flow/flow.h"
#include "lib/format/codec.h"

/* The dictionary is the content of these two, in this order.  They are apart because ld -r
   cannot mix sections that are tied to code with ones that are not.  */
#define DICTIONARY_UNIT_SECTION ".tagprof_units"
#define DICTIONARY_SECTION ".tagprof"
enum {
    DICTIONARY_VERSION = 1
};

enum dictionary_record {
    DICTIONARY_UNIT = 1,
    DICTIONARY_FUNCTION,
    DICTIONARY_BIG_ENDIAN_FUNCTION /* The linker's addresses and offsets in it are.  */
};

enum dictionary_table {
    /* In a unit.  */
    DICTIONARY_STRINGS = 1,
    DICTIONARY_ORIGIN,
    DICTIONARY_LEVELS,
    DICTIONARY_CONTEXTS,
    DICTIONARY_NOTES,
    DICTIONARY_SOURCE_GRAPHS,
    DICTIONARY_CHECKSUMS,
    /* In a function.  */
    DICTIONARY_HEAD = 16,
    DICTIONARY_GRAPH,
    DICTIONARY_STEPS,
    DICTIONARY_RANGES,
    DICTIONARY_SITES,
    DICTIONARY_FRAMES,
    DICTIONARY_LINES,
    DICTIONARY_STAYS,
    DICTIONARY_PHYSICAL,
    DICTIONARY_TIMERS,
    DICTIONARY_TALLIES,
    DICTIONARY_POINTS,
    DICTIONARY_VALUES,
    DICTIONARY_CALLS,
    DICTIONARY_ALIASES,
    DICTIONARY_SITE_NEEDS,
    DICTIONARY_TURNS,
    DICTIONARY_TAIL_CALLS,
    DICTIONARY_TALLY_CONTEXTS,
};

struct dictionary_tag {
    uint32_t level;
    uint32_t name;
    /* A run-time tag was entered inside this tag's region, and wins if it has the same level.  */
    bool yields;
    /* The tags of its level that enclose it in its function, outermost first, with FLOW_SEPARATOR
       between them.  */
    uint32_t within;
};

/* The tags of some code, at most one for each level.  */
typedef ARRAY(struct dictionary_tag) dictionary_context;

/* What the compiler knew of a unit as a whole.  Readers skip the kinds that they do not know.  */
enum note_kind {
    NOTE_IDLE_RULE,     /* A rule's title.  It matched nothing in this unit.  */
    NOTE_MATCHED_RULE,  /* The same, of one that did; then a function, and the level and tag that it
                           got.  */
    NOTE_LINK,          /* A tag's level and name, and those of its parent.  */
    NOTE_LOST_PHYSICAL, /* It has #line directives, and its physical lines are unknown.  */
    NOTE_FLOW,          /* A level, a tag that data flow from, and one that they flow to.  */
    NOTE_PATTERN,       /* A file, a statement's first and last lines, and its access pattern.  */
    NOTE_TAKEN,         /* The linkage name of a public function whose address it takes.  */
};

enum {
    NOTE_STRINGS = 4
};

struct dictionary_note {
    uint32_t kind;
    uint32_t strings[NOTE_STRINGS]; /* The unused ones are empty.  */
};

/* Of a source function's statements, before they were optimised.  */
struct dictionary_checksum {
    uint32_t function; /* As in its frames.  */
    uint32_t file;
    uint32_t sum;
};

struct dictionary_unit {
    uint64_t offset;      /* Of its record in the dictionary.  */
    string_array strings; /* String 0 is empty.  */
    uint32_t source;
    uint32_t directory; /* Where its relative file names start from; 0 if that is unknown.  */
    uint32_t compiler;  /* Its version and options.  */
    index_array levels; /* As declared, outermost first.  */
    ARRAY(dictionary_context) contexts; /* Context 0 has no tags.  */
    ARRAY(struct dictionary_note) notes;
    struct cursor source_graphs; /* See source-graph.h.  */
    struct cursor checksums;     /* For dictionary_get_checksum.  */
};

/* A segment is a stretch of code whose instructions all run equally often: a basic block, cut
   after each call that may not return.  Reports call it a block.  Segment S is edge S of the
   graph, and segment 0 is the function's entry.  The remaining edges are links.  */
enum {
    OUTSIDE_NODE = 0
};

static inline uint32_t segment_start_node(uint32_t segment)
{
    return 2 * segment + 1;
}

static inline uint32_t segment_end_node(uint32_t segment)
{
    return 2 * segment + 2;
}

static inline uint32_t segment_of_node(uint32_t node)
{
    return (node - 1) / 2;
}

enum link_kind {
    LINK_FALL,   /* Into the code that follows.  */
    LINK_BRANCH, /* By a jump.  */
    LINK_ENTER,  /* From outside: the entry, a landing pad, a computed jump.  */
    LINK_LEAVE,  /* To the outside: a return, a tail call, a computed jump.  */
    LINK_CALL,   /* Calls that did not return, less returns that were not called.  A turn
                    is cut off in the same way, since control goes on in another sheet.  */
    LINK_SETJMP, /* The same, for a call that a long jump can return from.  */
    LINK_KIND_COUNT,
};

enum site_kind {
    SITE_INCREMENT,    /* A no-op that becomes the update itself.  */
    SITE_ADD_REGISTER, /* The same, for a counted loop.  */
    SITE_JUMP,         /* A no-op that becomes a jump to an increment elsewhere, and back.  */
    SITE_RETARGET,     /* A call or jump that is made to go by way of an increment.  */
    SITE_KIND_COUNT,
};

/* Where control may have come from, just before a site, without passing a turn: an exception, a
   long jump or another stack.  A site that such a way does lead to must check its thread's sheet.
 */
enum {
    GUARD_NONE,
    GUARD_ALWAYS,
    GUARD_ENTRY,  /* If code without counters can call the function.  */
    GUARD_CALLEE, /* Plus a string: if the callee of that name may end in such code.  */
};

enum {
    NO_SCRATCH = 31
};

/* What a site needs in order to count in its thread's current sheet; see lib/abi/sheet.h.  */
struct site_needs {
    uint32_t guard;
    uint8_t scratch; /* A register that is free there, as the instruction set numbers it.  */
    bool is_wide;    /* It has room to find the sheet without a detour.  */
};

/* An instruction that the recorder replaces, to have COUNTER updated.  */
struct dictionary_site {
    uint64_t address;
    uint32_t counter;
    enum site_kind kind;
    uint32_t reg; /* As the instruction set numbers it.  */
    struct site_needs needs;
};

enum turn_kind {
    TURN_SET,     /* The tag register has just been set.  */
    TURN_LEADING, /* The same, and the code since the segment's start counts in the new sheet.  */
    TURN_ENTRY,   /* A function that sets the register found no tags in it, and wants them.  */
    TURN_CHECK,   /* A no-op that takes the guard of sites which run far more often.  */
    TURN_CALL,    /* A call that is made to go by way of a check, as it comes before any site.  */
    TURN_KIND_COUNT,
};

/* A site that selects the sheet of the tags in force, and counts nothing.  */
struct dictionary_turn {
    uint64_t address;
    enum turn_kind kind;
    struct site_needs needs;
    bool starts_anew; /* As for a call.  */
};

static inline bool turn_follows_setting(const struct dictionary_turn *turn)
{
    return turn->kind == TURN_SET || turn->kind == TURN_LEADING;
}

enum stay_form {
    STAY_UNKNOWN, /* No register holds the induction value there.  */
    STAY_WIDE,
    STAY_NARROW,  /* In 32 bits.  */
    STAY_FALLING, /* In 32 bits, and negated.  */
    STAY_FORM_COUNT,
};

/* A counted loop's counter gains only on the way out.  While a thread is between START and END,
   the counter is owed register REG, less OFFSET, less the value that the loop keeps in SLOT.  */
struct dictionary_stay {
    uint64_t start;
    uint64_t end;
    uint32_t counter;
    enum stay_form form;
    uint32_t reg;  /* As DWARF numbers it.  */
    uint32_t slot; /* In the red zone, or where there is none, a register too.  */
    int64_t offset;
};

enum timer_kind {
    TIMER_ENTER, /* The one tag of the context.  */
    TIMER_LEAVE,
    TIMER_RESUME,   /* After an exception or a long jump, the function goes on in the context.  */
    TIMER_RETURN,   /* The function is about to, which ends its run-time tags.  */
    TIMER_OMITTED,  /* The function has entries to the context's tag with no sites.  */
    TIMER_SUSPEND,  /* A coroutine gives up its thread, with all the tags that it has open.  */
    TIMER_CONTINUE, /* It has been resumed in the context's tag.  */
    TIMER_KIND_COUNT,
};

/* What happens at a no-op like SITE_JUMP's, for `record --latency`.  Several may share one.  */
struct dictionary_timer {
    uint64_t address;
    enum timer_kind kind;
    uint32_t context;
};

/* What a counter of a source graph gains from one place in the code: FACTOR times the frequency
   of a segment, or if the amount IS_MEASURED, times one of the function's own counters.  Those
   follow the counters of its graph.  */
struct dictionary_tally {
    uint64_t graph; /* Its id.  */
    uint32_t counter;
    int64_t factor;
    bool is_measured;
    uint32_t index;
    uint32_t context; /* The tags at the calls that inlined the graph's function here.  */
};

/* A stretch of a frame's source function, numbered before optimisation; see
   plugin/unit/points.h. It ran about as often as all the segments that it is listed with, each
   taken so many TIMES.  */
struct dictionary_point {
    uint32_t frame;
    uint32_t point;
    bool is_firm; /* They hold its call or its branch, which optimisers do not move.  */
    uint32_t segment;
    uint32_t times;
};

enum value_kind {
    VALUE_TARGET,
    VALUE_SWITCH,
    VALUE_DIVISOR,
    VALUE_SIZE,
    VALUE_KIND_COUNT,
};

/* A statement whose operand is profiled.  Either a no-op like SITE_JUMP's has the value in REG, or
   the value IS_FIXED, and is met as often as SEGMENT runs.  */
struct dictionary_value {
    enum value_kind kind;
    bool is_signed;
    bool is_fixed;
    uint32_t frame;
    uint32_t file;
    uint32_t line;
    uint32_t point;
    uint32_t statement; /* Tells apart those of a source function.  */
    uint32_t context;
    uint32_t segment;
    uint64_t value;
    uint64_t address;
    uint32_t reg;
};

/* A call or a tail call, which runs as often as the range that it is in.  */
struct dictionary_call {
    uint64_t address;
    uint32_t callee;  /* Its linkage name, or 0 for a call through a pointer.  */
    bool starts_anew; /* For the writer: it is the first in the function's cold part.  */
};

/* Where a line is in the file that the compiler read, if #line put it somewhere else.  */
struct dictionary_shift {
    uint32_t file; /* 0 if it did not.  */
    int32_t lines; /* To add.  */
};

/* Frame 0 is the function itself, and the others are inlined calls.  A parent precedes its
   children.  */
struct dictionary_frame {
    uint32_t function; /* The source function's linkage name.  */
    uint32_t file;     /* Where it is defined.  */
    uint32_t line;
    uint32_t parent;
    uint32_t call_file;
    uint32_t call_line;
    struct dictionary_shift shift; /* Of the call; for frame 0, of the definition.  */
    uint32_t call_point;           /* In the parent, or 0.  */
};

enum range_kind {
    RANGE_CODE,     /* The program's instructions, run as often as EDGE.  */
    RANGE_PADDING,  /* Alignment, run as often as EDGE.  */
    RANGE_OVERHEAD, /* tagprof's instructions.  */
    RANGE_GAP,      /* Alignment that never runs.  */
};

struct dictionary_range {
    uint64_t start;
    uint64_t end;
    enum range_kind kind;
    uint32_t edge;
    uint32_t context;
    uint32_t frame;
    uint32_t file;
    uint32_t line;
    struct dictionary_shift shift;
};

enum function_flags {
    FUNCTION_COUNTED = 1,   /* It has counters; otherwise its graph is for naming blocks alone.  */
    FUNCTION_SPLIT = 2,     /* A piece that GCC cut from the source function.  */
    FUNCTION_INLINED = 4,   /* The source function may have calls that no counter sees.  */
    FUNCTION_USES_BASE = 8, /* It uses the register that selects a thread's slab.  */
    /* 16 and 32 mean nothing, and may be set.  */
    FUNCTION_ENTERS_TAGS = 64,    /* It calls tagprof_enter.  */
    FUNCTION_TALLIED = 128,       /* Its lines and calls are counted on source graphs.  */
    FUNCTION_PUBLIC = 256,        /* Other units can call it by name.  */
    FUNCTION_LISTS_CALLS = 512,   /* Without this, its calls and aliases are unknown.  */
    FUNCTION_FOLLOWS_TAGS = 1024, /* It has its turns and its sites' needs.  */
    FUNCTION_TAKEN = 2048,        /* It may be called through a pointer, or by the C library.  */
    FUNCTION_SETS_TAG = 4096,     /* It calls tagprof_set.  */
    FUNCTION_HIDES_TAGS = 8192,   /* It has tagged calls, and could not have the tag register.  */
    FUNCTION_ADOPTS = 16384,      /* It may replace all the tags in the register.  */
};

struct dictionary_function {
    uint32_t unit;
    uint32_t symbol;
    uint32_t flags;
    uint32_t context;   /* Of the function as a whole.  */
    uint32_t tag_frame; /* How far its stub_frame is below its canonical frame address, or 0.  */
    uint64_t entry;
    uint32_t counter_count;
    bool is_big_endian;
    ARRAY(struct dictionary_site) sites;
    ARRAY(struct dictionary_turn) turns;
    ARRAY(struct dictionary_value) values;
    index_array aliases;      /* Its other public names.  */
    index_array tail_callees; /* As in its calls, but only those that may not return.  */
    struct cursor encoded;    /* Its tables, until the rest has been read from them.  */

    uint32_t segment_count;
    struct flow_graph graph;
    byte_array link_kinds; /* For each edge after the segments.  */
    ARRAY(int64_t) steps;  /* For each counter of the graph: its gain when its edge runs.  */
    ARRAY(struct dictionary_stay) stays;
    ARRAY(struct dictionary_timer) timers;
    ARRAY(struct dictionary_call) calls;
    ARRAY(struct dictionary_tally) tallies;
    ARRAY(struct dictionary_point) points;
    ARRAY(struct dictionary_frame) frames;
    ARRAY(struct dictionary_range) ranges; /* From the entry on; the cold part comes last.  */
};

/* Where a function, or its cold part, is in a linked file.  */
struct dictionary_place {
    uint64_t start;
    uint64_t end;
    uint32_t function;
};

struct dictionary {
    ARRAY(struct dictionary_unit) units;
    ARRAY(struct dictionary_function) functions;
    ARRAY(struct dictionary_place) places; /* By address.  */
    size_t source_size; /* The bytes of its tables of lines, frames and points.  */
};

/* Reads a linked file's dictionary.  The strings point into BYTES.  Free DICTIONARY either way.  */
bool dictionary_read(struct dictionary *dictionary, const void *bytes, size_t size,
                     struct failure *failure);

/* The same, but only as much of each function as it takes to switch its sites on.  The rest is
   read by dictionary_find, or by dictionary_expand, which is false if that is damaged.  */
bool dictionary_skim(struct dictionary *dictionary, const void *bytes, size_t size,
                     struct failure *failure);
bool dictionary_expand(const struct dictionary *dictionary, size_t function);

void dictionary_free(struct dictionary *dictionary);
void dictionary_unit_free(struct dictionary_unit *unit);
void dictionary_function_free(struct dictionary_function *function);

/* The range that holds ADDRESS and, in *FUNCTION, its function; or null.  */
const struct dictionary_range *dictionary_find(const struct dictionary *dictionary,
                                               uint64_t address,
                                               const struct dictionary_function **function);

/* The same within an expanded FUNCTION.  */
const struct dictionary_range *dictionary_range_at(const struct dictionary_function *function,
                                                   uint64_t address);

const struct dictionary_unit *dictionary_unit_of(const struct dictionary *dictionary,
                                                 const struct dictionary_function *function);

/* A reading of a function is the gain of each counter over a window of time.  If a window began
   or ended in the middle of the function, a number for each segment follows: the passes through it
   that were unfinished at the end, less those that were at the start.  */
static inline size_t dictionary_reading_size(const struct dictionary_function *function)
{
    return function->counter_count + function->segment_count;
}

/* The frequency of each edge, to be freed, given a reading of COUNT VALUES.  Null if they are no
   reading, or the function's tree is no tree.  */
int64_t *dictionary_frequencies(const struct dictionary_function *function, const uint64_t *values,
                                size_t count);

/* The same for many readings of one function.  KEPT starts zeroed, and is to be freed.  */
int64_t *dictionary_solve(const struct dictionary_function *function, const uint64_t *values,
                          size_t count, struct flow_solver *kept);

void dictionary_put_checksum(byte_array *out, struct dictionary_checksum checksum);
struct dictionary_checksum dictionary_get_checksum(struct cursor *in,
                                                   const struct dictionary_unit *unit);

/* The compiler does not know addresses.  It describes code by labels, which stand in the
   address fields above, and the writer leaves arithmetic on them to a sink.  */
struct dictionary_sink {
    byte_array pending; /* Plain bytes, to be emitted before whatever the next call emits.  */
    void (*address)(struct dictionary_sink *, uint64_t label);              /* 8 bytes.  */
    void (*distance)(struct dictionary_sink *, uint64_t from, uint64_t to); /* LEB128.  */
    void (*unit_offset)(struct dictionary_sink *);                          /* 4 bytes.  */
    /* What is emitted between these is preceded by its size, in LEB128.  They nest.  */
    void (*open)(struct dictionary_sink *);
    void (*close)(struct dictionary_sink *);
};

void dictionary_write_unit(struct dictionary_sink *sink, const struct dictionary_unit *unit);

/* Each site must start a range, and they must be in the order of the ranges.  */
void dictionary_write_function(struct dictionary_sink *sink,
                               const struct dictionary_function *function);

#endif
