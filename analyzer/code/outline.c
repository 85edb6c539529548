#include "analyzer/code/outline.h"

#include "analyzer/code/frame.h"
#include "base/hash.h"
#include "base/sorted.h"

/* A rule is the offset of its first bytes in `rules`. */
struct row {
    uint64_t start;
    uint32_t size, rule;
};

struct call_row {
    uint64_t return_address, target;
    uint32_t rule;
};

struct outline {
    VECTOR(struct flow_function) functions;
    VECTOR(struct row) rows;
    VECTOR(struct call_row) calls;
    VECTOR(uint8_t) rules;
};

struct builder {
    const struct machine_code *text;
    struct outline *outline;
    struct id_index index;
    struct unwind_rule rule;
};

static const struct unwind_rule outermost = {.method = METHOD_ANALYZED, .flags = RULE_OUTERMOST};

static bool rule_matches(const void *key, uint32_t id)
{
    const struct builder *builder = key;
    size_t size = rule_size(&builder->rule);
    return size <= builder->outline->rules.count - id &&
           memcmp(builder->outline->rules.items + id, &builder->rule, size) == 0;
}

static uint32_t intern_rule(struct builder *builder)
{
    struct outline *outline = builder->outline;
    if (outline->rows.count && rule_matches(builder, VECTOR_LAST(&outline->rows).rule))
        return VECTOR_LAST(&outline->rows).rule;
    size_t size = rule_size(&builder->rule), end = outline->rules.count;
    uint32_t id = id_index_intern(&builder->index, hash_bytes(&builder->rule, size), rule_matches,
                                  builder, end);
    if (id == end) {
        VECTOR_RESERVE(&outline->rules, end + size);
        memcpy(outline->rules.items + end, &builder->rule, size);
        outline->rules.count += size;
    }
    return id;
}

static void add_row(void *context, const struct instruction *instruction,
                    const struct state *before)
{
    struct builder *builder = context;
    struct outline *outline = builder->outline;
    if (!frame_rule(builder->text, before, &builder->rule))
        return;
    uint32_t rule = intern_rule(builder);
    struct row *last = outline->rows.count ? &VECTOR_LAST(&outline->rows) : NULL;
    if (last && last->rule == rule && last->start + last->size == instruction->address)
        last->size += instruction->size;
    else
        VECTOR_PUSH(&outline->rows, (struct row){instruction->address, instruction->size, rule});
}

static void add_call(void *context, const struct instruction *instruction, uint64_t target,
                     const struct state *during)
{
    struct builder *builder = context;
    bool has_rule = frame_rule(builder->text, during, &builder->rule);
    /* clone() returns in a new thread, which gives up the return address to call its function. */
    if (!has_rule && during->after_system_call && !instruction_is_direct(instruction) &&
        !frame_has_saves(builder->text, during)) {
        memcpy(&builder->rule, &outermost, sizeof outermost);
        has_rule = true;
    }
    VECTOR_PUSH(&builder->outline->calls,
                (struct call_row){instruction_end(instruction), target,
                                  has_rule ? intern_rule(builder) : NO_ID});
}

static void add_function(void *sink, struct flow_function function)
{
    struct outline *outline = sink;
    VECTOR_PUSH(&outline->functions, function);
}

struct outline *outline_create(const struct machine_code *text, struct flow *flow)
{
    struct outline *outline = NEW(struct outline);
    struct builder builder = {text, outline};
    flow_replay(flow, &(struct visitor){add_row, add_call}, &builder);
    flow_each_function(flow, add_function, outline);
    id_index_free(&builder.index);
    VECTOR_SORT(&outline->rows, compare_leading_addresses);
    VECTOR_SORT(&outline->calls, compare_leading_addresses);
    return outline;
}

void outline_destroy(struct outline *outline)
{
    VECTOR_FREE(&outline->functions);
    VECTOR_FREE(&outline->rows);
    VECTOR_FREE(&outline->calls);
    VECTOR_FREE(&outline->rules);
    free(outline);
}

static const struct flow_function *find_function(const struct outline *outline, uint64_t address)
{
    size_t count = COUNT_UP_TO(&outline->functions, address);
    return count && address < outline->functions.items[count - 1].range.end
               ? &outline->functions.items[count - 1]
               : NULL;
}

bool outline_function_at(const struct outline *outline, uint64_t address, struct range *function)
{
    const struct flow_function *found = find_function(outline, address);
    if (found)
        *function = found->range;
    return found;
}

static const struct call_row *find_call(const struct outline *outline, uint64_t return_address)
{
    size_t count = COUNT_UP_TO(&outline->calls, return_address);
    return count && outline->calls.items[count - 1].return_address == return_address
               ? &outline->calls.items[count - 1]
               : NULL;
}

static uint32_t find_rule(const struct outline *outline, uint64_t address, bool in_call)
{
    if (in_call) {
        const struct call_row *call = find_call(outline, address);
        return call ? call->rule : NO_ID;
    }
    size_t count = COUNT_UP_TO(&outline->rows, address);
    const struct row *row = count ? &outline->rows.items[count - 1] : NULL;
    return row && address - row->start < row->size ? row->rule : NO_ID;
}

bool outline_rule_at(const struct outline *outline, uint64_t address, bool in_call,
                     struct unwind_rule *rule)
{
    const struct flow_function *function = find_function(outline, address - in_call);
    if (function && function->is_outermost) {
        memcpy(rule, &outermost, rule_size(&outermost));
        return true;
    }
    uint32_t id = find_rule(outline, address, in_call);
    if (id == NO_ID)
        return false;
    memcpy(rule, outline->rules.items + id, offsetof(struct unwind_rule, saved));
    memcpy(rule, outline->rules.items + id, rule_size(rule));
    return true;
}

uint64_t outline_call_target(const struct outline *outline, uint64_t return_address)
{
    const struct call_row *call = find_call(outline, return_address);
    return call ? call->target : TARGET_UNKNOWN;
}
