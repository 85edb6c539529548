/* The byte patterns by which entry_scan.c tells where a function is likely to start: the end of
 * another function, perhaps padding, and a prologue. */
#include <string.h>

#include "analyzer/code/isa/instruction_set.h"
#include "base/cursor.h"

#define STARTS_WITH(at, pattern) (memcmp(at, pattern, sizeof(pattern) - 1) == 0)
#define ENDS_WITH(end, pattern) STARTS_WITH((end) - (sizeof(pattern) - 1), pattern)

enum {
    X86_INT3 = 0xcc,
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_MAX_PADDING = 15, /* Functions are aligned to 16 bytes. */
};

/* Whether a call or jump with a 32-bit distance of under 256 MB ends here. */
static bool x86_ends_with_near(const uint8_t *end, uint8_t opcode)
{
    return end[-5] == opcode && (uint8_t)(end[-1] + 0x10) < 0x20;
}

/* ret, ud2, or a jmp: near, short, through a register, or through memory at a register. */
static bool x86_ends_run(const uint8_t *end)
{
    return end[-1] == 0xc3 || ENDS_WITH(end, "\x0f\x0b") || x86_ends_with_near(end, X86_JUMP) ||
           end[-2] == 0xeb || (end[-2] == 0xff && (end[-1] >> 3 == 0x1c || end[-1] >> 3 == 4)) ||
           (end[-3] == 0xff && end[-2] >> 3 == 0x0c);
}

/* The last bytes of the nops that the GNU assembler and NASM pad with. */
static bool x86_ends_with_nop(const uint8_t *end)
{
    if (end[-1] == 0x90)
        return end[-2] == 0x66 || end[-2] == 0x90 || x86_ends_run(end - 1);
    return !end[-1] &&
           (ENDS_WITH(end, "\x0f\x1f\0") || ENDS_WITH(end, "\x0f\x1f\x40\0") ||
            ENDS_WITH(end, "\x0f\x1f\x44\0\0") || ENDS_WITH(end, "\x0f\x1f\x80\0\0\0\0") ||
            ENDS_WITH(end, "\x0f\x1f\x84\0\0\0\0\0"));
}

/* A push of a callee-saved register, or a subtraction from the stack pointer. */
static bool x86_starts_prologue(const uint8_t *at)
{
    return at[0] == 0x55 || at[0] == 0x53 || (at[0] == 0x41 && at[1] >> 2 == 0x15) ||
           STARTS_WITH(at, "\x48\x83\xec") || STARTS_WITH(at, "\x48\x81\xec");
}

/* "push %rbp", and "mov %rsp,%rbp" at once or after a few instructions that GCC put between. */
static bool x86_makes_frame_record(const uint8_t *at)
{
    return at[0] == 0x55 && memmem(at + 1, X86_MAX_PADDING, "\x48\x89\xe5", 3);
}

/* lld and Go pad with int3, and only between functions. The same byte also occurs in operands, and
 * as a trap within a function, so the padding must follow the end of one. */
static bool x86_follows_trap_padding(const uint8_t *at)
{
    const uint8_t *end = at;
    while (end[-1] == X86_INT3 && at - end < X86_MAX_PADDING)
        end--;
    if (end == at || at[0] == X86_INT3 || STARTS_WITH(at, "\x0f\x0b"))
        return false;
    /* No operand holds more of them than 0xcccccccccccccccc does. */
    return at - end > 8 || x86_ends_run(end) || x86_ends_with_near(end, X86_CALL);
}

bool x86_64_is_likely_entry(const uint8_t *at)
{
    if (x86_follows_trap_padding(at))
        return true;
    const uint8_t *first = STARTS_WITH(at, "\xf3\x0f\x1e\xfa") ? at + 4 : at; /* endbr64 */
    if (!x86_starts_prologue(first))
        return false;
    /* A call may be followed by pushes of the next one's arguments, so only "push %rbp; mov
     * %rsp,%rbp" shows that it ended a function. */
    return x86_ends_run(at) || x86_ends_with_nop(at) ||
           (x86_makes_frame_record(first) &&
            (at[-1] == X86_INT3 || x86_ends_with_near(at, X86_CALL)));
}

/* The byte of a ret also ends many other instructions, so padding must follow it. */
bool x86_64_follows_return(const uint8_t *at)
{
    if (!x86_ends_with_nop(at))
        return false;
    for (const uint8_t *padding = at - X86_MAX_PADDING; padding < at; padding++)
        if (padding[-1] == 0xc3 &&
            (padding[0] == 0x90 || padding[0] == 0x66 || STARTS_WITH(padding, "\x0f\x1f")))
            return true;
    return false;
}

bool aarch64_follows_return(const uint8_t *at)
{
    return load_u32(at - 4, false) == 0xd65f03c0;
}

bool aarch64_is_likely_entry(const uint8_t *at)
{
    uint32_t word = load_u32(at, false), before = load_u32(at - 4, false);
    bool starts = word == 0xd503233f ||                      /* paciasp */
                  word == 0xd503245f ||                      /* bti c */
                  (word & 0xfbe003e0) == 0xa9a003e0 ||       /* stp x, x, [sp, #-n]! */
                  (word & 0xffe003e0) == 0x6da003e0 ||       /* stp d, d, [sp, #-n]! */
                  (word & 0xfff00fe0) == 0xf8100fe0 ||       /* str x, [sp, #-n]! */
                  (word & 0xff8003ff) == 0xd10003ff;         /* sub sp, sp, #n */
    return starts && ((before & 0x7c000000) == 0x14000000 || /* b, bl */
                      (before & 0xffbff000) == 0xd61f0000 || /* br, ret, retaa */
                      (before & 0xffe0001f) == 0xd4200000 || /* brk */
                      before == 0xd503201f || !before);      /* nop, or padding of zeros */
}
