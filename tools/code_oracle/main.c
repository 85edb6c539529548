/* Compares code analysis with a binary's own unwind tables, at every instruction and in every call.
 *
 *     code-oracle [--stripped] [--show] FILE
 *
 * The analysis is told where functions lie, or with --stripped nothing at all. --show lists each
 * stretch that is declined or wrong. The last line is JSON. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "analyzer/code/code.h"
#include "analyzer/code/sweep.h"
#include "analyzer/symbols/function_table.h"
#include "analyzer/unwind/rules/cfi_rule.h"
#include "analyzer/unwind/rules/exidx.h"
#include "tools/code_oracle/compare.h"

struct oracle {
    bool is_stripped, shows;
    const struct elf_image *image;
    struct machine_code text;
    struct cfi_table *frames;
    struct function_table *symbols;
    struct code *code;
    uint64_t instructions[VERDICT_COUNT], calls[VERDICT_COUNT];
    uint64_t untabled, untabled_known; /* Instructions with no table, and those given a rule. */
    uint64_t unseen_calls;             /* That code_call_before() does not find. */
    enum verdict previous;
};

static bool function_at(void *context, uint64_t address, struct range *range)
{
    const struct oracle *oracle = context;
    struct cfi_entry entry;
    struct function function;
    if (oracle->is_stripped)
        return false;
    if (oracle->frames && cfi_table_find(oracle->frames, address, &entry))
        *range = entry.range;
    else if (function_table_find(oracle->symbols, address, &function))
        *range = function.range;
    else
        return false;
    return true;
}

struct listing {
    void (*found)(void *sink, struct range function);
    void *sink;
};

static bool list_symbol(void *context, const struct function *function)
{
    const struct listing *listing = context;
    listing->found(listing->sink, function->range);
    return true;
}

static void each_function(void *context, void (*found)(void *sink, struct range function),
                          void *sink)
{
    const struct oracle *oracle = context;
    if (oracle->is_stripped)
        return;
    struct cfi_entry entry;
    for (size_t i = 0; oracle->frames && i < cfi_table_count(oracle->frames); i++)
        if (cfi_table_get(oracle->frames, i, &entry))
            found(sink, entry.range);
    function_table_each(oracle->symbols, list_symbol,
                        &(struct listing){.found = found, .sink = sink});
}

static struct cfi_table *open_frames(const struct elf_image *image)
{
    struct cfi_section section = {.frames = elf_image_contents(image, ".debug_frame"),
                                  .is_debug_frame = true,
                                  .big_endian = image->big_endian,
                                  .word_size = image->word_size};
    const struct elf_section *frames = elf_image_section(image, ".eh_frame");
    if (frames && frames->bytes.size > section.frames.size) {
        section.frames = frames->bytes;
        section.address = frames->address;
        section.is_debug_frame = false;
    }
    return section.frames.size ? cfi_table_create(&section) : NULL;
}

static bool find_truth(const struct oracle *oracle, uint64_t address, bool in_call,
                       struct unwind_rule *truth)
{
    struct cfi_entry entry;
    address -= in_call;
    if (oracle->frames && cfi_table_find(oracle->frames, address, &entry))
        return entry.range.start != (oracle->image->entry & ~1ULL) &&
               cfi_rule_at(oracle->text.arch, &entry, address, truth) &&
               !(truth->flags & (RULE_OUTERMOST | RULE_SIGNAL)) && !truth->expressions.size;
    return in_call && exidx_rule(oracle->image, address, truth);
}

static void judge(struct oracle *oracle, uint64_t address, bool in_call)
{
    struct unwind_rule truth, rule;
    bool has_truth = find_truth(oracle, address, in_call, &truth);
    bool has_rule = code_analyze(oracle->code, address, in_call, &rule);
    enum verdict verdict = !has_rule   ? DECLINE
                           : has_truth ? compare_rules(oracle->text.arch, &truth, &rule, in_call)
                                       : AGREE;
    if (has_truth) {
        (in_call ? oracle->calls : oracle->instructions)[verdict]++;
    } else if (!in_call) {
        oracle->untabled++;
        oracle->untabled_known += has_rule;
    }
    if (oracle->shows && verdict >= DECLINE && verdict != oracle->previous) {
        printf("%s %" PRIx64 "%s\n", verdict == WRONG ? "wrong" : "declined", address,
               in_call ? " in call" : "");
        if (verdict == WRONG) {
            print_rule("table", &truth);
            print_rule("found", &rule);
        }
    }
    oracle->previous = verdict;
}

