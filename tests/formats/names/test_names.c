#include "formats/names/alias.h"
#include "formats/names/demangle.h"
#include "formats/names/parameters.h"
#include "tests/support/unit.h"

static void assert_shown_as(const char *name, const char *expected)
{
    CLEANUP(writer_free) struct writer out = {0};
    write_demangled(&out, name, strlen(name), false);
    assert_string_equal(writer_text(&out), expected);
}

TEST(cpp_loses_only_its_own_parameters)
{
    assert_shown_as("_ZN2ns3VecIiE4pushEi", "ns::Vec<int>::push");
    assert_shown_as("_ZNK1AclEv", "A::operator()");
    assert_shown_as("_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f");
    assert_shown_as("_Z3maxIiET_S0_S0_", "max<int>");
    assert_shown_as("_Z1fi.isra.0.cold", "f");
    assert_shown_as("_ZNSt17_Function_handlerIFviEZ4mainEUliE_E9_M_invokeERKSt9_Any_dataOi",
                    "std::_Function_handler<void (int), main::{lambda(int)#1}>::_M_invoke");
}

static void assert_signature(const char *name, const char *expected)
{
    CLEANUP(writer_free) struct writer out = {0};
    write_demangled(&out, name, strlen(name), true);
    assert_string_equal(writer_text(&out), expected);
}

TEST(a_signature_has_parameters_but_no_return_type_or_suffix)
{
    assert_signature("_ZNK1A3getEPKc", "A::get(char const*) const");
    assert_signature("_Z3maxIiET_S0_S0_", "max<int>(int, int)");
    assert_signature("_Z1fi.isra.0.cold", "f(int)");
    assert_signature("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_signature("_D3std5stdio4File5flushMFZv", "std.stdio.File.flush()");
    assert_signature("f.cold", "f.cold");
}

TEST(java_methods_are_demangled)
{
    assert_shown_as("LProg;leaf(I)I", "Prog.leaf");
    assert_shown_as("Ljava/util/Map$Entry;<init>()V", "java.util.Map$Entry.<init>");
    assert_signature("Lp/A;f([[BLjava/lang/String;JZ)[Lp/A;",
                     "p.A.f(byte[][], java.lang.String, long, boolean)");
    const char *others[] = {"Lookup",
                            "LProg;::leaf",
                            "LProg;leaf(I",
                            "LProg;leaf(I)",
                            "LProg;leaf(Lp)V",
                            "LProg;leaf(I)I and more",
                            "LazyCompile:*f a;b(1)"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_shown_as(others[i], others[i]);
}

TEST(rust_loses_its_hash)
{
    assert_shown_as("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_shown_as("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write");
    assert_shown_as("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
                    "core::ptr::drop_in_place<u8>");
    assert_shown_as("_RNvNtCs1234_4demo6shapes5total", "demo::shapes::total");
    assert_shown_as("_RNvNtCs1234_4demo6shapes5total.llvm.123", "demo::shapes::total");
}

TEST(d_is_demangled)
{
    assert_shown_as("_D3std5stdio4File5flushMFZv", "std.stdio.File.flush");
    assert_shown_as("_Dmain", "D main");
}

TEST(other_names_stay)
{
    const char *names[] = {"n", "i", "f.cold", "_DYNAMIC", "_Run", "_Z", "_Zebra", "main.(*T).M"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_shown_as(names[i], names[i]);
}

static void assert_explosion_stays(const char *start, const char *end)
{
    CLEANUP(writer_free) struct writer name = {0};
    write_text(&name, start);
    for (int i = 1; i < 35; i++) {
        char earlier = i < 10 ? '0' + i : 'A' + i - 10;
        write_format(&name, "S0_IS%c_S%c_E", earlier, earlier);
    }
    write_text(&name, end);
    assert_shown_as(writer_text(&name), writer_text(&name));
}

TEST(a_name_that_explodes_stays_mangled)
{
    assert_explosion_stays("_Z1fI1AIiiE", "Evv");
    assert_explosion_stays("_Z1fIDpFv1AIiiE", "EEvv");
    assert_shown_as("_ZZ4dispIJicEEvDpT_EN1A1fEv", "disp<int, char>(int, char)::A::f");

    const char *endless_lifetimes = "_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1f";
    assert_shown_as(endless_lifetimes, endless_lifetimes);
    assert_shown_as("_RINvC1a10CFGuard_onFG_EuE", "a::CFGuard_on::<for<'a> fn()>");

    CLEANUP(writer_free) struct writer name = {0};
    write_text(&name, "_D1aFHiiHQeQg");
    for (int i = 0; i < 40; i++)
        write_text(&name, "HQgQi");
    write_text(&name, "Zv");
    assert_shown_as(writer_text(&name), writer_text(&name));
    assert_shown_as("_D3std5stdio__T7writelnTAyaZQnFNfQjZv",
                    "std.stdio.writeln!(immutable(char)[]).writeln");
}

TEST(demangled_text_loses_only_its_own_parameters)
{
    const char *cases[][2] = {
        {"f(int)", "f"},
        {"A::operator()(int) const &", "A::operator()"},
        {"A::operator()", "A::operator()"},
        {"f(int)::{lambda()#1}::operator()() const [clone .cold]",
         "f(int)::{lambda()#1}::operator()"},
        {"std::function<void (int)>::swap(void (*)(int))", "std::function<void (int)>::swap"},
        {"(anonymous namespace)::f", "(anonymous namespace)::f"},
        {"net/http.(*Server).Serve", "net/http.(*Server).Serve"},
        {"f (deleted)", "f (deleted)"},
        {")", ")"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(length_without_parameters(cases[i][0], strlen(cases[i][0])),
                         strlen(cases[i][1]));
}

TEST(each_rule_for_aliases_outranks_the_later_ones)
{
    const struct alias best_first[] = {
        {"aa", 2, ALIAS_DYNAMIC},  {"ab", 2, ALIAS_DYNAMIC},
        {"aaa", 3, ALIAS_DYNAMIC}, {"a", 1, ALIAS_DYNAMIC, .weak = true},
        {"_", 1, ALIAS_DYNAMIC},   {"a", 1, ALIAS_DYNAMIC, .old_version = true},
        {"a", 1, ALIAS_GLOBAL},    {"a", 1, ALIAS_LOCAL},
    };
    for (size_t i = 0; i < COUNT_OF(best_first); i++)
        for (size_t j = 0; j < COUNT_OF(best_first); j++)
            assert_int_equal(COMPARE(alias_compare(&best_first[i], &best_first[j]), 0),
                             COMPARE(i, j));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpp_loses_only_its_own_parameters),
        cmocka_unit_test(a_signature_has_parameters_but_no_return_type_or_suffix),
        cmocka_unit_test(java_methods_are_demangled),
        cmocka_unit_test(rust_loses_its_hash),
        cmocka_unit_test(d_is_demangled),
        cmocka_unit_test(other_names_stay),
        cmocka_unit_test(a_name_that_explodes_stays_mangled),
        cmocka_unit_test(demangled_text_loses_only_its_own_parameters),
        cmocka_unit_test(each_rule_for_aliases_outranks_the_later_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
