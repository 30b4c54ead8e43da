#include "lib/format/recording.h"
#include "testsuite/unit/unit.h"

struct file_image {
    char *bytes;
    size_t size;
};

static struct sample_record nth_sample(uint64_t n)
{
    return (struct sample_record){1,
                                  n,
                                  n % 7,
                                  n * 0x9e3779b97f4a7c15,
                                  n >> 3,
                                  n & 1,
                                  500 - (int64_t)n,
                                  n % ACCESS_KIND_COUNT,
                                  n << 20};
}

static struct file_image write_samples(uint64_t count)
{
    struct file_image image;
    struct recording_writer writer;
    FILE *file = open_memstream(&image.bytes, &image.size);

    recording_begin(&writer, file);
    for (uint64_t n = 0; n < count; n++)
        recording_write(&writer, &(struct record){RECORD_SAMPLE, .sample = nth_sample(n)});
    recording_write(&writer, &(struct record){RECORD_SUMMARY, .summary = {0}});
    assert_true(recording_end(&writer, &(struct failure){0}));
    fclose(file);
    return image;
}

static bool check_sample(void *count, const struct record *record, struct failure *failure)
{
    (void)failure;
    if (record->kind == RECORD_SAMPLE) {
        struct sample_record expected = nth_sample((*(uint64_t *)count)++);
        assert_memory_equal(&record->sample, &expected, sizeof expected);
    }
    return true;
}

static bool read_samples(struct file_image image, uint64_t *count)
{
    struct failure failure;
    FILE *file = fmemopen(image.bytes, image.size, "rb");

    *count = 0;

    bool whole = recording_read(file, check_sample, count, &failure);
    fclose(file);
    return whole;
}

TEST(many_chunks_round_trip_and_those_before_a_cut_are_kept)
{
    struct file_image image = write_samples(100000);
    uint64_t count;

    assert_true(read_samples(image, &count));
    assert_int_equal(count, 100000);
    assert_false(read_samples((struct file_image){image.bytes, image.size / 2}, &count));
    assert_in_range(count, 30000, 60000);
    free(image.bytes);
}

TEST(every_flipped_bit_and_every_cut_is_noticed)
{
    struct file_image image = write_samples(20);
    uint64_t count;

    for (size_t bit = 0; bit < 8 * image.size; bit++) {
        image.bytes[bit / 8] ^= (char)(1 << bit % 8);
        assert_false(read_samples(image, &count));
        image.bytes[bit / 8] ^= (char)(1 << bit % 8);
    }
    for (size_t size = 1; size < image.size; size++)
        assert_false(read_samples((struct file_image){image.bytes, size}, &count));
    free(image.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_chunks_round_trip_and_those_before_a_cut_are_kept),
        cmocka_unit_test(every_flipped_bit_and_every_cut_is_noticed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
