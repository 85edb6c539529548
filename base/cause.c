#include "base/cause.h"

static const struct {
    const char *name, *summary;
} causes[CAUSE_COUNT] = {
    [CAUSE_NONE] = {"", ""},
    [CAUSE_NO_CALL_GRAPH] = {"no-call-graph", "the recording holds no call stacks"},
    [CAUSE_NO_FRAME_POINTER] = {"no-frame-pointer", "the code keeps no frame pointer"},
    [CAUSE_CHAIN_DEPTH_LIMIT] = {"chain-depth-limit", "the call chain reached its depth limit"},
    [CAUSE_STACK_DUMP_TOO_SMALL] = {"stack-dump-too-small", "the stack is larger than its dump"},
    [CAUSE_STACK_UNREADABLE] = {"stack-unreadable", "the kernel could not copy the stack"},
    [CAUSE_GOROUTINE_STACK] = {"goroutine-stack-missing",
                               "Go had switched from the goroutine's stack to the system stack"},
    [CAUSE_VIRTUAL_THREAD] = {"virtual-thread-frames",
                              "the JVM keeps a resumed virtual thread's outer frames on its heap"},
    [CAUSE_NO_UNWIND_INFO] = {"no-unwind-info", "the code has no usable unwind information"},
    [CAUSE_ANALYSIS_LIMIT] =
        {"analysis-limit", "the code has no unwind tables, and is beyond the limits of analysis"},
    [CAUSE_PRECISE_SKID] = {"precise-skid", "the sampled address is older than the stack"},
    [CAUSE_RESOURCE_LIMIT] = {"resource-limit",
                              "reflame lacked the memory or file descriptors to read a file"},
    [CAUSE_OBJECT_MISSING] = {"object-missing", "the binary was not found"},
    [CAUSE_BUILD_ID_MISMATCH] = {"build-id-mismatch", "the binary is not the one recorded"},
    [CAUSE_BUILD_ID_UNRECORDED] = {"build-id-unrecorded",
                                   "the binary may have changed since it was recorded"},
    [CAUSE_STRIPPED] = {"stripped", "the binary lacks names for its functions"},
    [CAUSE_DEBUG_INFO_MISSING] = {"debug-info-missing", "the debug information was not found"},
    [CAUSE_UNMAPPED_ADDRESS] = {"unmapped-address", "the address lies in no recorded mapping"},
    [CAUSE_JIT_MAP_MISSING] = {"jit-map-missing", "no JIT map names this generated code"},
    [CAUSE_KERNEL_SYMBOLS_MISSING] = {"kernel-symbols-missing",
                                      "the recorded kernel's symbols were not found"},
    [CAUSE_KERNEL_ADDRESSES_HIDDEN] = {"kernel-addresses-hidden",
                                       "the kernel hid its addresses from perf"},
    [CAUSE_LOST_SAMPLES] = {"lost-samples", "samples were lost while recording"},
    [CAUSE_RECORDING_INCOMPLETE] = {"recording-incomplete", "the recording is cut or damaged"},
    [CAUSE_TOO_FEW_SAMPLES] = {"too-few-samples", "there are too few samples to rely on"},
};

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
}

const char *cause_summary(enum cause cause)
{
    return causes[cause].summary;
}
