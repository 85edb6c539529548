#include "analyzer/code/callers.h"

#include "analyzer/code/sweep.h"
#include "base/tasks.h"
#include "formats/elf/image.h"

enum {
    /* The sweep takes about 5 ms for each megabyte, and brings all of it into memory. */
    MAX_CODE_SIZE = 8 << 20,
    BUCKET_SIZE = 64, /* Bytes of code, which is a small function. */
    PART_SIZE = 128 << 10,
};

/* Addresses are offsets into the span. */
struct branch {
    uint32_t target, source; /* The source of a call is its return address. */
    uint32_t next : 31;      /* In its bucket, plus one. */
    uint32_t is_call : 1;
};

struct indexer {
    struct reverse_calls *calls;
    const struct machine_code *text;
    /* Stretches of code that threads sweep side by side. Their branches are not linked yet. */
    VECTOR(struct code_part {
        struct range range;
        VECTOR(struct branch) branches;
    }) parts;
};

void reverse_calls_free(struct reverse_calls *calls)
{
    free(calls->buckets);
    VECTOR_FREE(&calls->branches);
    free(calls->taken);
}

static void widen_span(void *sink, struct range range)
{
    struct range *span = sink;
    *span = (struct range){span->end ? min_u64(span->start, range.start) : range.start,
                           max_u64(span->end, range.end)};
}

static struct branch branch_of(const struct reverse_calls *calls,
                               const struct instruction *instruction)
{
    bool is_call = instruction->flow == FLOW_CALL;
    uint64_t source = is_call ? instruction_end(instruction) : instruction->address;
    return (struct branch){.target = instruction->target - calls->span.start,
                           .source = source - calls->span.start,
                           .is_call = is_call};
}

static void add_branch(struct reverse_calls *calls, struct branch branch)
{
    uint32_t *bucket = &calls->buckets[branch.target / BUCKET_SIZE];
    branch.next = *bucket;
    VECTOR_PUSH(&calls->branches, branch);
    *bucket = calls->branches.count;
}

static void note_address(void *sink, uint64_t address)
{
    struct reverse_calls *calls = sink;
    uint64_t offset = address - calls->span.start;
    if (range_contains(calls->span, address))
        calls->taken[offset / 8] |= 1U << offset % 8;
}

static void each_formed_address(const struct machine_code *text, struct range range,
                                address_formed *found, void *sink)
{
    struct bytes code = machine_code_at(text, range.start);
    code.size = min_u64(code.size, range.end - range.start);
    if (text->set->each_formed_address && text->image && code.size)
        text->set->each_formed_address(code, range.start, text->image->type == ET_EXEC, found,
                                       sink);
}

struct formed_function {
    const struct machine_code *text;
    uint64_t start;
};

static void keep_if_function(void *sink, uint64_t address)
{
    struct formed_function *last = sink;
    struct range function;
    if (machine_code_function_at(last->text, address, &function) && function.start == address)
        last->start = address;
}

uint64_t last_formed_function(const struct machine_code *text, struct range range)
{
    struct formed_function last = {.text = text};
    each_formed_address(text, range, keep_if_function, &last);
    return last.start;
}

/* A part ends with a known function, so that the next one starts at an instruction. */
static void divide_section(void *sink, struct range section)
{
    struct indexer *indexer = sink;
    for (uint64_t at = section.start; section.end - at > PART_SIZE;) {
        struct range function;
        at += PART_SIZE;
        if (!machine_code_function_at(indexer->text, at, &function) || function.end >= section.end)
            continue;
        VECTOR_PUSH(&indexer->parts, (struct code_part){.range = {section.start, function.end}});
        at = section.start = function.end;
    }
    VECTOR_PUSH(&indexer->parts, (struct code_part){.range = section});
}

