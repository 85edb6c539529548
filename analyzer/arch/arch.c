#include "analyzer/arch/arch.h"

#include <elf.h>
#include <fnmatch.h>

#define BIT(slot) (1ULL << (slot))
#define BITS(first, last) ((2ULL << (last)) - BIT(first))

#define SLOT(slot) ((slot) + 1)
#define SLOTS_4(first) SLOT(first), SLOT((first) + 1), SLOT((first) + 2), SLOT((first) + 3)
#define SLOTS_8(first) SLOTS_4(first), SLOTS_4((first) + 4)
#define SLOTS_16(first) SLOTS_8(first), SLOTS_8((first) + 8)
#define SLOTS_1_TO_31 SLOT(1), SLOT(2), SLOT(3), SLOTS_4(4), SLOTS_8(8), SLOTS_16(16)

#define MIPS_FIELDS                                                                               \
    .elf_machine = EM_MIPS, .sp_slot = 29, .fp_slot = NO_SLOT, .link_slot = 31, .result_slot = 2, \
    .callee_saved = BITS(16, 23) | BITS(28, 30), .perf_slots = {SLOT(SLOT_PC), SLOTS_1_TO_31}

/* __kernel_vsyscall pushes ecx, edx and ebp (arch/x86/entry/vdso/vdso32/system_call.S). */
static const struct vdso_system_call i386_system_call = {
    .pushed_slot = 2,
    .pushed_offset = 4,
    .rule = {.cfa = {.kind = VALUE_REGISTER, .base = 4, .offset = 16},
             .return_slot = SLOT_PC,
             .count = 2,
             .saved = {{.slot = SLOT_PC, .kind = VALUE_AT_CFA, .offset = -4},
                       {.slot = 5, .kind = VALUE_AT_CFA, .offset = -16}}},
};

/* clang-format off */
static const struct arch arches[ISA_COUNT] = {
    [ISA_X86_64] = {
        .name = "x86-64", .isa = ISA_X86_64, .elf_machine = EM_X86_64, .word_size = 8,
        .sp_slot = 7, .fp_slot = 6, .link_slot = NO_SLOT, .red_zone = 128, .start_frame_size = 16,
        .callee_saved = BIT(3) | BITS(6, 7) | BITS(12, 15),
        .code_mask = UINT64_MAX,
        .expression_pc_dwarf = 16,
        /* push %rbp; mov %rsp,%rbp, which has two encodings. */
        .record_prologues = {{4, {0x55, 0x48, 0x89, 0xe5}}, {4, {0x55, 0x48, 0x8b, 0xec}}},
        .go_cfi_mark = GO_MARK_ALIGNMENT,
        .compat = &arches[ISA_I386],
        /* See perf_get_regs_user() in arch/x86/kernel/perf_regs.c. */
        .unknown_in_nmi = BIT(3) | BITS(12, 15),
        .perf_slots = {SLOT(0), SLOT(3), SLOT(2), SLOT(1), SLOTS_4(4), SLOT(SLOT_PC),
                       [16] = SLOTS_8(8)},
    },
    [ISA_I386] = {
        .name = "i386", .isa = ISA_I386, .elf_machine = EM_386, .word_size = 4,
        .sp_slot = 4, .fp_slot = 5, .link_slot = NO_SLOT,
        .callee_saved = BITS(3, 7),
        .code_mask = UINT32_MAX,
        .expression_pc_dwarf = 8,
        .record_prologues = {{3, {0x55, 0x89, 0xe5}}, {3, {0x55, 0x8b, 0xec}}},
        .vdso_system_call = &i386_system_call,
        .perf_slots = {SLOT(0), SLOT(3), SLOT(1), SLOT(2), SLOT(6), SLOT(7), SLOT(5), SLOT(4),
                       SLOT(SLOT_PC)},
    },
    [ISA_AARCH64] = {
        .name = "aarch64", .isa = ISA_AARCH64, .elf_machine = EM_AARCH64, .word_size = 8,
        .sp_slot = 31, .fp_slot = 29, .link_slot = 30, .pc_dwarf = {32},
        .callee_saved = BITS(19, 29) | BIT(31),
        /* Code lies below 2^48 unless it asks not to. The widths are arch/arm64/Kconfig's. */
        .code_mask = BITS(0, 47),
        .address_widths = BIT(36) | BIT(39) | BIT(42) | BIT(47) | BIT(48),
        .record_is_anywhere_in_frame = true,
        /* stp x29, x30, [sp, #-16]!; mov x29, sp */
        .record_prologues = {{8, {0xfd, 0x7b, 0xbf, 0xa9, 0xfd, 0x03, 0x00, 0x91}}},
        .go_cfi_mark = GO_MARK_SP_RULE,
        .compat = &arches[ISA_ARM],
        .perf_slots = {SLOTS_16(0), SLOTS_16(16), SLOT(SLOT_PC)},
    },
    [ISA_ARM] = {
        .name = "arm", .isa = ISA_ARM, .elf_machine = EM_ARM, .word_size = 4,
        .sp_slot = 13, .fp_slot = NO_SLOT, .link_slot = 14,
        .callee_saved = BITS(4, 11) | BIT(13),
        .code_mask = BITS(1, 31),
        /* Under a 64-bit kernel, the program counter is also in that kernel's place for it. */
        .perf_slots = {SLOTS_8(0), SLOTS_4(8), SLOT(12), SLOT(13), SLOT(14), SLOT(SLOT_PC),
                       [32] = SLOT(SLOT_PC)},
    },
    [ISA_MIPS32] = {
        .name = "mips", .isa = ISA_MIPS32, .word_size = 4, .code_mask = BITS(1, 31), MIPS_FIELDS,
    },
    [ISA_MIPS64] = {
        .name = "mips64", .isa = ISA_MIPS64, .word_size = 8, .code_mask = BITS(1, 63), MIPS_FIELDS,
        .compat = &arches[ISA_MIPS32],
    },
    [ISA_S390X] = {
        .name = "s390x", .isa = ISA_S390X, .elf_machine = EM_S390, .word_size = 8,
        .sp_slot = 15, .fp_slot = NO_SLOT, .link_slot = 14, .pc_dwarf = {65}, .cfa_above_sp = 160,
        .callee_saved = BITS(6, 13) | BIT(15) | BITS(24, 31),
        .code_mask = UINT64_MAX,
        .result_slot = 2, .save_area_link_offset = 112, .kernel_has_own_address_space = true,
        .perf_slots = {SLOTS_16(0),
                       SLOT(16), SLOT(20), SLOT(17), SLOT(21), SLOT(18), SLOT(22), SLOT(19),
                       SLOT(23), SLOT(24), SLOT(28), SLOT(25), SLOT(29), SLOT(26), SLOT(30),
                       SLOT(27), SLOT(31), [33] = SLOT(SLOT_PC)},
    },
    [ISA_PPC64] = {
        .name = "ppc64", .isa = ISA_PPC64, .elf_machine = EM_PPC64, .word_size = 8,
        .sp_slot = 1, .fp_slot = 1, .link_slot = SLOT_EXTRA, .extra_dwarf = 65, .pc_dwarf = {67},
        .red_zone = 288, .back_chain_link_offset = 16, .chain_lists_link_register = true,
        .result_slot = 3,
        .callee_saved = BITS(1, 2) | BITS(13, 31),
        .code_mask = UINT64_MAX,
        .perf_slots = {SLOTS_16(0), SLOTS_16(16), SLOT(SLOT_PC), [36] = SLOT(SLOT_EXTRA)},
    },
    [ISA_RISCV64] = {
        .name = "riscv64", .isa = ISA_RISCV64, .elf_machine = EM_RISCV, .word_size = 8,
        .sp_slot = 2, .fp_slot = 8, .link_slot = 1, .fp_is_cfa = true, .result_slot = 10,
        .callee_saved = BITS(2, 4) | BITS(8, 9) | BITS(18, 27),
        .code_mask = UINT64_MAX,
        .perf_slots = {SLOT(SLOT_PC), SLOTS_1_TO_31},
    },
};
/* clang-format on */

