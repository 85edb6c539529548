#include "analyzer/code/signal.h"

#include "analyzer/code/machine_code.h"
#include "base/cursor.h"

/* The kinds of frame: for handlers with and without SA_SIGINFO. */
enum frame_type {
    REAL_TIME,
    CLASSIC,
};

/* Adjacent saved registers, counted in words from the first of the context. */
struct register_run {
    uint8_t index, slot, count;
};

/* From struct sigcontext in the kernel's asm/sigcontext.h, and the frames in its signal.c. */
struct frame_layout {
    /* From the stack pointer after the handler's return to the context; 0 for no such frame. */
    uint16_t context[SIGNAL_FRAME_KINDS];
    uint8_t stride;
    struct register_run runs[20];
};

/* clang-format off */
static const struct frame_layout layouts[ISA_COUNT] = {
    [ISA_X86_64] = {{40}, 8, {{0, 8, 8}, {8, 5, 1}, {9, 4, 1}, {10, 6, 1}, {11, 3, 1}, {12, 1, 1},
                              {13, 0, 1}, {14, 2, 1}, {15, 7, 1}, {16, SLOT_PC, 1}}},
    [ISA_I386] = {{160, 4}, 4, {{4, 7, 1}, {5, 6, 1}, {6, 5, 1}, {7, 4, 1}, {8, 3, 1}, {9, 2, 1},
                                {10, 1, 1}, {11, 0, 1}, {14, SLOT_PC, 1}}},
    [ISA_AARCH64] = {{304}, 8, {{1, 0, 32}, {33, SLOT_PC, 1}}},
    [ISA_ARM] = {{148, 20}, 4, {{3, 0, 15}, {18, SLOT_PC, 1}}},
    [ISA_MIPS32] = {{176, 24}, 8, {{1, SLOT_PC, 1}, {3, 1, 31}}},
    [ISA_MIPS64] = {{192}, 8, {{1, 1, 31}, {72, SLOT_PC, 1}}},
    /* Leaf functions keep general registers in floating-point ones, which DWARF shuffles. */
    [ISA_S390X] = {{336, 176}, 8, {{1, SLOT_PC, 1}, {2, 0, 16},
                                   {27, 16, 1}, {28, 20, 1}, {29, 17, 1}, {30, 21, 1},
                                   {31, 18, 1}, {32, 22, 1}, {33, 19, 1}, {34, 23, 1},
                                   {35, 24, 1}, {36, 28, 1}, {37, 25, 1}, {38, 29, 1},
                                   {39, 26, 1}, {40, 30, 1}, {41, 27, 1}, {42, 31, 1}}},
    [ISA_PPC64] = {{360}, 8, {{0, 0, 32}, {32, SLOT_PC, 1}, {36, SLOT_EXTRA, 1}}},
    [ISA_RISCV64] = {{304}, 8, {{0, SLOT_PC, 1}, {1, 1, 31}}},
};
/* clang-format on */

struct trampoline {
    enum frame_type type;
    uint8_t unit;   /* The size of each element of `code`, in bytes. */
    uint8_t popped; /* What the first instruction adds to the stack pointer. */
    uint8_t count;
    uint32_t code[9];
    uint8_t gap; /* Extra bytes below the frame. */
};

enum {
    MAX_TRAMPOLINES = 6
};

static const struct trampoline trampolines[ISA_COUNT][MAX_TRAMPOLINES] = {
    [ISA_X86_64] = {{REAL_TIME, 1, 0, 9, {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05}},
                    {REAL_TIME, 1, 0, 7, {0xb8, 15, 0, 0, 0, 0x0f, 0x05}}},
    [ISA_I386] = {{REAL_TIME, 1, 0, 7, {0xb8, 173, 0, 0, 0, 0xcd, 0x80}},
                  {CLASSIC, 1, 4, 8, {0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80}}},
    [ISA_AARCH64] = {{REAL_TIME, 4, 0, 2, {0xd2801168, 0xd4000001}}},
    [ISA_ARM] = {{REAL_TIME, 2, 0, 3, {0xf04f, 0x07ad, 0xdf00}},
                 {CLASSIC, 2, 0, 3, {0xf04f, 0x0777, 0xdf00}},
                 {REAL_TIME, 2, 0, 2, {0x27ad, 0xdf00}},
                 {CLASSIC, 2, 0, 2, {0x2777, 0xdf00}},
                 {REAL_TIME, 4, 0, 2, {0xe3a070ad, 0xef000000}},
                 {CLASSIC, 4, 0, 2, {0xe3a07077, 0xef000000}}},
    [ISA_MIPS32] = {{REAL_TIME, 4, 0, 2, {0x24020000 | 4193, 0x0000000c}},
                    {CLASSIC, 4, 0, 2, {0x24020000 | 4119, 0x0000000c}}},
    [ISA_MIPS64] = {{REAL_TIME, 4, 0, 2, {0x24020000 | 5211, 0x0000000c}}},
    [ISA_S390X] = {{REAL_TIME, 2, 0, 1, {0x0a00 | 173}}, {CLASSIC, 2, 0, 1, {0x0a00 | 119}}},
    [ISA_PPC64] = {{REAL_TIME, 4, 128, 3, {0x38210080, 0x38000000 | 172, 0x44000002}},
                   /* qemu-user's, which is the end of the kernel's. */
                   {REAL_TIME, 4, 0, 2, {0x38000000 | 172, 0x44000002}, 16}},
    [ISA_RISCV64] = {{REAL_TIME, 2, 0, 4, {0x0893, 0x08b0, 0x0073, 0x0000}}},
};

