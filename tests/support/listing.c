#include "tests/support/listing.h"

#include <string.h>

#include "tests/support/unit.h"

void listing_build(struct test_binary *binary, enum symbols symbols, const struct line *lines,
                   size_t count)
{
    for (const struct line *line = lines; line < lines + count; line++) {
        if (line->code)
            test_binary_add(binary, line->code);
        else if (symbols == WITH_SYMBOLS)
            VECTOR_PUSH(&binary->functions, (struct range){test_binary_end(binary)});
        if (binary->functions.count)
            VECTOR_LAST(&binary->functions).end = test_binary_end(binary);
    }
    test_binary_open(binary);
}

static void expect(const struct test_binary *binary, uint64_t address, bool in_call,
                   const char *rule)
{
    struct rule_text found = describe_analysis(binary, address, in_call);
    if (rule && strcmp(found.text, rule) != 0)
        fail_msg("%s %#x: \"%s\" in place of \"%s\"", in_call ? "in the call before" : "at",
                 (unsigned)address, found.text, rule);
}

void listing_check(struct test_binary kind, enum symbols symbols, const struct line *lines,
                   size_t count)
{
    CLEANUP(test_binary_free) struct test_binary binary = kind, walked = kind;
    listing_build(&binary, symbols, lines, count);
    for (const struct line *line = lines; line < lines + count; line++) {
        if (!line->code)
            continue;
        expect(&binary, test_binary_add(&walked, line->code), false, line->rule);
        if (line->during ||
            code_call_before(binary.code, test_binary_end(&walked)).kind != CALL_NONE)
            expect(&binary, test_binary_end(&walked), true, line->during ?: line->rule);
    }
}
