/* The call paths of one process's origins, as its sampled blocks show them.

   A sampled block counts in full for its own path.  What an origin has beyond those is divided
   among its paths by how much their samples stand for.  If they stand for nothing, it has no known
   callers, unless the origin has shown only one path.  */

#ifndef TAGPROF_RECORDER_HEAP_PATHS_H
#define TAGPROF_RECORDER_HEAP_PATHS_H

#include "lib/abi/heap.h"
#include "runtime/recorder/sample/attribute.h"

struct heap_path;

struct heap_origin {
    ARRAY(struct heap_path *) paths; /* A path is in one thread.  */
    uint32_t rest;                   /* The frame for what is not divided among them.  */
    struct holding retired;          /* That of the threads that have ended.  */
};

struct heap_paths {
    struct attributor *attributor;
    pid_t pid;
    ARRAY(struct heap_origin) origins;
    struct table paths;
    void *blocks; /* The sampled ones that are live, as a tree of tsearch.  */
};

void paths_add_event(struct heap_paths *paths, const struct heap_event *event);

/* The origin of that NUMBER, which is added if it is new.  */
struct heap_origin *paths_origin(struct heap_paths *paths, uint32_t number);

/* The recording's number for its tags.  */
uint32_t origin_tag_set(const struct heap_origin *origin);

/* Records ORIGIN's SUMS, which are either a thread's allocations and bytes since they were last
   recorded, or the whole process's live bytes at its PEAK and now.  */
void paths_write_allocations(struct heap_paths *paths, struct heap_origin *origin,
                             struct heap_record sums);
void paths_write_holdings(struct heap_paths *paths, struct heap_origin *origin,
                          struct heap_record sums, uint64_t peak);

void paths_free(struct heap_paths *paths);

#endif
