#include <math.h>

#include "base/statistics.h"
#include "tests/support/unit.h"

TEST(critical_values_are_those_of_the_tables)
{
    static const struct {
        double tail, degrees, t;
    } known[] = {
        {0.025, 1, 12.706}, {0.005, 2, 9.925},   {0.005, 8, 3.355},        {0.0005, 8, 5.041},
        {0.25, 30, 0.683},  {0.001, 120, 3.160}, {0.005, INFINITY, 2.576}, {0.05, 9000, 1.645},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_true(fabs(student_t_critical(known[i].tail, known[i].degrees) - known[i].t) < 0.001);
}

TEST(the_median_of_an_even_number_lies_between)
{
    assert_true(median((double[]){9, 1, 4}, 3) == 4);
    assert_true(median((double[]){9, 1, 4, 2}, 4) == 3);
    assert_true(isnan(median(NULL, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_are_those_of_the_tables),
        cmocka_unit_test(the_median_of_an_even_number_lies_between),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