static void find_branches(const struct indexer *indexer, struct code_part *part)
{
    const struct machine_code *text = indexer->text;
    struct range function = {0};
    struct linear_sweep sweep;
    struct instruction instruction;
    for (sweep_begin(&sweep, text, part->range); sweep_next(&sweep, &instruction);
         sweep_skip_straight_line(&sweep)) {
        if ((instruction.flow != FLOW_CALL && instruction.flow != FLOW_JUMP) ||
            !instruction_is_direct(&instruction) ||
            !range_contains(indexer->calls->span, instruction.target))
            continue;
        if (instruction.flow == FLOW_JUMP && !range_contains(function, instruction.address))
            machine_code_function_at(text, instruction.address, &function);
        if (instruction.flow == FLOW_CALL || !range_contains(function, instruction.address) ||
            !range_contains(function, instruction.target))
            VECTOR_PUSH(&part->branches, branch_of(indexer->calls, &instruction));
    }
}

static void note_addresses_in_code(void *sink, struct range section)
{
    const struct indexer *indexer = sink;
    each_formed_address(indexer->text, section, note_address, indexer->calls);
}

/* This finds tables of pointers, the addends of relocations, and exported symbols. */
static void note_addresses_in_data(struct reverse_calls *calls, const struct elf_image *image)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct elf_segment *segment = &image->segments[i];
        if (segment->type != PT_LOAD)
            continue;
        for (size_t at = -segment->address % 8; at + 8 <= segment->bytes.size; at += 8)
            note_address(calls, load_u64(segment->bytes.data + at, image->big_endian));
    }
}

struct range reverse_calls_span(const struct machine_code *text)
{
    struct range span = {0};
    if (text->image)
        machine_code_each_range(text, widen_span, &span);
    return span.start < span.end && span.end - span.start <= MAX_CODE_SIZE ? span
                                                                           : (struct range){0};
}

static void find_taken(struct indexer *indexer)
{
    const struct machine_code *text = indexer->text;
    /* Go finds methods through 32-bit offsets, which cannot be told from other numbers. */
    if (!text->set->each_formed_address || elf_image_section(text->image, ".gopclntab") ||
        elf_image_section(text->image, ".go.buildinfo"))
        return;
    struct range span = indexer->calls->span;
    indexer->calls->taken = NEW_ARRAY(uint8_t, (span.end - span.start) / 8 + 1);
    machine_code_each_range(text, note_addresses_in_code, indexer);
    note_addresses_in_data(indexer->calls, text->image);
}

static void index_task(void *context, size_t task)
{
    struct indexer *indexer = context;
    if (task)
        find_branches(indexer, &indexer->parts.items[task - 1]);
    else
        find_taken(indexer);
}

static void build(struct reverse_calls *calls, const struct machine_code *text)
{
    struct range span = calls->span = reverse_calls_span(text);
    if (!span.end)
        return;
    struct indexer indexer = {.calls = calls, .text = text};
    machine_code_each_range(text, divide_section, &indexer);
    parallel_for(task_pool_size(), 1 + indexer.parts.count, index_task, &indexer);
    calls->buckets = NEW_ARRAY(uint32_t, (span.end - span.start) / BUCKET_SIZE + 1);
    VECTOR_EACH (part, &indexer.parts) {
        VECTOR_EACH (branch, &part->branches)
            add_branch(calls, *branch);
        VECTOR_FREE(&part->branches);
    }
    VECTOR_FREE(&indexer.parts);
}

bool reverse_calls_each(struct reverse_calls *calls, const struct machine_code *text,
                        struct range function, caller_found *found, void *sink)
{
    if (once_begin(&calls->built)) {
        build(calls, text);
        once_end(&calls->built);
    }
    uint64_t base = calls->span.start;
    if (!range_contains(calls->span, function.start) || function.end <= function.start)
        return false;
    size_t count = 0, last = (min_u64(function.end, calls->span.end) - 1 - base) / BUCKET_SIZE;
    for (size_t bucket = (function.start - base) / BUCKET_SIZE; bucket <= last; bucket++) {
        for (uint32_t at = calls->buckets[bucket]; at; at = calls->branches.items[at - 1].next) {
            const struct branch *branch = &calls->branches.items[at - 1];
            if (!range_contains(function, base + branch->target))
                continue;
            count++;
            found(sink, base + branch->source, branch->is_call);
        }
    }
    /* A function that nothing refers to is entered in some way that is not understood. */
    uint64_t offset = function.start - base;
    return count && calls->taken && !(calls->taken[offset / 8] >> offset % 8 & 1);
}
