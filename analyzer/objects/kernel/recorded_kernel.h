/* What a recording says of its kernel, which the searches for the kernel and its modules share. */
#pragma once

#include "analyzer/objects/origin.h"

struct recorded_kernel {
    struct build_id recorded_id;
    /* The mapping gives the runtime address of one symbol: "_text", or on old kernels "_stext". */
    const char *reference_symbol;
    uint64_t reference_address; /* 0 if kptr_restrict hid it. */
    uint64_t end;               /* Of the kernel's code. */
};

struct recorded_kernel recorded_kernel_of(const struct object *kernel,
                                          const struct recorded_mapping *mapping);
/* The recorded build id, or that of the running kernel if the recording was made under it. */
struct build_id recorded_kernel_id(const struct recorded_kernel *kernel,
                                   const struct origin *origin);
/* Whether KASLR can move a kernel by this much. */
bool is_kernel_slide(uint64_t slide);
