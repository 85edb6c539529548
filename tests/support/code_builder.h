/* A binary in memory that holds nothing but some code, for tests of code analysis. */
#pragma once

#include "analyzer/code/code.h"
#include "base/vector.h"

enum {
    CODE_ADDRESS = 0x10000
};

/* Zeroed is little-endian x86-64 with no code. */
struct test_binary {
    enum isa isa;
    bool big_endian;
    uint64_t entry;
    VECTOR(uint8_t) text;
    VECTOR(struct range) functions; /* Those that the analysis is told of. */
    struct range exidx;             /* The part of the text that is .ARM.exidx. */

    /* Set by test_binary_open(). */
    void *file;
    struct elf_image *image;
    struct code *code;
};

static inline uint64_t test_binary_end(const struct test_binary *binary)
{
    return CODE_ADDRESS + binary->text.count;
}

/* Appends hexadecimal numbers, each in the binary's byte order and as wide as it is written.
 * Returns the address of the first. */
uint64_t test_binary_add(struct test_binary *binary, const char *numbers);
void test_binary_add_bytes(struct test_binary *binary, struct bytes bytes);

void test_binary_open(struct test_binary *binary);
void test_binary_free(struct test_binary *binary);

struct rule_text {
    char text[96];
};

/* The CFA, then the return address: "r29+32 [-4]" if that is saved at the CFA minus 4, "r29+0 r31"
 * if it is in a register. "outermost" for no caller. */
struct rule_text describe_rule(const struct unwind_rule *rule);
/* The same for what code_analyze() gives, or "" if it declines. */
struct rule_text describe_analysis(const struct test_binary *binary, uint64_t address,
                                   bool in_call);
