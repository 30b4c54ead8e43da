#include "lib/format/dictionary.h"
#include "testsuite/unit/unit.h"

#include <string.h>

/* Plays the assembler, for labels that are their own addresses.  */
struct test_sink {
    struct dictionary_sink sink;
    ARRAY(byte_array) outer;
};

static void put_address(struct dictionary_sink *sink, uint64_t label)
{
    put_fixed(&sink->pending, label, 8);
}

static void put_distance(struct dictionary_sink *sink, uint64_t from, uint64_t to)
{
    put_number(&sink->pending, to - from);
}

static void put_unit(struct dictionary_sink *sink)
{
    put_fixed(&sink->pending, 0, 4);
}

static void open_part(struct dictionary_sink *sink)
{
    array_push(&((struct test_sink *)sink)->outer, sink->pending);
    sink->pending = (byte_array){0};
}

static void close_part(struct dictionary_sink *sink)
{
    struct test_sink *test = (struct test_sink *)sink;
    byte_array inner = sink->pending;

    sink->pending = test->outer.items[--test->outer.count];
    put_number(&sink->pending, inner.count);
    put_bytes(&sink->pending, inner.items, inner.count);
    array_free(&inner);
}

static void add_random_graph(struct dictionary_function *function)
{
    const uint32_t segments = function->segment_count = 1 + random_below(30);

    function->graph.node_count = segment_start_node(segments);
    for (uint32_t i = 0; i < segments; i++)
        array_push(&function->graph.edges, {segment_start_node(i), segment_end_node(i),
                                            i ? random_below(3) : FLOW_COUNTED});
    for (uint32_t left = random_below(50); left; left--) {
        enum link_kind kind = random_below(LINK_KIND_COUNT);
        array_push(&function->link_kinds, (uint8_t)kind);
        array_push(&function->graph.edges,
                   {kind == LINK_ENTER ? OUTSIDE_NODE : segment_end_node(random_below(segments)),
                    kind > LINK_ENTER ? OUTSIDE_NODE : segment_start_node(random_below(segments)),
                    random_below(3)});
    }
    ARRAY_EACH (edge, &function->graph.edges)
        if (edge->role == FLOW_COUNTED)
            array_push(&function->steps, random_below(3) ? 1 : 2 * (int64_t)random_below(99) - 99);
}

/* Neighbours differ in their lines, so the reader joins none.  */
static struct dictionary_function random_function(void)
{
    struct dictionary_function function = {.symbol = 1, .flags = FUNCTION_COUNTED, .context = 1};
    uint64_t address = 0x1000;
    uint32_t counted = 0;

    add_random_graph(&function);
    array_push(&function.frames, {1, 2, 10, NO_INDEX, 0, 0, {0, 0}, 0});
    array_push(&function.frames, {2, 1, 20, 0, 2, 11, {random_below(3), 0}, 0});
    for (uint32_t i = 0, count = 1 + random_below(60); i < count || counted < function.steps.count;
         i++) {
        address += random_below(10) ? 0 : 0x1000;
        struct dictionary_range range = {address,
                                         address + 1 + random_below(200),
                                         random_below(4),
                                         random_below((uint32_t)function.graph.edges.count),
                                         random_below(2),
                                         random_below(2),
                                         random_below(3),
                                         2 * random_below(5000) + i % 2,
                                         {random_below(2), 0}};
        range.shift.lines = range.shift.file ? (int32_t)random_below(3) - 1 : 0;
        enum site_kind kind = random_below(2);
        if (range.kind == RANGE_OVERHEAD)
            array_push(&function.sites,
                       {address, counted++ % (uint32_t)function.steps.count, kind,
                        kind == SITE_ADD_REGISTER ? random_below(16) : 0, .needs = {0}});
        if (random_below(2))
            array_push(&function.stays,
                       {address, range.end, random_below(2) % (uint32_t)function.steps.count,
                        random_below(STAY_FORM_COUNT), random_below(16), random_below(2),
                        (int64_t)random_below(99) - 50});
        while (random_below(3) == 0)
            array_push(&function.timers,
                       {address, random_below(TIMER_KIND_COUNT), random_below(2)});
        array_push(&function.ranges, range);
        address = range.end;
    }
    return function;
}

