/* What the libFuzzer targets share.  */
#ifndef TAGPROF_TESTSUITE_FUZZ_H
#define TAGPROF_TESTSUITE_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Runs the words of TEXT as a command of tagprof, with PATH for each %.  */
void run_command(const char *text, const char *path);

/* An empty file, open for writing, to hand to show_recording.  */
FILE *new_recording(void);

/* Closes FILE, and shows it in one of the ways that `tagprof report` and `tagprof inspect` can.  */
void show_recording(FILE *file, unsigned way);

#endif
