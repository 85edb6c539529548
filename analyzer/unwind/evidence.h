/* Checks, by the program's static call graph, whether one frame can be another's caller. The
 * answers are cached, so each thread has its own `struct evidence`. Zeroed is empty. */
#pragma once

#include "analyzer/code/code.h"
#include "analyzer/unwind/runtimes/runtime.h"
#include "analyzer/unwind/site.h"

struct evidence {
    struct evidence_entry *recent;
};

void evidence_free(struct evidence *evidence);

/* Whether a return address that no unwind table vouches for may stand: it follows a call, is a
 * known stub, or lies in executable memory that cannot be read. Accepts NULL. */
static inline bool site_is_return_address(struct site *site)
{
    return site && site_rule(site) && (site->call != CALL_NONE || site->is_synthetic);
}

/* Whether the call that returns to `caller` can be running `callee` with no frame between: it calls
 * that function, or one that gets there by tail calls. */
enum reach evidence_reaches(struct evidence *evidence, struct site *caller, struct site *callee);

/* Whether two sites lie in one function. Accepts NULL. */
bool evidence_same_function(const struct site *a, const struct site *b);

/* Whether the function that a direct call leads to ever sets up a frame record. */
bool evidence_target_keeps_record(struct evidence *evidence, struct site *caller);

/* Whether a site is a call that comes after its function has set up a frame record. This is for
 * readable code that has no rule. */
bool evidence_calls_with_record(struct evidence *evidence, struct site *site);

/* Whether a call may lead to any function: it is by pointer or through the PLT, or its target makes
 * a tail call of that kind. */
bool evidence_leads_elsewhere(struct evidence *evidence, struct site *caller);

/* The resolved SITE_FUNCTION site of the function around a site. */
struct site *evidence_function_site(struct site *site);

/* Whether a site is in the C library's or Go's code that starts a program or a thread. */
bool evidence_in_start(struct evidence *evidence, struct site *site);
/* Whether a frame is the start-up code's call of main() or of a thread's function. `callee` is the
 * frame inside it, or NULL. */
bool evidence_starts_thread(struct evidence *evidence, struct site *caller, struct site *callee);

/* Whether a site is in the C library's or Go's wrapper of the clone system call. */
bool evidence_in_clone(struct evidence *evidence, struct site *site);
/* Whether a site is in the kernel's function where a new thread first runs. */
bool evidence_in_fork_return(struct evidence *evidence, struct site *site);

/* The language runtime that a site's function is a part of. The first time, this looks up a
 * name. */
struct runtime_code evidence_runtime(struct evidence *evidence, struct site *site);

/* Whether a site is a call that a runtime makes after it has switched to another stack. Accepts
 * NULL. */
bool evidence_switched_stacks(struct evidence *evidence, struct site *site);

struct call_found {
    enum reach reach;
    /* Where the call returns; the function as a whole if that is not known. */
    struct site *site;
};

/* Whether any call in the function around `caller` leads to `callee`. REACH_MAYBE means only by a
 * call into another binary, which `callee` is in. */
struct call_found evidence_calls(struct evidence *evidence, struct site *caller,
                                 struct site *callee);
/* The same without following jumps out of the called functions, which is much quicker. */
struct call_found evidence_calls_without_jumps(struct evidence *evidence, struct site *caller,
                                               struct site *callee);

/* Whether the function around `caller` leads to `callee` by way of other functions, all of which
 * can return within a few instructions of it. */
bool evidence_leads_to(struct evidence *evidence, struct site *caller, struct site *callee);

/* Whether a site is a few instructions from its function's return, and that function is called
 * directly somewhere. During a skid it may then have returned to such a caller. */
bool evidence_may_have_returned(struct evidence *evidence, struct site *site);

/* Whether the call that returns to `caller` is to another function, which calls `callee`. So even
 * if that function can also jump to `callee`, it may have had a frame between the two. */
bool evidence_may_lie_between(struct evidence *evidence, struct site *caller, struct site *callee);
