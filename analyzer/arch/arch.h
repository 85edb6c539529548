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

/* Go's linker writes .debug_frame with a data alignment factor of -4. This says what else tells its
 * tables from other compilers', on the machines where Go keeps frame records. */
enum go_cfi_mark {
    GO_MARK_NONE,
    GO_MARK_ALIGNMENT, /* Nothing else: other compilers use -8. */
    GO_MARK_SP_RULE,   /* A rule for the stack pointer, since Clang uses -4 too. */
};

/* The vDSO's function for system calls, while the thread is in the kernel. */
struct vdso_system_call {
    /* It is recognized by a copy of this register at this offset from the stack pointer. */
    uint8_t pushed_slot, pushed_offset;
    struct unwind_rule rule;
};

struct byte_pattern {
    uint8_t size;
    uint8_t bytes[8];
};

/* Generic code never tests `isa`: what a machine does differently is a field here, and zero is the
 * usual case.
 *
 * Byte order is not here: it is the recording's, or the file's. */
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
    /* The DWARF number by which expressions read the program counter, where that is also the
     * column of the return address. */
    uint8_t expression_pc_dwarf;
    /* How far glibc's _start has moved the stack pointer when it calls __libc_start_main. It is set
     * for the machines on which code_last_formed_function() works. */
    uint8_t start_frame_size;
    uint8_t cfa_above_sp;  /* The CFA minus the caller's stack pointer. */
    uint16_t red_zone;     /* How far below the stack pointer a function may keep data. */
    uint64_t callee_saved; /* The slots that a function keeps for its caller, as bits. */
    /* The bits of a code address: without a pointer signature or an instruction set's bit. */
    uint64_t code_mask;
    /* Where return addresses are signed: the widths of user addresses that a kernel can be built
     * with, as a bit for each. The signature fills the bits above that width. */
    uint64_t address_widths;
    uint8_t result_slot; /* Where a system call leaves its result. */

    /* Frame records. By default the frame pointer points at the saved frame pointer, the return
     * address follows, and the two words are the top of the frame. */
    bool fp_is_cfa;                   /* The frame pointer points just above the two words. */
    bool record_is_anywhere_in_frame; /* So a record does not give the caller's stack pointer. */
    /* If set, there are no records but a back chain: the stack pointer points at the caller's, and
     * the return address is saved at this offset in the caller's frame. */
    uint8_t back_chain_link_offset;
    struct byte_pattern record_prologues[2]; /* Code that pushes a record and points at it. */
    enum go_cfi_mark go_cfi_mark;
    /* If set, a prologue saves the return address at this offset from the caller's stack pointer,
     * and that pointer in the next word. See unwind/dump/save_area.h. */
    uint8_t save_area_link_offset;

    /* What the kernel does. */
    const struct arch *compat;         /* Of its 32-bit processes, if those are supported. */
    bool kernel_has_own_address_space; /* So its addresses need not be higher than a user's. */
    bool chain_lists_link_register;    /* As a call chain's second entry, stale or not. */
    uint64_t unknown_in_nmi; /* User registers that a sample in the kernel may give as -1. */
    const struct vdso_system_call *vdso_system_call;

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

/* The code_mask for a process that uses addresses up to `highest`. perf does not record the width
 * of addresses, but the kernel puts the stack and the vDSO at the top of it. */
uint64_t arch_code_mask_up_to(const struct arch *arch, uint64_t highest);

/* NO_SLOT for a register that unwinding does not track. */
unsigned arch_slot_of_dwarf(const struct arch *arch, uint64_t number);