static void set_rule(const struct arch *arch, bool big_endian, int32_t context,
                     struct unwind_rule *rule)
{
    const struct frame_layout *layout = &layouts[arch->isa];
    int32_t low_half = big_endian ? layout->stride - arch->word_size : 0;
    *rule = (struct unwind_rule){.cfa_addend = arch->cfa_above_sp,
                                 .method = METHOD_SIGNAL,
                                 .flags = RULE_SIGNAL,
                                 .return_slot = SLOT_PC};
    for (const struct register_run *run = layout->runs; run->count; run++)
        for (unsigned i = 0; i < run->count; i++) {
            struct value_rule value = {
                .slot = run->slot + i,
                .kind = VALUE_AT_REGISTER,
                .base = arch->sp_slot,
                .offset = context + (int32_t)(run->index + i) * layout->stride + low_half};
            if (value.slot == arch->sp_slot)
                rule->cfa = value;
            else
                rule->saved[rule->count++] = value;
        }
}

unsigned signal_frame_rules(const struct arch *arch, bool big_endian,
                            struct unwind_rule rules[SIGNAL_FRAME_KINDS])
{
    unsigned count = 0;
    for (; count < SIGNAL_FRAME_KINDS && layouts[arch->isa].context[count]; count++)
        set_rule(arch, big_endian, layouts[arch->isa].context[count], &rules[count]);
    return count;
}

static bool matches(const struct arch *arch, const struct trampoline *trampoline, const uint8_t *at,
                    bool big_endian)
{
    for (unsigned i = 0; i < trampoline->count; i++, at += trampoline->unit) {
        uint32_t found = trampoline->unit == 1   ? *at
                         : trampoline->unit == 2 ? load_u16(at, big_endian)
                                                 : load_u32(at, big_endian);
        /* Arm's signal page repeats the call's number in the instruction, for the old ABI. */
        if (arch->isa == ISA_ARM && found >> 24 == 0xef)
            found &= 0xff000000;
        if (found != trampoline->code[i])
            return false;
    }
    return true;
}

enum trampoline_place signal_trampoline_at(const struct machine_code *text, uint64_t address,
                                           struct unwind_rule *rule)
{
    enum {
        LONGEST = 12
    };
    const struct arch *arch = text->arch;
    /* The code from a little before the address, or from as far back as there is any. */
    unsigned before = LONGEST;
    struct bytes code = machine_code_at(text, address - before);
    while (before && code.size < before)
        code = machine_code_at(text, address - --before);

    /* Arm's and AArch64's instructions are little-endian whatever the data is. */
    bool big_endian = text->big_endian && arch->isa != ISA_AARCH64 && arch->isa != ISA_ARM;
    enum trampoline_place place = TRAMPOLINE_NONE;
    const struct trampoline *first = trampolines[arch->isa];
    for (const struct trampoline *each = first; each < first + MAX_TRAMPOLINES && each->count;
         each++) {
        unsigned size = each->count * each->unit;
        for (unsigned into = 0; into <= size && into <= before; into += each->unit) {
            struct bytes here = bytes_slice(code, before - into, size);
            if ((into == size && place == TRAMPOLINE_AFTER) || !here.size ||
                !matches(arch, each, here.data, big_endian))
                continue;
            set_rule(arch, text->big_endian,
                     layouts[arch->isa].context[each->type] + each->gap - (into ? each->popped : 0),
                     rule);
            if (into < size)
                return TRAMPOLINE_INSIDE;
            place = TRAMPOLINE_AFTER;
        }
    }
    return place;
}
