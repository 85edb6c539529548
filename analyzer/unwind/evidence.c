#include "analyzer/unwind/evidence.h"

#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/runtimes/runtimes.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    /* Entries in each thread's direct-mapped cache: 128 KB, which stays in the L2 cache. */
    CACHED_ANSWERS = 4096,
    /* How many functions can return within one skid. */
    DESCENT_LEVELS = 4,
    /* Bounds the work of one search. Past it, the answer is that no path was found. */
    DESCENT_FUNCTIONS = 128,
};

enum question {
    ASK_REACHES = 1,
    ASK_CALLS,
    ASK_CALLS_DIRECTLY,
    ASK_RETURNS_SOON,
    ASK_LEADS_TO,
    ASK_LEADS_ELSEWHERE,
    ASK_KEEPS_RECORD,
    ASK_CALLS_WITH_RECORD,
    ASK_IS_START,
    ASK_IS_MAIN,
    ASK_IS_CLONE,
    ASK_IS_FORK_RETURN,
    ASK_RUNTIME,
    ASK_SWITCHED_STACKS,
};

struct evidence_entry {
    const struct site *caller, *callee;
    uint8_t question; /* enum question */
    /* The answer, in the fields that its question needs. */
    bool holds;
    uint8_t reach; /* enum reach */
    uint8_t role;  /* enum code_role */
    union {
        struct site *site;
        const struct runtime *runtime;
    };
};

void evidence_free(struct evidence *evidence)
{
    free(TAKE(evidence->recent));
}

/* Returns whether *entry already holds the answer. If not, it is ready to take it. */
static bool recall(struct evidence *evidence, enum question question, const struct site *caller,
                   const struct site *callee, struct evidence_entry **entry)
{
    if (!evidence->recent)
        evidence->recent = NEW_ARRAY(struct evidence_entry, CACHED_ANSWERS);
    *entry = &evidence->recent[hash_combine((uintptr_t)caller + question, (uintptr_t)callee) %
                               CACHED_ANSWERS];
    if ((*entry)->caller == caller && (*entry)->callee == callee && (*entry)->question == question)
        return true;
    **entry = (struct evidence_entry){.caller = caller, .callee = callee, .question = question};
    return false;
}

static enum reach target_reaches(struct unwind_info *info, uint64_t target,
                                 const struct site *callee)
{
    return code_reaches(unwind_info_code(info), target,
                        callee->info == info ? site_instruction(callee) : ADDRESS_ELSEWHERE);
}

enum reach evidence_reaches(struct evidence *evidence, struct site *caller, struct site *callee)
{
    if (!site_is_return_address(caller))
        return REACH_NO;
    if (caller->call != CALL_DIRECT || caller->is_synthetic || !callee)
        return REACH_MAYBE;
    struct evidence_entry *entry;
    if (!recall(evidence, ASK_REACHES, caller, callee, &entry))
        entry->reach = target_reaches(caller->info, caller->call_target, callee);
    return entry->reach;
}

bool evidence_leads_elsewhere(struct evidence *evidence, struct site *caller)
{
    struct evidence_entry *entry;
    if (caller->call != CALL_DIRECT)
        return true;
    if (!recall(evidence, ASK_LEADS_ELSEWHERE, caller, NULL, &entry))
        entry->reach =
            code_reaches(unwind_info_code(caller->info), caller->call_target, ADDRESS_ELSEWHERE);
    return entry->reach != REACH_NO;
}

struct site *evidence_function_site(struct site *site)
{
    site_rule(site);
    uint64_t offset = site->function_offset == NO_FUNCTION ? 0 : site->function_offset;
    struct site *whole = site_at(site->info, site_instruction(site) - offset, SITE_FUNCTION);
    site_rule(whole);
    return whole;
}

bool evidence_same_function(const struct site *a, const struct site *b)
{
    struct range function;
    return a && b && a->info == b->info &&
           unwind_info_function_at(a->info, site_instruction(a), &function) &&
           range_contains(function, site_instruction(b));
}

static bool may_have_record(void *context, const struct unwind_rule *rule)
{
    return frame_record_state(unwind_info_arch(context), rule) != RECORD_ABSENT;
}

bool evidence_target_keeps_record(struct evidence *evidence, struct site *caller)
{
    struct evidence_entry *entry;
    if (!recall(evidence, ASK_KEEPS_RECORD, caller, NULL, &entry))
        entry->holds =
            unwind_info_any_rule(caller->info, caller->call_target, may_have_record, caller->info);
    return entry->holds;
}

bool evidence_calls_with_record(struct evidence *evidence, struct site *site)
{
    if (site->role != SITE_RETURN)
        return false;
    struct evidence_entry *entry;
    if (!recall(evidence, ASK_CALLS_WITH_RECORD, site, NULL, &entry))
        entry->holds =
            frame_record_is_made(unwind_info_arch(site->info),
                                 unwind_info_code_before(site->info, site_instruction(site)));
    return entry->holds;
}

