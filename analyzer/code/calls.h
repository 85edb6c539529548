/* The terms in which code analysis answers questions about calls. */
#pragma once

#include "base/common.h"

enum call_kind {
    CALL_NONE,       /* No call returns to this address. */
    CALL_DIRECT,     /* To a known address in this code. */
    CALL_INDIRECT,   /* Through a register or memory, or from generated code to elsewhere. */
    CALL_UNREADABLE, /* The address is not in this code. */
};

struct call {
    enum call_kind kind;
    uint64_t target;
};

enum reach {
    REACH_NO,
    REACH_MAYBE, /* Through an indirect jump, a PLT stub, or code that could not be followed. */
    REACH_YES,
};

/* For an address in some other object. */
#define ADDRESS_ELSEWHERE UINT64_MAX

typedef void callee_found(void *sink, uint64_t target, uint64_t return_address);

/* The source of a call is its return address, and that of a jump its own. */
typedef void caller_found(void *sink, uint64_t source, bool is_call);

enum callee_kind {
    CALLEES_EARLY = 1 << 0, /* The calls that are not CALLEES_LAST. */
    CALLEES_LAST = 1 << 1,  /* The function may return a few instructions after the call. */
    CALLEES_TAIL = 1 << 2,  /* Tail calls. They are reported with a return address of 0. */
    CALLEES_CALLED = CALLEES_EARLY | CALLEES_LAST,
};
