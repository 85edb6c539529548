#include "tests/support/code_builder.h"

#include <stdio.h>
#include <string.h>

#include "formats/elf/image.h"

enum {
    TEXT_OFFSET = 256
};

static void put(uint8_t **at, uint64_t number, unsigned size, bool big_endian)
{
    for (unsigned i = 0; i < size; i++)
        *(*at)++ = number >> 8 * (big_endian ? size - 1 - i : i);
}

void test_binary_add_bytes(struct test_binary *binary, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        VECTOR_PUSH(&binary->text, bytes.data[i]);
}

uint64_t test_binary_add(struct test_binary *binary, const char *numbers)
{
    uint64_t address = test_binary_end(binary);
    while (*(numbers += strspn(numbers, " "))) {
        char *end;
        uint8_t bytes[8], *at = bytes;
        uint64_t number = strtoull(numbers, &end, 16);
        put(&at, number, (end - numbers) / 2, binary->big_endian);
        test_binary_add_bytes(binary, (struct bytes){bytes, at - bytes});
        numbers = end;
    }
    return address;
}

static bool function_at(void *context, uint64_t address, struct range *function)
{
    const struct test_binary *binary = context;
    VECTOR_EACH (each, &binary->functions)
        if (range_contains(*each, address)) {
            *function = *each;
            return true;
        }
    return false;
}

static void each_function(void *context, void (*found)(void *sink, struct range function),
                          void *sink)
{
    const struct test_binary *binary = context;
    VECTOR_EACH (each, &binary->functions)
        found(sink, *each);
}

static void put_segment(const struct test_binary *binary, uint8_t **at, uint32_t type,
                        struct range range)
{
    unsigned word = arch_of_isa(binary->isa)->word_size;
    uint64_t size = range.end - range.start;
    uint64_t words[] = {TEXT_OFFSET + range.start - CODE_ADDRESS, range.start, range.start, size,
                        size};
    put(at, type, 4, binary->big_endian);
    put(at, PF_R | PF_X, word == 8 ? 4 : 0, binary->big_endian);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put(at, words[i], word, binary->big_endian);
    put(at, PF_R | PF_X, word == 8 ? 0 : 4, binary->big_endian);
    put(at, 1, word, binary->big_endian);
}

void test_binary_open(struct test_binary *binary)
{
    const struct arch *arch = arch_of_isa(binary->isa);
    unsigned word = arch->word_size, header_size = word == 8 ? 64 : 52;
    bool big = binary->big_endian, has_exidx = binary->exidx.end;
    size_t size = TEXT_OFFSET + binary->text.count;
    uint8_t *file = mem_alloc(size, 1), *at = file + EI_NIDENT;
    memcpy(file, (uint8_t[]){ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, word / 4, 1 + big, EV_CURRENT}, 7);
    const uint64_t fields[][2] = {{ET_EXEC, 2},
                                  {arch->elf_machine, 2},
                                  {EV_CURRENT, 4},
                                  {binary->entry, word},
                                  {header_size, word},
                                  {0, word},
                                  {0, 4},
                                  {header_size, 2},
                                  {word == 8 ? 56 : 32, 2},
                                  {1 + has_exidx, 2},
                                  {0, 6}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(&at, fields[i][0], fields[i][1], big);
    put_segment(binary, &at, PT_LOAD, (struct range){CODE_ADDRESS, test_binary_end(binary)});
    if (has_exidx)
        put_segment(binary, &at, PT_ARM_EXIDX, binary->exidx);
    if (binary->text.count)
        memcpy(file + TEXT_OFFSET, binary->text.items, binary->text.count);
    binary->file = file;
    if (elf_image_from_memory((struct bytes){file, size}, &binary->image))
        abort();
    binary->code = code_create(arch, binary->image,
                               (struct known_functions){function_at, each_function, binary});
}

void test_binary_free(struct test_binary *binary)
{
    if (binary->code)
        code_destroy(binary->code);
    elf_image_destroy(binary->image);
    free(binary->file);
    VECTOR_FREE(&binary->text);
    VECTOR_FREE(&binary->functions);
}

static struct rule_text describe_value(struct value_rule value)
{
    struct rule_text out = {"?"};
    if (value.kind == VALUE_AT_CFA)
        snprintf(out.text, sizeof out.text, "[%d]", value.offset);
    else if (value.kind == VALUE_AT_REGISTER)
        snprintf(out.text, sizeof out.text, "[r%u%+d]", value.base, value.offset);
    else if (value.kind == VALUE_REGISTER)
        snprintf(out.text, sizeof out.text, "r%u%+d", value.base, value.offset);
    return out;
}

struct rule_text describe_rule(const struct unwind_rule *rule)
{
    struct rule_text out = {"outermost"}, link;
    if (rule->flags & RULE_OUTERMOST)
        return out;
    const struct value_rule *saved = rule_saved(rule, rule->return_slot);
    if (saved && saved->kind != VALUE_REGISTER)
        link = describe_value(*saved);
    else
        snprintf(link.text, sizeof link.text, "r%u", saved ? saved->base : rule->return_slot);
    snprintf(out.text, sizeof out.text, "%.40s %.40s", describe_value(rule->cfa).text, link.text);
    return out;
}

struct rule_text describe_analysis(const struct test_binary *binary, uint64_t address, bool in_call)
{
    struct unwind_rule rule;
    return code_analyze(binary->code, address, in_call, &rule) ? describe_rule(&rule)
                                                               : (struct rule_text){""};
}
