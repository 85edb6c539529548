/* Test programs as listings: each instruction with the rule that must hold before it runs. */
#pragma once

#include "tests/support/code_builder.h"

struct line {
    const char *code; /* For test_binary_add(). NULL starts a function. */
    /* As describe_analysis() gives it. NULL is not checked. In a call, it must also hold during the
     * call, unless `during` says otherwise. */
    const char *rule, *during;
};

#define FUNCTION \
    {            \
        NULL     \
    }

enum symbols {
    WITH_SYMBOLS,
    STRIPPED
};

/* Adds the lines, and opens the binary. */
void listing_build(struct test_binary *binary, enum symbols symbols, const struct line *lines,
                   size_t count);
/* Builds a binary like `kind`, and checks every line. */
void listing_check(struct test_binary kind, enum symbols symbols, const struct line *lines,
                   size_t count);

#define CHECK_LISTING(isa, symbols, lines) \
    listing_check((struct test_binary){isa}, symbols, lines, COUNT_OF(lines))
