/* Whether the agents' timers can sample without harm, where there are no perf events.

   A timer must not come due while a thread is in the kernel: its signal's handler would end a sleep
   with EINTR, or cut a write short.  Newer kernels hold the signal back until the thread leaves the
   call, but it also leaves one that is to start again, as after Ctrl-Z.  So the clock is that of
   user time.  Where time is accounted by ticks, that moves only at a tick in user code, and the
   signal comes there and then.  The recorder tries this on itself, which takes a tick or so.
   The agent sees to the one place in user code where a handler does harm (machine_resume_sleep). */
#ifndef TAGPROF_RECORDER_SAMPLE_CPU_TIMER_H
#define TAGPROF_RECORDER_SAMPLE_CPU_TIMER_H

#include <stdbool.h>
#include <stdint.h>

/* How often the kernel checks such timers, in nanoseconds.  */
uint64_t cpu_timer_tick(void);

/* Whether a timer of user time is known to leave system calls alone.  */
bool cpu_timer_is_harmless(void);

#endif
