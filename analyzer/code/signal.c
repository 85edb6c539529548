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
    uint8_t stride;              /* The size of each saved register, in bytes. */
    bool has_little_endian_code; /* Instructions are little-endian whatever the data is. */
    struct register_run runs[20];
};

/* clang-format off */
#define RUN(from, to, length) {.index = (from), .slot = (to), .count = (length)}
#define ONE(from, to) RUN(from, to, 1)
static const struct frame_layout layouts[ISA_COUNT] = {
    [ISA_X86_64] = {.context = {40}, .stride = 8,
                    .runs = {RUN(0, 8, 8), ONE(8, 5), ONE(9, 4), ONE(10, 6), ONE(11, 3), ONE(12, 1),
                             ONE(13, 0), ONE(14, 2), ONE(15, 7), ONE(16, SLOT_PC)}},
    [ISA_I386] = {.context = {160, 4}, .stride = 4,
                  .runs = {ONE(4, 7), ONE(5, 6), ONE(6, 5), ONE(7, 4), ONE(8, 3), ONE(9, 2),
                           ONE(10, 1), ONE(11, 0), ONE(14, SLOT_PC)}},
    [ISA_AARCH64] = {.context = {304}, .stride = 8, .has_little_endian_code = true,
                     .runs = {RUN(1, 0, 32), ONE(33, SLOT_PC)}},
    [ISA_ARM] = {.context = {148, 20}, .stride = 4, .has_little_endian_code = true,
                 .runs = {RUN(3, 0, 15), ONE(18, SLOT_PC)}},
    [ISA_MIPS32] = {.context = {176, 24}, .stride = 8, .runs = {ONE(1, SLOT_PC), RUN(3, 1, 31)}},
    [ISA_MIPS64] = {.context = {192}, .stride = 8, .runs = {RUN(1, 1, 31), ONE(72, SLOT_PC)}},
    /* Leaf functions keep general registers in floating-point ones, which DWARF shuffles. */
    [ISA_S390X] = {.context = {336, 176}, .stride = 8,
                   .runs = {ONE(1, SLOT_PC), RUN(2, 0, 16),
                            ONE(27, 16), ONE(28, 20), ONE(29, 17), ONE(30, 21),
                            ONE(31, 18), ONE(32, 22), ONE(33, 19), ONE(34, 23),
                            ONE(35, 24), ONE(36, 28), ONE(37, 25), ONE(38, 29),
                            ONE(39, 26), ONE(40, 30), ONE(41, 27), ONE(42, 31)}},
    [ISA_PPC64] = {.context = {360}, .stride = 8,
                   .runs = {RUN(0, 0, 32), ONE(32, SLOT_PC), ONE(36, SLOT_EXTRA)}},
    [ISA_RISCV64] = {.context = {304}, .stride = 8, .runs = {ONE(0, SLOT_PC), RUN(1, 1, 31)}},
};
/* clang-format on */

struct trampoline {
    enum frame_type type;
    uint8_t unit;   /* The size of each element of `code`, in bytes. */
    uint8_t popped; /* What the first instruction adds to the stack pointer. */
    uint8_t count;
    uint32_t code[9];
    uint8_t gap;      /* Extra bytes below the frame. */
    uint32_t ignored; /* The bits of the last element that may have any value. */
};

enum {
    MAX_TRAMPOLINES = 6
};

/* Each loads the number of sigreturn or rt_sigreturn, and makes the system call. */
/* clang-format off */
#define CODE(frame, bytes, ...) \
    .type = (frame), .unit = (bytes), .count = COUNT_OF(((uint32_t[]){__VA_ARGS__})), \
    .code = {__VA_ARGS__}
