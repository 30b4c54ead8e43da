/* The arithmetic of the database, against printed tables and date(1).  */
#include "testsuite/unit/unit.h"

#include "lib/base/memory.h"
#include "lib/db/metadata/quantity.h"
#include "lib/db/check/student.h"

#include <math.h>

TEST(students_quantiles_are_those_of_the_tables)
{
    static const struct {
        double probability;
        size_t degrees;
        double t;
    } table[] = {{0.05, 1, 6.314},  {0.01, 2, 6.965},   {0.025, 3, 3.182},       {0.001, 4, 7.173},
                 {0.005, 9, 3.250}, {0.025, 30, 2.042}, {0.025, SIZE_MAX, 1.961}};

    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_float_equal(student_quantile(table[i].probability, table[i].degrees), table[i].t,
                           0.001);
}

TEST(one_moment_reads_the_same_in_every_form)
{
    static const char *const forms[] = {"2024-02-29T10:30:00Z",
                                        "2024-02-29 10:30",
                                        "2024-02-29T12:00:00+01:30",
                                        "2024-02-29 05:30:00.000 -0500",
                                        "2024/02/29 10:30:00",
                                        "Thu Feb 29 10:30:00 2024",
                                        "Thu Feb 29 10:30:00 UTC 2024",
                                        "Thu Feb 29 11:30:00 2024 +0100",
                                        "Thu, 29 Feb 2024 11:30:00 +0100",
                                        "Thu Feb 29 10:30:00 AM UTC 2024",
                                        "29 February 2024 10:30"};

    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_int_equal(date_in_text(forms[i]).start, 1709202600);
    assert_int_equal(date_in_text("4 Mar 2026").start, 1772582400);
    assert_int_equal(date_in_text("March 4, 2026").start, 1772582400);
    assert_int_equal(date_or_age_in_text("2 weeks ago", 1709202600).start, 1707993000);
    assert_int_equal(date_or_age_in_text("yesterday", 1709202600).start, 1709078400);
}

TEST(what_only_looks_like_a_quantity_is_text)
{
    static const char *const texts[] = {"",    "2023-02-29", "1-2-3", "2024-02-29x", "0x10",
                                        "nan", "1e99999",    "1.2.3", "12 cores"};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_true(isnan(number_in_text(texts[i])) && isnan(date_in_text(texts[i]).start));
    assert_true(number_in_text("18446744073709551615") > number_in_text("18446744073709551614"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(students_quantiles_are_those_of_the_tables),
        cmocka_unit_test(one_moment_reads_the_same_in_every_form),
        cmocka_unit_test(what_only_looks_like_a_quantity_is_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
