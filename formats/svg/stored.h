/* The profile that the columns of reflame's own SVG hold. render/svg/store.c writes them. */
#pragma once

#include "formats/svg/columns.h"
#include "formats/text/text.h"

enum {
    STORED_FLAGS = STACK_COMPLETE | STACK_STITCHED | STACK_SKID
};
_Static_assert(STACK_COMPLETE == 1 && STACK_STITCHED == 2 && STACK_SKID == 4, "they are released");

/* A pid, tid or cpu, so that 0 means "not recorded". */
static inline uint64_t stored_id_encode(int32_t id)
{
    return id == NOT_RECORDED ? 0 : zigzag_encode((int64_t)id) + 1;
}

static inline int32_t stored_id_decode(uint64_t number)
{
    return number ? (int32_t)zigzag_decode(number - 1) : NOT_RECORDED;
}

/* As svg_read, from what columns_unpack gave. */
MUST_USE struct error *stored_read(struct bytes unpacked, const char *input_name,
                                   const struct text_options *options, struct profile *profile,
                                   struct writer *naming);
