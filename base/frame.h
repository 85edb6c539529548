/* What kind of code a frame is in, and how the frame was found. */
#pragma once

#include "base/common.h"

enum frame_kind {
    FRAME_PROGRAM, /* Also user code of which nothing more is known. */
    FRAME_LIBRARY,
    FRAME_KERNEL,
    FRAME_JIT,
    FRAME_UNKNOWN, /* [unknown]: an address in no mapping. */
    FRAME_GAP,     /* [truncated] or [skipped]: callers that are missing. */
    FRAME_LABEL,   /* No code: the name of a thread, an event or an input. */
    FRAME_KIND_COUNT
};

enum frame_method {
    METHOD_NONE,          /* Not known, as in text input. */
    METHOD_SAMPLED,       /* The sample's own address. */
    METHOD_CFI,           /* .eh_frame or .debug_frame. */
    METHOD_EXIDX,         /* .ARM.exidx. */
    METHOD_ANALYZED,      /* Following the callee's instructions. */
    METHOD_FRAME_POINTER, /* A frame record in the stack dump. */
    METHOD_SIGNAL,        /* The registers that the kernel saved for a signal handler. */
    METHOD_CHAIN,         /* The call chain that the kernel recorded. */
    METHOD_LINK_REGISTER,
    METHOD_LBR,        /* The processor's call stack. */
    METHOD_STITCHED,   /* Taken from another sample whose stack overlaps. */
    METHOD_BRIDGED,    /* Taken from another sample, across a frame too large to overlap. */
    METHOD_REPAIRED,   /* Found after correcting for the skid of a precise event. */
    METHOD_UNVERIFIED, /* In executable memory whose code could not be read. */
    METHOD_COUNT
};

/* What an object's symbols and debug info say of one frame. */
struct object_frame {
    const char *name; /* As shown. */
    const char *file; /* NULL unless lines were asked for and found. */
    uint32_t line;    /* In a frame that has another inside it, the line of that call. */
    bool inlined;
};

#define NAME_UNKNOWN "[unknown]"
#define NAME_TRUNCATED "[truncated]"
#define NAME_SKIPPED "[skipped]"

/* One word each, as shown to users and kept in stored profiles. They never change. */
const char *frame_kind_name(enum frame_kind kind);
const char *frame_method_name(enum frame_method method);
