/* Usage: many-samples RECORDING COUNT
   Prints RECORDING with its samples repeated until there are COUNT.  */
#include "lib/format/recording.h"

struct copy {
    struct recording_writer writer;
    ARRAY(struct sample_record) samples;
    uint64_t wanted;
};

static bool copy_record(void *state, const struct record *record, struct failure *failure)
{
    struct copy *copy = state;

    if (record->kind == RECORD_SAMPLE) {
        array_push(&copy->samples, record->sample);
        return true;
    }
    if (record->kind == RECORD_SUMMARY && !copy->samples.count)
        return FAIL(failure, "it has no samples");
    for (uint64_t i = 0; record->kind == RECORD_SUMMARY && i < copy->wanted; i++)
        recording_write(
            &copy->writer,
            &(struct record){RECORD_SAMPLE,
                             .sample = copy->samples.items[random() % copy->samples.count]});
    recording_write(&copy->writer, record);
    return true;
}

int main(int count, char **arguments)
{
    FILE *file = count == 3 ? fopen(arguments[1], "rb") : NULL;
    struct copy copy = {.wanted = file ? strtoull(arguments[2], NULL, 10) : 0};
    struct failure failure = {"usage: many-samples RECORDING COUNT"};

    recording_begin(&copy.writer, stdout);
    if (!file || !recording_read(file, copy_record, &copy, &failure)) {
        fprintf(stderr, "%s\n", failure.message);
        return 1;
    }
    return !recording_end(&copy.writer, &(struct failure){0});
}
