#include "analyzer/code/isa/instruction_set.h"

#include "analyzer/code/isa/x86_encoding.h"

/* clang-format off */
#define CALL(bytes, aligned_to) {.size = (bytes), .alignment = (aligned_to)}
#define THUMB_CALL(bytes) {.size = (bytes), .alignment = 2, .is_thumb = true}

static const struct call_form
    x86_calls[] = {CALL(5, 1), CALL(2, 1), CALL(3, 1), CALL(6, 1), CALL(4, 1), CALL(7, 1), {0}},
    arm_calls[] = {THUMB_CALL(4), THUMB_CALL(2), CALL(4, 4), {0}},
    mips_calls[] = {CALL(8, 4), CALL(4, 4), {0}}, /* With a delay slot, and without. */
    s390x_calls[] = {CALL(6, 2), CALL(2, 2), CALL(4, 2), {0}},
    riscv_calls[] = {CALL(8, 2), CALL(4, 2), CALL(2, 2), {0}}, /* auipc and jalr count as one. */
    word_calls[] = {CALL(4, 4), {0}};

/* After a call, it is the caller that restores $gp. */
#define MIPS_FIELDS                                                                                \
    .decode = decode_mips, .calls = mips_calls, .alignment = 4,                                    \
    .return_slot = 31, .frame_register = 30, .entry_register = 25,                                 \
    .got_registers = 1U << 28, .unchecked_at_return = 1U << 28,                                    \
    .lazy_resolver = {.link_copy = 15}, .calls_through_got = true, .lacks_cfi_by_default = true

static const struct instruction_set sets[ISA_COUNT] = {
    [ISA_X86_64] = {
        .decode = decode_x86, .calls = x86_calls, .alignment = 1,
        .return_slot = 16, .frame_register = 6, .entry_register = NO_SLOT,
        .straight_line_size = x86_plain_run,
        .is_likely_entry = x86_64_is_likely_entry, .follows_return = x86_64_follows_return,
        .entry_alignment = 16,
        .each_formed_address = x86_64_each_formed_address,
    },
    [ISA_I386] = {
        .decode = decode_x86, .calls = x86_calls, .alignment = 1,
        .return_slot = 8, .frame_register = 5, .entry_register = NO_SLOT,
        .got_registers = 0xff, /* Compilers choose any register. */
        .callee_pops_arguments = true,
    },
    [ISA_AARCH64] = {
        .decode = decode_aarch64, .calls = word_calls, .alignment = 4,
        .return_slot = 30, .frame_register = 29, .entry_register = NO_SLOT,
        .lazy_resolver = {.pushed = 16},
        .is_likely_entry = aarch64_is_likely_entry, .follows_return = aarch64_follows_return,
        .entry_alignment = 4,
        .each_formed_address = aarch64_each_formed_address,
    },
    [ISA_ARM] = {
        .decode = decode_arm, .calls = arm_calls, .alignment = 2,
        .return_slot = 14, .frame_register = 7, .entry_register = NO_SLOT,
        .lazy_resolver = {.pushed = 4}, .has_thumb = true, .lacks_cfi_by_default = true,
    },
    [ISA_MIPS32] = {MIPS_FIELDS, .starts_function = mips32_starts_function},
    [ISA_MIPS64] = {MIPS_FIELDS},
    [ISA_S390X] = {
        .decode = decode_s390x, .calls = s390x_calls, .alignment = 2,
        .return_slot = 14, .frame_register = 11, .entry_register = NO_SLOT,
        .unchecked_at_return = 0xffff0000, /* Saves of floating-point registers are not decoded. */
    },
    [ISA_PPC64] = {
        .decode = decode_ppc64, .calls = word_calls, .alignment = 4,
        .return_slot = SLOT_EXTRA, .frame_register = 31, .entry_register = 12,
        .got_registers = 1U << 2, .unchecked_at_return = 1U << 2, /* The caller restores r2. */
        .has_back_chain = true,
        .function_of_target = ppc64_global_entry, .helper_rule = ppc64_save_restore_rule,
    },
    [ISA_RISCV64] = {
        .decode = decode_riscv, .calls = riscv_calls, .alignment = 2,
        .return_slot = 1, .frame_register = 8, .entry_register = NO_SLOT,
        .lacks_cfi_by_default = true,
    },
};
/* clang-format on */

const struct instruction_set *instruction_set_of(const struct arch *arch)
{
    return &sets[arch->isa];
}
