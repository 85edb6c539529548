/* Code analysis. The first byte chooses the architecture, the second what is known of functions,
 * and the rest is code. An input that is slow to analyze is a failure. */
// Seeds: steps/*.tar.xz/none/sysroot/app/program
#include <time.h>

#include "analyzer/annotate/instructions.h"
#include "analyzer/code/entry_scan.h"
#include "analyzer/code/frame_pointer.h"
#include "formats/elf/image.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/code_builder.h"

enum {
    QUESTIONS = 64,
    LARGEST = 16 << 10,
};

static void ignore_callee(void *sink, uint64_t target, uint64_t return_address)
{
    (void)sink, (void)target, (void)return_address;
}

static void ignore_caller(void *sink, uint64_t source, bool is_call)
{
    (void)sink, (void)source, (void)is_call;
}

static void ask(struct code *code, struct range range)
{
    uint64_t step = (range.end - range.start) / QUESTIONS + 1, previous = range.start;
    for (uint64_t i = 0; i <= QUESTIONS; i++) {
        uint64_t address = range.start + i * step;
        struct unwind_rule rule;
        struct range function;
        if (code_analyze(code, address, i % 4 == 3, &rule) && rule.count > SLOT_COUNT)
            abort();
        if (code_function_at(code, address, &function) && !range_contains(function, address))
            abort();
        code_signal_rule(code, address, &rule);
        code_call_before(code, address);
        code_each_callee(code, address, CALLEES_CALLED | CALLEES_TAIL, ignore_callee, NULL);
        code_each_caller(code, (struct range){address, address + step}, ignore_caller, NULL);
        code_last_formed_function(code, (struct range){address, address + step});
        code_reaches(code, previous, address);
        code_returns_soon(code, address);
        code_exceeds_limits(code, address);
        previous = address;
    }
}

static void ask_of_section(void *code, struct range range)
{
    ask(code, range);
}

/* A whole ELF file is taken as it is, so that its headers and tables vary too. */
static void fuzz_file(struct bytes input)
{
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    CLEANUP(error_destroy_cleanup) struct error *error = elf_image_from_memory(input, &image);
    const struct arch *arch = error ? NULL : arch_of_elf(image->machine, image->word_size);
    if (!arch)
        return;
    struct code *code = code_create(arch, image, (struct known_functions){0});
    struct machine_code text = machine_code_of_image(arch, image, (struct known_functions){0});
    machine_code_each_range(&text, ask_of_section, code);
    machine_code_free(&text);
    code_destroy(code);
}

static struct machine_code text_of(const struct test_binary *binary)
{
    return machine_code_of_bytes(arch_of_isa(binary->isa), binary->big_endian, CODE_ADDRESS,
                                 (struct bytes){binary->text.items, binary->text.count});
}

/* What otherwise runs only in programs of many megabytes. */
static void scan(const struct test_binary *binary)
{
    struct machine_code text = text_of(binary);
    CLEANUP(memo_free) struct memo chunks = entry_scan_memo();
    struct range all = {CODE_ADDRESS, test_binary_end(binary)};
    for (uint64_t at = all.start; text.set->is_likely_entry && at < all.end;
         at += binary->text.count / QUESTIONS + 1) {
        struct range range = all;
        if (!entry_scan_around(&text, &chunks, at, &range) || !range_contains(range, at))
            abort();
        AUTO_FREE struct frame_pointer_function *function = frame_pointer_examine(&text, range);
        struct unwind_rule rule;
        if (function->is_found)
            frame_pointer_rule(&text, function, at, at % 2, &rule);
    }
}

/* The instructions of a listing must cover their range exactly. No library is loaded. */
static void list(const struct test_binary *binary)
{
    struct machine_code text = text_of(binary);
    CLEANUP(disassembler_destroy_cleanup)
    struct disassembler *disassembler = disassembler_create("");
    CLEANUP(code_listing_free) struct code_listing listing = {0};
    AUTO_VECTOR jump_targets targets = {0};
    list_instructions(&listing, &targets, disassembler, &text,
                      (struct range){CODE_ADDRESS, test_binary_end(binary)});
    uint64_t next = CODE_ADDRESS;
    VECTOR_EACH (instruction, &listing.instructions) {
        if (instruction->address != next || !instruction->size)
            abort();
        next += instruction->size;
    }
    if (next != test_binary_end(binary))
        abort();
}

static void analyze(struct bytes input)
{
    if (elf_has_magic(input))
        return fuzz_file(input);
    if (input.size < 2 || input.size > LARGEST)
        return;
    CLEANUP(test_binary_free)
    struct test_binary binary = {input.data[0] % ISA_COUNT, input.data[0] >> 7, CODE_ADDRESS};
    test_binary_add_bytes(&binary, bytes_slice(input, 2, input.size - 2));
    for (uint64_t at = CODE_ADDRESS, size = input.data[1]; size && at < test_binary_end(&binary);
         at += 2 * size)
        VECTOR_PUSH(&binary.functions, (struct range){at, at + size});
    test_binary_open(&binary);
    ask(binary.code, (struct range){CODE_ADDRESS - 4, test_binary_end(&binary) + 4});

    scan(&binary);
    list(&binary);
    struct code *generated =
        code_create_from_bytes(arch_of_isa(binary.isa), binary.big_endian, CODE_ADDRESS,
                               bytes_slice(input, 2, input.size - 2));
    ask(generated, (struct range){CODE_ADDRESS - 4, test_binary_end(&binary) + 4});
    code_destroy(generated);
}

/* The limit is on processor time, so that a busy machine does not fail it. It allows for the
 * sanitizers, and is linear, so that it catches work that grows faster than the input. Replays of
 * the seeds in `make test` are not timed. */
void fuzz_one(struct bytes input)
{
    __attribute__((unused)) clock_t start = clock();
    analyze(input);
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    if ((double)(clock() - start) / CLOCKS_PER_SEC > 2 + input.size * 20e-6)
        abort();
#endif
}

void fuzz_make_seeds(void)
{
    for (unsigned isa = 0; isa < ISA_COUNT; isa++)
        fuzz_add_seed((struct bytes){(uint8_t[64]){isa, isa % 2 * 16}, 64});
}