static byte_array encode(const struct dictionary_function *function)
{
    struct test_sink test = {
        .sink = {{0}, put_address, put_distance, put_unit, open_part, close_part}};
    const char *strings[] = {"", "outer", "inner"};
    dictionary_context contexts[] = {{0}, {&(struct dictionary_tag){1, 2, true, 1}, 1, 1}};

    dictionary_write_unit(&test.sink, &(struct dictionary_unit){.strings = {strings, 3, 3},
                                                                .contexts = {contexts, 2, 2}});
    dictionary_write_function(&test.sink, function);
    array_free(&test.outer);
    return test.sink.pending;
}

#define assert_same_array(left, right)                                                         \
    do {                                                                                       \
        assert_int_equal((left).count, (right).count);                                         \
        assert_memory_equal((left).items, (right).items, (left).count * sizeof *(left).items); \
    } while (0)

TEST(random_functions_round_trip)
{
    for (int round = 0; round < 500; round++) {
        struct dictionary_function written = random_function();
        byte_array bytes = encode(&written);
        struct dictionary dictionary;
        struct failure failure;

        assert_true(dictionary_read(&dictionary, bytes.items, bytes.count, &failure));
        assert_int_equal(dictionary.functions.count, 1);
        assert_true(dictionary.units.items[0].contexts.items[1].items[0].yields);
        assert_int_equal(dictionary.units.items[0].contexts.items[1].items[0].within, 1);

        const struct dictionary_function *read = dictionary.functions.items;
        assert_same_array(read->graph.edges, written.graph.edges);
        assert_same_array(read->link_kinds, written.link_kinds);
        assert_same_array(read->steps, written.steps);
        assert_same_array(read->frames, written.frames);
        assert_same_array(read->ranges, written.ranges);
        assert_same_array(read->stays, written.stays);
        assert_same_array(read->timers, written.timers);
        assert_int_equal(read->sites.count, written.sites.count);
        for (size_t i = 0; i < read->sites.count; i++)
            assert_memory_equal(&read->sites.items[i], &written.sites.items[i],
                                offsetof(struct dictionary_site, reg) + sizeof(uint32_t));
        dictionary_free(&dictionary);
        dictionary_function_free(&written);
        array_free(&bytes);
    }
}

TEST(damage_is_refused_or_leaves_every_index_in_range)
{
    for (int round = 0; round < 5000; round++) {
        struct dictionary_function written = random_function();
        byte_array bytes = encode(&written);
        struct dictionary dictionary;
        struct failure failure;

        bytes.items[random_below((uint32_t)bytes.count)] = (uint8_t)random();
        if (!dictionary_read(&dictionary, bytes.items, bytes.count, &failure))
            assert_non_null(strstr(failure.message, "its dictionary"));
        ARRAY_EACH (function, &dictionary.functions) {
            ARRAY_EACH (range, &function->ranges)
                assert_true(range->edge < function->graph.edges.count &&
                            range->frame < function->frames.count);
            ARRAY_EACH (site, &function->sites)
                assert_true(site->counter < function->steps.count);
            ARRAY_EACH (edge, &function->graph.edges)
                assert_true(edge->from < function->graph.node_count &&
                            edge->to < function->graph.node_count);
        }
        dictionary_free(&dictionary);
        dictionary_function_free(&written);
        array_free(&bytes);
    }
}

TEST(a_newer_version_is_refused_by_name)
{
    struct dictionary dictionary;
    struct failure failure;

    assert_false(dictionary_read(&dictionary, "\x09\x01\x00", 3, &failure));
    assert_non_null(strstr(failure.message, "format version 9"));
    dictionary_free(&dictionary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_functions_round_trip),
        cmocka_unit_test(damage_is_refused_or_leaves_every_index_in_range),
        cmocka_unit_test(a_newer_version_is_refused_by_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