static void judge_range(struct oracle *oracle, struct range range)
{
    struct linear_sweep sweep;
    struct instruction instruction;
    for (sweep_begin(&sweep, &oracle->text, range); sweep_next(&sweep, &instruction);) {
        if (instruction.is_padding || instruction.flow == FLOW_INVALID)
            continue;
        judge(oracle, instruction.address, false);
        if (instruction.flow != FLOW_CALL)
            continue;
        uint64_t return_address = instruction_end(&instruction);
        judge(oracle, return_address, true);
        oracle->unseen_calls += code_call_before(oracle->code, return_address).kind == CALL_NONE &&
                                (!instruction_is_direct(&instruction) ||
                                 machine_code_has(&oracle->text, instruction.target));
    }
}

static void judge_binary(struct oracle *oracle)
{
    /* The sweep always starts afresh at each function, whatever the analysis is told. */
    struct oracle informed = *oracle;
    informed.is_stripped = false;
    informed.text.functions.context = &informed;
    AUTO_VECTOR address_set starts = {0};
    machine_code_boundaries(&informed.text, &starts);
    const struct elf_section *text = elf_image_section(oracle->image, ".text");
    for (size_t i = 0; text && i + 1 < starts.count; i++)
        if (starts.items[i] - text->address < text->size)
            judge_range(oracle, (struct range){starts.items[i], starts.items[i + 1]});
}

static void print_counts(const char *name, const uint64_t counts[VERDICT_COUNT])
{
    printf("\"%s\": {\"agree\": %" PRIu64 ", \"other_base\": %" PRIu64 ", \"decline\": %" PRIu64
           ", \"wrong\": %" PRIu64 "}, ",
           name, counts[AGREE], counts[OTHER_BASE], counts[DECLINE], counts[WRONG]);
}

static struct error *run(struct oracle *oracle, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_create(ERROR_NOT_FOUND, "cannot be opened");
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    struct error *error = elf_image_open(fd, &image);
    close(fd);
    TRY(error);
    const struct arch *arch = arch_of_elf(image->machine, image->word_size);
    if (!arch)
        return error_create(ERROR_UNSUPPORTED, "its architecture is not supported");

    struct known_functions source = {
        .function_at = function_at, .each_function = each_function, .context = oracle};
    oracle->text = machine_code_of_image(arch, image, source);
    oracle->image = image;
    oracle->frames = open_frames(image);
    oracle->symbols = function_table_create(image, NULL);
    oracle->code = code_create(arch, image, source);
    judge_binary(oracle);
    printf("{");
    print_counts("instructions", oracle->instructions);
    print_counts("calls", oracle->calls);
    printf("\"untabled\": %" PRIu64 ", \"untabled_known\": %" PRIu64 ", \"unseen_calls\": %" PRIu64
           "}\n",
           oracle->untabled, oracle->untabled_known, oracle->unseen_calls);
    code_destroy(oracle->code);
    machine_code_free(&oracle->text);
    function_table_destroy(oracle->symbols);
    cfi_table_destroy(oracle->frames);
    return NULL;
}

int main(int argc, char **argv)
{
    struct oracle oracle = {0};
    int at = 1;
    for (; at < argc; at++)
        if (strcmp(argv[at], "--stripped") == 0)
            oracle.is_stripped = true;
        else if (strcmp(argv[at], "--show") == 0)
            oracle.shows = true;
        else
            break;
    if (at != argc - 1) {
        fprintf(stderr, "usage: code-oracle [--stripped] [--show] FILE\n");
        return 2;
    }
    CLEANUP(error_destroy_cleanup) struct error *error = run(&oracle, argv[at]);
    if (error)
        fprintf(stderr, "code-oracle: %s: %s\n", argv[at], error->message);
    return error != NULL;
}
