/* The input is a file of feedback.  */
#include "lib/format/feedback.h"
#include "testsuite/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *in = fmemopen((void *)data, size, "r");
    struct feedback feedback;
    struct failure failure;

    if (!in)
        return 0;
    if (feedback_read(&feedback, in, &failure))
        feedback_write(&feedback, stdout);
    feedback_free(&feedback);
    fclose(in);
    return 0;
}
