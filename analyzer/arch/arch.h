/* An architecture is one constant table, chosen from the recording and never from the host.
 *
 * To add one:
 *  1. Add its table to arch.c: the order of perf's registers is in the kernel's
 *     arch/NAME/include/uapi/asm/perf_regs.h, the DWARF numbers are in its psABI.
 *  2. Add its instruction set to analyzer/code/, at least calls and signal trampolines.
 *  3. Add it to the every-instruction test. */
#pragma once

#include "analyzer/unwind/rule.h"

enum isa {
    ISA_X86_64,
    ISA_I386,
    ISA_AARCH64,
    ISA_ARM,
    ISA_MIPS32,
    ISA_MIPS64,
    ISA_S390X,
    ISA_PPC64,
    ISA_RISCV64,
    ISA_COUNT
};

enum {
    PERF_REGISTER_COUNT = 64
};

/* Byte order is not here: it is the recording's, or the file's. */
struct arch {
    const char *name;
    enum isa isa;
    uint16_t elf_machine;
    uint8_t word_size;

    uint8_t sp_slot;
    uint8_t fp_slot;     /* NO_SLOT if no convention chains frames through a register. */
    uint8_t link_slot;   /* Where a call leaves the return address; NO_SLOT if on the stack. */
    uint8_t extra_dwarf; /* The DWARF number of SLOT_EXTRA, or 0. */
    /* DWARF numbers above 31 that signal frames use as the column of the program counter. */
    uint8_t pc_dwarf[2];
    uint8_t cfa_above_sp;  /* The CFA minus the caller's stack pointer. */
    uint16_t red_zone;     /* How far below the stack pointer a function may keep data. */
    uint64_t callee_saved; /* The slots that a function keeps for its caller, as bits. */
    /* The bits of a code address: without a pointer signature or an instruction set's bit. */
    uint64_t code_mask;

    /* The slot of each of perf's registers, plus one; 0 for those that unwinding does not use. */
    uint8_t perf_slots[PERF_REGISTER_COUNT];
};

const struct arch *arch_of_isa(enum isa isa);
/* NULL if the machine is not supported. */
const struct arch *arch_of_elf(unsigned elf_machine, unsigned word_size);
/* From a name as `uname -m` prints it. NULL if it is not supported. */
const struct arch *arch_of_name(const char *machine);
/* What a 32-bit process is under a kernel of this architecture; NULL if that is not supported. */
const struct arch *arch_compat(const struct arch *arch);

/* NO_SLOT for a register that unwinding does not track. */
unsigned arch_slot_of_dwarf(const struct arch *arch, uint64_t number);