static const struct trampoline trampolines[ISA_COUNT][MAX_TRAMPOLINES] = {
    [ISA_X86_64] = {{CODE(REAL_TIME, 1, 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05)},
                    {CODE(REAL_TIME, 1, 0xb8, 15, 0, 0, 0, 0x0f, 0x05)}},
    [ISA_I386] = {{CODE(REAL_TIME, 1, 0xb8, 173, 0, 0, 0, 0xcd, 0x80)},
                  {CODE(CLASSIC, 1, 0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80), .popped = 4}},
    [ISA_AARCH64] = {{CODE(REAL_TIME, 4, 0xd2801168, 0xd4000001)}},
    [ISA_ARM] = {{CODE(REAL_TIME, 2, 0xf04f, 0x07ad, 0xdf00)},
                 {CODE(CLASSIC, 2, 0xf04f, 0x0777, 0xdf00)},
                 {CODE(REAL_TIME, 2, 0x27ad, 0xdf00)},
                 {CODE(CLASSIC, 2, 0x2777, 0xdf00)},
                 /* The kernel's signal page repeats the call's number in svc, for the old ABI. */
                 {CODE(REAL_TIME, 4, 0xe3a070ad, 0xef000000), .ignored = 0xffffff},
                 {CODE(CLASSIC, 4, 0xe3a07077, 0xef000000), .ignored = 0xffffff}},
    [ISA_MIPS32] = {{CODE(REAL_TIME, 4, 0x24020000 | 4193, 0x0000000c)},
                    {CODE(CLASSIC, 4, 0x24020000 | 4119, 0x0000000c)}},
    [ISA_MIPS64] = {{CODE(REAL_TIME, 4, 0x24020000 | 5211, 0x0000000c)}},
    [ISA_S390X] = {{CODE(REAL_TIME, 2, 0x0a00 | 173)}, {CODE(CLASSIC, 2, 0x0a00 | 119)}},
    [ISA_PPC64] = {{CODE(REAL_TIME, 4, 0x38210080, 0x38000000 | 172, 0x44000002), .popped = 128},
                   /* qemu-user's trampoline, which lacks the kernel's first instruction. */
                   {CODE(REAL_TIME, 4, 0x38000000 | 172, 0x44000002), .gap = 16}},
    [ISA_RISCV64] = {{CODE(REAL_TIME, 2, 0x0893, 0x08b0, 0x0073, 0x0000)}},
};
/* clang-format on */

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

static bool matches(const struct trampoline *trampoline, const uint8_t *at, bool big_endian)
{
    for (unsigned i = 0; i < trampoline->count; i++, at += trampoline->unit) {
        uint32_t found = trampoline->unit == 1   ? *at
                         : trampoline->unit == 2 ? load_u16(at, big_endian)
                                                 : load_u32(at, big_endian);
        if (i + 1 == trampoline->count)
            found &= ~trampoline->ignored;
        if (found != trampoline->code[i])
            return false;
    }
    return true;
}

enum trampoline_position signal_trampoline_at(const struct machine_code *text, uint64_t address,
                                              struct unwind_rule *rule)
{
    enum {
        MAX_LENGTH = 12 /* Of a trampoline, in bytes. */
    };
    const struct arch *arch = text->arch;
    /* The code from a little before the address, or from as far back as there is any. */
    unsigned before = MAX_LENGTH;
    struct bytes code = machine_code_at(text, address - before);
    while (before && code.size < before)
        code = machine_code_at(text, address - --before);

    bool big_endian = text->big_endian && !layouts[arch->isa].has_little_endian_code;
    enum trampoline_position position = TRAMPOLINE_NONE;
    const struct trampoline *first = trampolines[arch->isa];
    for (const struct trampoline *each = first; each < first + MAX_TRAMPOLINES && each->count;
         each++) {
        unsigned size = each->count * each->unit;
        for (unsigned into = 0; into <= size && into <= before; into += each->unit) {
            struct bytes here = bytes_slice(code, before - into, size);
            if ((into == size && position == TRAMPOLINE_AFTER) || !here.size ||
                !matches(each, here.data, big_endian))
                continue;
            set_rule(arch, text->big_endian,
                     layouts[arch->isa].context[each->type] + each->gap - (into ? each->popped : 0),
                     rule);
            if (into < size)
                return TRAMPOLINE_INSIDE;
            position = TRAMPOLINE_AFTER;
        }
    }
    return position;
}
