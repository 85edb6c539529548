#include "base/frame.h"

const char *frame_kind_name(enum frame_kind kind)
{
    static const char *const names[FRAME_KIND_COUNT] = {
        [FRAME_PROGRAM] = "program", [FRAME_LIBRARY] = "library", [FRAME_KERNEL] = "kernel",
        [FRAME_JIT] = "jit",         [FRAME_UNKNOWN] = "unknown", [FRAME_GAP] = "gap",
        [FRAME_LABEL] = "label",
    };
    return names[kind];
}

const char *frame_method_name(enum frame_method method)
{
    static const char *const names[METHOD_COUNT] = {
        [METHOD_NONE] = "",
        [METHOD_SAMPLED] = "sampled",
        [METHOD_CFI] = "cfi",
        [METHOD_EXIDX] = "exidx",
        [METHOD_ANALYZED] = "analyzed",
        [METHOD_FRAME_POINTER] = "frame-pointer",
        [METHOD_SIGNAL] = "signal-frame",
        [METHOD_CHAIN] = "call-chain",
        [METHOD_LINK_REGISTER] = "link-register",
        [METHOD_LBR] = "lbr",
        [METHOD_STITCHED] = "stitched",
        [METHOD_BRIDGED] = "bridged",
        [METHOD_REPAIRED] = "repaired",
        [METHOD_UNVERIFIED] = "unverified",
    };
    return names[method];
}
