/* Tables, CSV and plots of awkward names.  The process stays in the C locale.  */
#include "testsuite/unit/unit.h"

#include "lib/output/csv.h"
#include "lib/output/plot.h"

#include <expat.h>
#include <math.h>

/* By Unicode's East Asian Width, each of the first three names takes four columns.  */
TEST(columns_line_up_after_wide_and_combining_characters)
{
    static const char *const names[] = {"abcd", "日本", "cafe\u0301", "😀"};
    struct grid grid = {0};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        grid_add_text(&grid, STYLE_PLAIN, "%s", names[i]);
        grid_add_text(&grid, STYLE_PLAIN, "|");
        grid_end_row(&grid);
    }
    grid_print(&grid, out, false);
    fclose(out);
    assert_string_equal(text, "  abcd  |\n  日本  |\n  cafe\u0301  |\n  😀    |\n");
    free(text);
}

TEST(a_csv_field_stays_text)
{
    static const char *const fields[] = {NULL,   "plain", "a,\"b\"",           " =1+1",
                                         "a\nb", "\xff",  "\033]0;x\a\xc2\x9b"};
    char *text;
    size_t size;
    struct csv_writer writer = {.out = open_memstream(&text, &size)};

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        csv_add_text(&writer, fields[i]);
    csv_end_row(&writer);
    csv_add_amount(&writer, NAN);
    csv_add_amount(&writer, -1.5);
    csv_add_count(&writer, true, UINT64_MAX);
    csv_end_row(&writer);
    fclose(writer.out);
    assert_string_equal(
        text, ",plain,\"a,\"\"b\"\"\",\"' =1+1\",\"a\nb\",\\xff,\"\\x1b]0;x\\x07\\xc2\\x9b\"\n"
              ",-1.5,18446744073709551615\n");
    free(text);
}

TEST(expat_accepts_a_plot_whatever_its_names)
{
    /* Markup, controls, U+FFFE, U+FFFF, a surrogate, beyond U+10FFFF, and a cut character.  */
    static const char name[] =
        "</svg>&\"]]>\001\033\xef\xbf\xbe\xef\xbf\xbf\xed\xa0\x80\xf4\x90\x80\x80\xe6";
    plot_array plots = {0};
    struct plot *plot = array_extend(&plots, 1);
    XML_Parser parser = XML_ParserCreate(NULL);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    plot->title = memory_format("%s", name);
    array_push(&plot->points, {0, -3, memory_format("%s", name)});
    array_push(&plot->points, {1, NAN, memory_format("%s", name)});
    plots_write_svg(&plots, out);
    fclose(out);
    assert_int_equal(XML_Parse(parser, text, (int)size, true), XML_STATUS_OK);
    XML_ParserFree(parser);
    plots_free(&plots);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_line_up_after_wide_and_combining_characters),
        cmocka_unit_test(a_csv_field_stays_text),
        cmocka_unit_test(expat_accepts_a_plot_whatever_its_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