const struct arch *arch_of_isa(enum isa isa)
{
    return &arches[isa];
}

const struct arch *arch_of_elf(unsigned elf_machine, unsigned word_size)
{
    for (const struct arch *arch = arches; arch < arches + ISA_COUNT; arch++)
        if (arch->elf_machine == elf_machine && arch->word_size == word_size)
            return arch;
    return NULL;
}

const struct arch *arch_of_name(const char *machine)
{
    static const struct {
        const char *pattern;
        enum isa isa;
    } names[] = {
        {"x86_64", ISA_X86_64},   {"i[3-6]86", ISA_I386}, {"aarch64*", ISA_AARCH64},
        {"arm64", ISA_AARCH64},   {"arm*", ISA_ARM},      {"mips64*", ISA_MIPS64},
        {"mips*", ISA_MIPS32},    {"s390x", ISA_S390X},   {"ppc64*", ISA_PPC64},
        {"riscv64", ISA_RISCV64},
    };
    for (size_t i = 0; machine && i < COUNT_OF(names); i++)
        if (fnmatch(names[i].pattern, machine, 0) == 0)
            return &arches[names[i].isa];
    return NULL;
}

const struct arch *arch_compat(const struct arch *arch)
{
    return arch->word_size == 4 ? arch : arch->compat;
}

uint64_t arch_code_mask_up_to(const struct arch *arch, uint64_t highest)
{
    for (uint64_t widths = arch->address_widths; widths; widths &= widths - 1) {
        uint64_t mask = (widths & -widths) - 1;
        if (highest <= mask)
            return mask;
    }
    return arch->code_mask;
}

unsigned arch_slot_of_dwarf(const struct arch *arch, uint64_t number)
{
    if (number < SLOT_EXTRA)
        return number;
    if (number == arch->extra_dwarf)
        return SLOT_EXTRA;
    return number == arch->pc_dwarf[0] || number == arch->pc_dwarf[1] ? SLOT_PC : NO_SLOT;
}
