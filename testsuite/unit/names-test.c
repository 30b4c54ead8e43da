/* Names of functions and files.  The readable names are c++filt's.  */
#include "lib/base/memory.h"
#include "lib/format/names.h"
#include "lib/format/source.h"
#include "testsuite/unit/unit.h"

static void expect_text(char *actual, const char *expected)
{
    assert_string_equal(actual, expected);
    free(actual);
}

TEST(paths_are_resolved_and_normalised)
{
    static const char *const cases[][3] = {
        {"/a/b", "c.c", "/a/b/c.c"},
        {"/a/b/", ".././/x/c.c", "/a/x/c.c"},
        {"/a", "../../c.c", "/c.c"},
        {"/a", "/usr/lib/../include/c.h", "/usr/include/c.h"},
        {".", "./c.c", "c.c"},
        {"./build", "../c.c", "c.c"},
        {"..", "../x/../c.c", "../../c.c"},
        {NULL, "a/..", "."},
        {"", "a../../c.c", "c.c"},
        {"/", ".", "/"},
        {"/a", "<built-in>", "<built-in>"},
        {"/a", "", ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(source_path(cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(no_suffix_leaves_a_name_mangled)
{
    expect_text(readable_name("_Z1fi.constprop.0.cold"),
                "f(int) [clone .constprop.0] [clone .cold]");
    expect_text(readable_name("_ZL1fi.lto_priv.0"), "f(int) [clone .lto_priv.0]");
    expect_text(readable_name("_Z1fi.Frame"), "f(int) [clone .Frame]");
    expect_text(readable_name("_Z1fi@plt"), "f(int)@plt");
    expect_text(readable_name("_Zebra.part.0"), "_Zebra.part.0");
}

TEST(the_parts_of_a_coroutine_go_by_its_name_with_each_gcc)
{
    expect_text(readable_name("_ZN1n1fEPZNS_1fEiE15_ZN1n1fEi.Frame.actor"),
                "n::f(int) [clone .actor]");
    expect_text(readable_name("_ZN1n1fEPNS_15_ZN1n1fEi.FrameE.actor.cold"),
                "n::f(int) [clone .actor] [clone .cold]");
}

TEST(short_names_keep_only_the_scopes_and_the_name)
{
    static const char *const cases[][2] = {
        {"int ns::List<int>::find<long>(long) const", "ns::List<…>::find<…>"},
        {"std::vector<int, A<int> > const& (anonymous namespace)::f<(1>2)>(void (*)(int))",
         "(anonymous namespace)::f<…>"},
        {"T::name[abi:cxx11]() const && [clone .cold]", "T::name [clone .cold]"},
        {"bool operator< <int>(P<int>, P<int>)", "operator<<…>"},
        {"std::ostream::operator<<(int)", "std::ostream::operator<<"},
        {"P<&T::operator>, 1>::operator->() const", "P<…>::operator->"},
        {"T::operator unsigned int() const", "T::operator unsigned int"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"T<int>::~T()", "T<…>::~T"},
        {"auto f(int) const::{lambda(auto:1 const&)#1}::operator()<int>(int const&) const",
         "f::{lambda#1}::operator()<…>"},
        {"decltype ({parm#1}->x) get<T*>(T*)", "get<…>"},
        {"non-virtual thunk to T::f(int)", "non-virtual thunk to T::f"},
        {"my_operator(int)", "my_operator"},
        {"(no symbol)", "(no symbol)"},
        {"main.(*T).Get", "main.(*T).Get"},
        {"<module> (a.py:3)", "<module> (a.py:3)"},
        {"cut<short(", "cut<short("},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(short_name(cases[i][0]), cases[i][1]);
}

TEST(a_function_has_many_spellings)
{
    static const char *const symbols[] = {"_ZN2ns4ListIiE6insertEPc",
                                          "ns::List<int>::insert(char*)"};
    static const struct {
        const char *spelling;
        enum name_fit fit;
    } cases[] = {
        {"ns::List<int>::insert(char*)", FIT_EXACT},
        {"ns::List<int>::insert(char *)", FIT_QUALIFIED},
        {"ns::List<int>::insert", FIT_QUALIFIED},
        {"ns::List<…>::insert", FIT_QUALIFIED},
        {"ns::List::insert(char*)", FIT_QUALIFIED},
        {"ns::List::insert", FIT_QUALIFIED},
        {"List::insert", FIT_LOOSE},
        {"insert(char*)", FIT_LOOSE},
        {"ist::insert", FIT_NONE},
        {"ns::List<long>::insert", FIT_NONE},
        {"ns::List", FIT_NONE},
        {"List::ins*", FIT_NONE},
    };

    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        for (size_t j = 0; j < COUNT_OF(cases); j++)
            assert_int_equal(name_fit(cases[j].spelling, symbols[i], false), cases[j].fit);
        assert_int_equal(name_fit("List::ins*", symbols[i], true), FIT_LOOSE);
    }
    assert_int_equal(name_fit("scale", "scale.isra.0", false), FIT_QUALIFIED);
    assert_int_equal(name_fit("f(int)", "_Z1fi.cold", false), FIT_QUALIFIED);
    assert_int_equal(name_fit("_Z1fi", "_Z1fi.cold", false), FIT_QUALIFIED);
}

TEST(a_rule_names_all_scopes)
{
    assert_true(name_matches("ns::List::insert", "_ZN2ns4ListIiE6insertEPc"));
    assert_true(name_matches("ns::*", "_ZN2ns4ListIiE6insertEPc"));
    assert_false(name_matches("insert", "_ZN2ns4ListIiE6insertEPc"));
    assert_false(name_matches("*char*", "_ZN2ns4ListIiE6insertEPc"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_resolved_and_normalised),
        cmocka_unit_test(no_suffix_leaves_a_name_mangled),
        cmocka_unit_test(the_parts_of_a_coroutine_go_by_its_name_with_each_gcc),
        cmocka_unit_test(short_names_keep_only_the_scopes_and_the_name),
        cmocka_unit_test(a_function_has_many_spellings),
        cmocka_unit_test(a_rule_names_all_scopes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
