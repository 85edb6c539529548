#include "analyzer/unwind/site.h"

#include "analyzer/unwind/rules/fast_rule.h"
#include "analyzer/unwind/unwind_info.h"

struct site *site_at(struct unwind_info *info, uint64_t address, enum site_role role)
{
    return site_table_find(&info->sites, address, role)
               ?: site_table_insert(&info->sites, info, address, role);
}

/* Runtimes start a coroutine with a function's address as the return address. Go adds one
 * instruction to that of runtime.goexit, so that tools which subtract one still find it. */
static bool starts_function(struct unwind_info *info, uint64_t address)
{
    enum {
        MAX_STUB_PADDING = 4 /* Go's one instruction, on the machines where it is longest. */
    };
    struct range function;
    return unwind_info_function_at(info, address, &function) &&
           address - function.start <= MAX_STUB_PADDING;
}

static struct call call_before(const struct site *site)
{
    struct code *code = unwind_info_code(site->info);
    if (!code)
        return (struct call){.kind = CALL_UNREADABLE};
    struct call call = {.kind = CALL_NONE};
    if (site->role == SITE_RETURN)
        call = code_call_before(code, site->address);
    /* The file is there, and this part of it is not code. */
    if (call.kind == CALL_UNREADABLE)
        call.kind = CALL_NONE;
    return call;
}

const struct unwind_rule *site_resolve(struct site *site)
{
    struct unwind_info *info = site->info;
    bool in_call = site->role == SITE_RETURN;
    struct call call = call_before(site);

    struct unwind_rule rule;
    struct range function = {0};
    if (site->role == SITE_FUNCTION ||
        !unwind_info_rule_at(info, site->address, in_call, &rule, &function))
        rule_init(&rule, METHOD_NONE, TRUST_GUESS);
    bool is_synthetic = in_call && rule.flags & RULE_SIGNAL;
    if (in_call && !is_synthetic && call.kind == CALL_NONE &&
        starts_function(info, site->address)) {
        is_synthetic = true;
        rule_init(&rule, METHOD_NONE, TRUST_GUESS);
    }
    uint64_t inside = instruction_address(site->address, in_call && !is_synthetic);
    if (!range_contains(function, inside) && !unwind_info_function_at(info, inside, &function))
        function = (struct range){.start = site->address};
    if (unwind_info_arch(info))
        rule_mark_if_fast(unwind_info_arch(info), &rule);
    uint64_t function_hash = hash_combine(unwind_info_hash(info), function.start);
    uint64_t hash = hash_bytes(&rule, rule_size(&rule));

    SCOPED_LOCK(&info->sites.lock);
    const struct unwind_rule *held = atomic_load_explicit(&site->rule, memory_order_relaxed);
    if (held)
        return held;
    site->function = function_hash;
    site->function_offset =
        function.end ? min_u64(inside - function.start, NO_FUNCTION) : NO_FUNCTION;
    site->call = call.kind;
    site->call_target = call.target;
    site->is_synthetic = is_synthetic;
    held = site_table_intern_rule(&info->sites, &rule, hash);
    atomic_store_explicit(&site->rule, held, memory_order_release);
    return held;
}
