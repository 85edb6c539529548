/* Recognizes one PLT stub by its instructions. */
#pragma once

#include "base/common.h"

/* How a stub tells which function it is for. */
enum stub_reference {
    STUB_NONE,
    STUB_SLOT,        /* The address of the slot that it jumps through. */
    STUB_SLOT_OFFSET, /* The same, relative to the register that points to the GOT or TOC. */
    STUB_RELOCATION,  /* An index into the PLT's relocations. */
    STUB_SYMBOL,      /* An index into .dynsym. */
};

struct decoded_stub {
    enum stub_reference reference;
    uint64_t value;
    unsigned size; /* With its padding. The next stub may start sooner. */
};

struct stub_decoder {
    uint16_t machine;
    uint8_t alignment;
    /* `code` starts at `address`. */
    struct decoded_stub (*decode)(struct bytes code, uint64_t address, bool big_endian);
};

/* NULL for a machine that is not supported. */
const struct stub_decoder *stub_decoder_for(unsigned machine);
