/* The parts of sampling that need no PMU to be tested.  */
#include "runtime/recorder/sampler.h"
#include "testsuite/unit/unit.h"

#include <string.h>

static struct event encoded(const char *name)
{
    struct event event;
    struct failure failure;

    assert_true(event_encode(name, 1000, &event, &failure));
    return event;
}

/* The numbers are those of perf_event_open(2), and of Intel's event tables for Skylake.  */
TEST(event_names_are_encoded)
{
    struct event clock = encoded("cpu-clock");
    assert_int_equal(clock.attributes.type, 1);
    assert_int_equal(clock.attributes.config, 0);
    assert_int_equal(clock.attributes.sample_period, 1000000);
    assert_true(clock.attributes.exclude_kernel);

    struct event misses = encoded("branch-misses:period=77");
    assert_int_equal(misses.attributes.type, 0);
    assert_int_equal(misses.attributes.config, 5);
    assert_int_equal(misses.attributes.sample_period, 77);

    struct event raw = encoded("skl::MEM_LOAD_RETIRED:L3_MISS");
    assert_int_equal(raw.attributes.type, 4);
    assert_int_equal(raw.attributes.config & 0xffff, 0x20d1);
}

struct counted_record {
    struct perf_event_header header;
    uint64_t id;
    uint64_t lost;
    uint64_t trailer[4];
};

TEST(lost_and_throttled_records_are_counted_across_the_ring_end)
{
    _Alignas(8) uint8_t data[256];
    struct perf_event_mmap_page page = {0};
    struct attributor attributor = {0};
    struct sampler sampler = {.attributor = &attributor};

    array_push(&sampler.cpus, {0, -1, {.page = &page, .data = data, .size = sizeof data}});
    for (uint64_t n = 1; n <= 100; n++) {
        struct counted_record record = {
            {n % 2 ? PERF_RECORD_LOST : PERF_RECORD_THROTTLE, 0, sizeof record},
            0,
            n,
            {0, n, 0, 0}};
        for (size_t i = 0; i < sizeof record; i++)
            memcpy(&data[page.data_head++ % sizeof data], (const char *)&record + i, 1);
        if (n % 4 == 0)
            sampler_drain(&sampler);
    }
    assert_int_equal(sampler.lost, 50 * 50); /* The odd numbers below 100.  */
    assert_int_equal(sampler.throttled, 50);
    assert_int_equal(page.data_tail, page.data_head);
    array_free(&sampler.cpus.items[0].ring.joined);
    array_free(&sampler.cpus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(event_names_are_encoded),
        cmocka_unit_test(lost_and_throttled_records_are_counted_across_the_ring_end),
    };

    setenv("LIBPFM_ENCODE_INACTIVE", "1", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
