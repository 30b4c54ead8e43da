/* A thread that keeps the kernel's rings empty.  The recorder's own loop can be busy for longer
   than a ring lasts, as when it patches or harvests a large program, and then has to take turns for
   a CPU with all of that program's threads.  This one mostly sleeps, and so runs soon after it
   wakes.
 */
#ifndef TAGPROF_RECORDER_SAMPLE_SPOOLER_H
#define TAGPROF_RECORDER_SAMPLE_SPOOLER_H

#include "runtime/recorder/sample/ring.h"

struct sampled_cpu {
    int number;
    int descriptor; /* Readable when the ring has a few samples.  */
    struct ring ring;
};

typedef ARRAY(struct sampled_cpu) cpu_array;

struct spooler {
    const cpu_array *cpus; /* Null unless the thread runs.  */
    pthread_t thread;
    int delivery; /* An eventfd, readable when records have been spooled.  */
    int dismissal;
};

/* CPUS must not change until spooler_stop.  If there can be no thread, the rings are emptied only
   as they are read.  */
void spooler_start(struct spooler *spooler, const cpu_array *cpus);
void spooler_stop(struct spooler *spooler);

/* Returns a descriptor that becomes readable with the next delivery, or -1.  */
int spooler_expect(const struct spooler *spooler);

#endif
