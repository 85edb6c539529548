#include "analyzer/code/synthesized_table.h"

#include "analyzer/code/frame.h"
#include "base/hash.h"
#include "base/sorted.h"

/* The instructions from `start` on that share a rule. Here and in a call's row, `rule` is an offset
 * into the table's `rules`. */
struct instruction_row {
    uint64_t start;
    uint32_t size, rule;
};

struct call_row {
    uint64_t return_address, target;
    uint32_t rule;
};

struct synthesized_table {
    VECTOR(struct found_function) functions;
    VECTOR(struct instruction_row) rows;
    VECTOR(struct call_row) calls;
    VECTOR(uint8_t) rules; /* Each distinct rule once, cut to its rule_size(). */
    bool is_partial;
};

struct table_builder {
    const struct machine_code *text;
    struct synthesized_table *table;
    struct id_index index;
    struct unwind_rule rule;
};

static const struct unwind_rule outermost = {
    .method = METHOD_ANALYZED, .trust = TRUST_CHECKED, .flags = RULE_OUTERMOST};

static bool rule_matches(const void *key, uint32_t id)
{
    const struct table_builder *builder = key;
    size_t size = rule_size(&builder->rule);
    return size <= builder->table->rules.count - id &&
           memcmp(builder->table->rules.items + id, &builder->rule, size) == 0;
}

static uint32_t intern_rule(struct table_builder *builder)
{
    struct synthesized_table *table = builder->table;
    if (table->rows.count && rule_matches(builder, VECTOR_LAST(&table->rows).rule))
        return VECTOR_LAST(&table->rows).rule;
    size_t size = rule_size(&builder->rule), end = table->rules.count;
    uint32_t id = id_index_intern(&builder->index, hash_bytes(&builder->rule, size), rule_matches,
                                  builder, end);
    if (id == end) {
        VECTOR_RESERVE(&table->rules, end + size);
        memcpy(table->rules.items + end, &builder->rule, size);
        table->rules.count += size;
    }
    return id;
}

static void add_row(void *context, const struct instruction *instruction,
                    const struct abstract_state *before)
{
    struct table_builder *builder = context;
    struct synthesized_table *table = builder->table;
    if (!frame_rule(builder->text, before, &builder->rule))
        return;
    uint32_t rule = intern_rule(builder);
    struct instruction_row *last = table->rows.count ? &VECTOR_LAST(&table->rows) : NULL;
    if (last && last->rule == rule && last->start + last->size == instruction->address)
        last->size += instruction->size;
    else
        VECTOR_PUSH(&table->rows, (struct instruction_row){.start = instruction->address,
                                                           .size = instruction->size,
                                                           .rule = rule});
}

static void add_call(void *context, const struct instruction *instruction, uint64_t target,
                     const struct abstract_state *during)
{
    struct table_builder *builder = context;
    bool has_rule = frame_rule(builder->text, during, &builder->rule);
    /* In clone(), the new thread comes out of the system call on a stack of its own, and calls the
     * thread's function through a register without saving a return address. That frame is the
     * outermost. */
    if (!has_rule && during->after_system_call && !instruction_is_direct(instruction) &&
        !frame_has_saves(builder->text, during)) {
        memcpy(&builder->rule, &outermost, sizeof outermost);
        has_rule = true;
    }
    VECTOR_PUSH(&builder->table->calls,
                (struct call_row){.return_address = instruction_end(instruction),
                                  .target = target,
                                  .rule = has_rule ? intern_rule(builder) : NO_ID});
}

static void add_function(void *sink, struct found_function function)
{
    struct synthesized_table *table = sink;
    VECTOR_PUSH(&table->functions, function);
}

struct synthesized_table *synthesized_table_create(const struct machine_code *text,
                                                   struct region_analysis *analysis)
{
    struct synthesized_table *table = NEW(struct synthesized_table);
    struct table_builder builder = {.text = text, .table = table};
    table->is_partial = region_analysis_gave_up(analysis);
    region_analysis_replay(
        analysis, &(struct block_visitor){.instruction = add_row, .call = add_call}, &builder);
    region_analysis_each_function(analysis, add_function, table);
    id_index_free(&builder.index);
    VECTOR_SORT(&table->rows, compare_leading_addresses);
    VECTOR_SORT(&table->calls, compare_leading_addresses);
    return table;
}

void synthesized_table_destroy(struct synthesized_table *table)
{
    VECTOR_FREE(&table->functions);
    VECTOR_FREE(&table->rows);
    VECTOR_FREE(&table->calls);
    VECTOR_FREE(&table->rules);
    free(table);
}

bool synthesized_table_is_partial(const struct synthesized_table *table)
{
    return table->is_partial;
}

static const struct found_function *find_function(const struct synthesized_table *table,
                                                  uint64_t address)
{
    size_t count = COUNT_UP_TO(&table->functions, address);
    return count && address < table->functions.items[count - 1].range.end
               ? &table->functions.items[count - 1]
               : NULL;
}

bool synthesized_function_at(const struct synthesized_table *table, uint64_t address,
                             struct range *function)
{
    const struct found_function *found = find_function(table, address);
    if (found)
        *function = found->range;
    return found;
}

static const struct call_row *find_call(const struct synthesized_table *table,
                                        uint64_t return_address)
{
    size_t count = COUNT_UP_TO(&table->calls, return_address);
    return count && table->calls.items[count - 1].return_address == return_address
               ? &table->calls.items[count - 1]
               : NULL;
}

static uint32_t find_rule(const struct synthesized_table *table, uint64_t address, bool in_call)
{
    if (in_call) {
        const struct call_row *call = find_call(table, address);
        return call ? call->rule : NO_ID;
    }
    size_t count = COUNT_UP_TO(&table->rows, address);
    const struct instruction_row *row = count ? &table->rows.items[count - 1] : NULL;
    return row && address - row->start < row->size ? row->rule : NO_ID;
}

bool synthesized_rule_at(const struct synthesized_table *table, uint64_t address, bool in_call,
                         struct unwind_rule *rule)
{
    const struct found_function *function = find_function(table, address - in_call);
    if (function && function->is_outermost) {
        memcpy(rule, &outermost, rule_size(&outermost));
        return true;
    }
    uint32_t id = find_rule(table, address, in_call);
    if (id == NO_ID)
        return false;
    /* The fixed part is copied first, since it tells the size of the whole. */
    memcpy(rule, table->rules.items + id, offsetof(struct unwind_rule, saved));
    memcpy(rule, table->rules.items + id, rule_size(rule));
    return true;
}

uint64_t synthesized_call_target(const struct synthesized_table *table, uint64_t return_address)
{
    const struct call_row *call = find_call(table, return_address);
    return call ? call->target : TARGET_UNKNOWN;
}
