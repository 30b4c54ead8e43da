/* The data address of a sample that the PMU gave none.

   An interrupt nearly always comes just after the load that the processor was waiting for.  That
   load's address follows from the registers, unless it changed them itself.  Failing that, so does
   the address of the next access, if nothing before it branches or changes them.  Either is an
   address that the thread did use at that moment; where neither is certain, there is none.  */
#ifndef TAGPROF_RECORDER_SAMPLE_DATA_ADDRESS_H
#define TAGPROF_RECORDER_SAMPLE_DATA_ADDRESS_H

#include "runtime/recorder/process/unwind.h"

/* FRAME is the innermost, and has these REGISTERS.  */
enum access_kind find_access(const struct stack_frame *frame, const uint64_t *registers,
                             uint64_t *address);

#endif