static bool is_named(struct evidence *evidence, enum question question, struct site *site,
                     const char *const *names)
{
    struct evidence_entry *entry;
    if (!recall(evidence, question, site, NULL, &entry))
        entry->holds = unwind_info_function_is(site->info, site_instruction(site), names);
    return entry->holds;
}

bool evidence_in_start(struct evidence *evidence, struct site *site)
{
    static const char *const starts[] = {
        "__libc_start_call_main", "__libc_start_main",
        "libc_start_main_stage2", "__libc_init",
        "start_thread",           "runtime.mstart.abi0",
        "runtime.mstart",         "runtime.rt0_go",
        "runtime.rt0_go.abi0",    NULL,
    };
    return is_named(evidence, ASK_IS_START, site, starts);
}

bool evidence_starts_thread(struct evidence *evidence, struct site *caller, struct site *callee)
{
    static const char *const mains[] = {"main", NULL};
    if (!site_is_return_address(caller) || caller->call != CALL_INDIRECT)
        return false;
    return evidence_in_start(evidence, caller) ||
           (callee && is_named(evidence, ASK_IS_MAIN, callee, mains));
}

static bool is_clone(struct site *site)
{
    enum {
        MAX_CLONE_SIZE = 256, /* Larger functions are spared the slow lookup of their names. */
        /* glibc's code for the new thread starts within this many bytes after the system call. */
        CHILD_CODE_DISTANCE = 40,
        PROBE_STEP = 8, /* That code is longer than this. */
    };
    static const char *const names[] = {
        "clone", "__clone", "clone3", "__clone3", "runtime.clone", "runtime.clone.abi0", NULL};
    struct range function;
    if (unwind_info_function_at(site->info, site->address, &function) &&
        function.end - function.start > MAX_CLONE_SIZE)
        return false;
    if (unwind_info_function_is(site->info, site->address, names))
        return true;
    /* Without symbols, the wrapper is known by that code, whose CFI says that it has no caller. */
    for (unsigned ahead = PROBE_STEP; ahead <= CHILD_CODE_DISTANCE; ahead += PROBE_STEP)
        if (unwind_info_cfi_is_outermost(site->info, site->address + ahead))
            return !unwind_info_in_entry_point(site->info, site->address + ahead);
    return false;
}

bool evidence_in_clone(struct evidence *evidence, struct site *site)
{
    struct evidence_entry *entry;
    if (!recall(evidence, ASK_IS_CLONE, site, NULL, &entry))
        entry->holds = unwind_info_arch(site->info) && is_clone(site);
    return entry->holds;
}

bool evidence_in_fork_return(struct evidence *evidence, struct site *site)
{
    static const char *const names[] = {"ret_from_fork", "ret_from_fork_asm", NULL};
    return is_named(evidence, ASK_IS_FORK_RETURN, site, names);
}

struct runtime_code evidence_runtime(struct evidence *evidence, struct site *site)
{
    struct evidence_entry *entry;
    if (!recall(evidence, ASK_RUNTIME, site, NULL, &entry)) {
        struct runtime_code code = unwind_info_runtime_at(site->info, site_instruction(site));
        entry->runtime = code.runtime;
        entry->role = code.role;
    }
    return (struct runtime_code){.runtime = entry->runtime, .role = entry->role};
}

bool evidence_switched_stacks(struct evidence *evidence, struct site *site)
{
    if (!site || site->role != SITE_RETURN || !unwind_info_arch(site->info))
        return false;
    struct evidence_entry *entry;
    if (!recall(evidence, ASK_SWITCHED_STACKS, site, NULL, &entry))
        entry->holds =
            runtime_switches_stacks_in(object_image(site->info->object)) &&
            unwind_info_runtime_at(site->info, site_instruction(site)).role == CODE_STACK_SWITCH;
    return entry->holds;
}

struct call_search {
    struct unwind_info *info;
    const struct site *callee;
    struct range function; /* The callee's, if it is in the same binary. */
    bool follows_jumps;
    unsigned calls;
    uint64_t return_address;
    bool through_stub;
};

static void consider_call(void *sink, uint64_t target, uint64_t return_address)
{
    struct call_search *search = sink;
    if (search->callee->info != search->info) {
        search->through_stub =
            search->through_stub || code_is_stub(unwind_info_code(search->info), target);
    } else if (range_contains(search->function, target) ||
               (search->follows_jumps &&
                code_plainly_reaches(unwind_info_code(search->info), target,
                                     site_instruction(search->callee)))) {
        search->calls++;
        search->return_address = return_address;
    }
}

static struct call_found find_call(struct site *caller, const struct site *callee,
                                   bool follows_jumps)
{
    struct unwind_info *info = caller->info;
    struct call_search search = {.info = info, .callee = callee, .follows_jumps = follows_jumps};
    if (!unwind_info_code(info))
        return (struct call_found){.reach = REACH_NO};
    unwind_info_function_at(callee->info, site_instruction(callee), &search.function);
    code_each_callee(unwind_info_code(info), site_instruction(caller), CALLEES_CALLED,
                     consider_call, &search);
    if (search.calls == 1)
        return (struct call_found){.reach = REACH_YES,
                                   .site = site_at(info, search.return_address, SITE_RETURN)};
    if (!search.calls && !search.through_stub)
        return (struct call_found){.reach = REACH_NO};
    return (struct call_found){.reach = search.calls ? REACH_YES : REACH_MAYBE,
                               .site = evidence_function_site(caller)};
}

static struct call_found ask_calls(struct evidence *evidence, enum question question,
                                   struct site *caller, struct site *callee)
{
    if (!caller || !callee)
        return (struct call_found){.reach = REACH_NO};
    struct evidence_entry *entry;
    if (!recall(evidence, question, caller, callee, &entry)) {
        struct call_found found = find_call(caller, callee, question == ASK_CALLS);
        entry->reach = found.reach;
        entry->site = found.site;
    }
    return (struct call_found){.reach = entry->reach, .site = entry->site};
}

struct call_found evidence_calls(struct evidence *evidence, struct site *caller,
                                 struct site *callee)
{
    return ask_calls(evidence, ASK_CALLS, caller, callee);
}

struct call_found evidence_calls_without_jumps(struct evidence *evidence, struct site *caller,
                                               struct site *callee)
{
    return ask_calls(evidence, ASK_CALLS_DIRECTLY, caller, callee);
}

static bool returns_soon(struct evidence *evidence, struct site *site)
{
    struct evidence_entry *entry;
    if (!recall(evidence, ASK_RETURNS_SOON, site, NULL, &entry))
        entry->holds = unwind_info_code(site->info) &&
                       code_returns_soon(unwind_info_code(site->info), site->address);
    return entry->holds;
}

/* A breadth-first search of the functions that one calls. */
struct descent {
    struct code *code;
    struct range goal;
    uint64_t functions[DESCENT_FUNCTIONS];
    size_t count;
    bool is_past_first_level; /* The first function's own calls do not count. */
    bool found;
};

static void descend(void *sink, uint64_t target, uint64_t return_address)
{
    (void)return_address;
    struct descent *descent = sink;
    if (range_contains(descent->goal, target)) {
        descent->found |= descent->is_past_first_level;
        return;
    }
    for (size_t i = 0; i < descent->count; i++)
        if (descent->functions[i] == target)
            return;
    if (descent->count < DESCENT_FUNCTIONS)
        descent->functions[descent->count++] = target;
}

static bool search_callees(struct site *caller, const struct site *callee)
{
    struct descent descent = {.code = unwind_info_code(caller->info),
                              .functions = {site_instruction(caller)},
                              .count = 1};
    if (!descent.code || callee->info != caller->info ||
        !unwind_info_function_at(callee->info, site_instruction(callee), &descent.goal))
        return false;
    size_t next = 0;
    for (unsigned level = 0; level < DESCENT_LEVELS; level++) {
        descent.is_past_first_level = level > 0;
        for (size_t end = descent.count; next < end && !descent.found; next++)
            code_each_callee(descent.code, descent.functions[next],
                             CALLEES_TAIL | (level ? CALLEES_LAST : CALLEES_CALLED), descend,
                             &descent);
    }
    return descent.found;
}

bool evidence_leads_to(struct evidence *evidence, struct site *caller, struct site *callee)
{
    struct evidence_entry *entry;
    if (!returns_soon(evidence, callee))
        return false;
    if (!recall(evidence, ASK_LEADS_TO, caller, callee, &entry))
        entry->holds = search_callees(caller, callee);
    return entry->holds;
}

bool evidence_may_have_returned(struct evidence *evidence, struct site *site)
{
    return returns_soon(evidence, site) &&
           code_is_called(unwind_info_code(site->info), evidence_function_site(site)->address);
}

bool evidence_may_lie_between(struct evidence *evidence, struct site *caller, struct site *callee)
{
    if (!site_is_return_address(caller) || caller->call != CALL_DIRECT ||
        caller->info != callee->info)
        return false;
    struct site *called = site_at(caller->info, caller->call_target, SITE_FUNCTION);
    site_rule(called);
    site_rule(callee);
    return called->function != callee->function &&
           (evidence_calls_without_jumps(evidence, called, callee).reach == REACH_YES ||
            evidence_leads_to(evidence, called, callee));
}
