#include "analyzer/annotate/dialect.h"

#include "analyzer/code/isa/x86_encoding.h"
#include "base/cursor.h"

/* From capstone.h, in which versions 4 and 5 agree on them. */
enum {
    CS_ARM,
    CS_ARM64,
    CS_MIPS,
    CS_X86,
    CS_PPC,
    CS_SYSZ = 6,
    CS_RISCV = 15
};
enum {
    CS_RISCV64 = 1 << 1,
    CS_RISCVC = 1 << 2,
    CS_32 = 1 << 2,
    CS_64 = 1 << 3,
    CS_THUMB = 1 << 4,
    CS_MIPS_R6 = 1 << 6
};
#define CS_BIG_ENDIAN (1U << 31)

/* As objdump does, this takes fwait for a prefix of the x87 instruction after it. */
static unsigned x86_size(const uint8_t *code, bool is_64_bit)
{
    unsigned waits = code[0] == 0x9b && code[1] >> 3 == 0xd8 >> 3;
    struct x86_encoding encoding;
    return x86_split(code + waits, is_64_bit, &encoding) ? waits + encoding.size : 1;
}

static unsigned x86_64_size(const uint8_t *code)
{
    return x86_size(code, true);
}

static unsigned i386_size(const uint8_t *code)
{
    return x86_size(code, false);
}

static unsigned word_size(const uint8_t *code)
{
    (void)code;
    return 4;
}

static unsigned thumb_size(const uint8_t *code)
{
    return code[1] >= 0xe8 ? 4 : 2;
}

static unsigned riscv_size(const uint8_t *code)
{
    return (code[0] & 3) == 3 ? 4 : 2;
}

static unsigned s390x_size(const uint8_t *code)
{
    return code[0] < 0x40 ? 2 : code[0] < 0xc0 ? 4 : 6;
}

/* POWER10's prefixed instructions have the primary opcode 1. */
static unsigned ppc64_big_size(const uint8_t *code)
{
    return code[0] >> 2 == 1 ? 8 : 4;
}

static unsigned ppc64_little_size(const uint8_t *code)
{
    return code[3] >> 2 == 1 ? 8 : 4;
}

/* GCC puts a switch's table of offsets straight after its bctr. A function ends with a traceback
 * table, which starts with a word of zeros (ELFv2 ABI). */
static uint64_t ppc64_data_size(const struct machine_code *text, struct range function,
                                uint64_t address)
{
    enum {
        TRACEBACK_SIZE = 12
    };
    struct cursor code = cursor_over(machine_code_at(text, address), text->big_endian);
    uint64_t size = 0;
    for (; size + 4 <= function.end - address; size += 4) {
        int32_t offset = cursor_u32(&code);
        if (!offset)
            return size + TRACEBACK_SIZE;
        if (offset % 4 || !range_contains(function, address + offset))
            break;
    }
    return size;
}

enum variant {
    LITTLE_ENDIAN_CODE,
    BIG_ENDIAN_CODE = 1 << 0,
    ALTERNATE = 1 << 1, /* Thumb, or MIPS release 6. */
    VARIANT_COUNT = 4,
};

/* clang-format off */
#define LLVM(name, its_triple, its_cpu, its_features) \
    .llvm = {.target = (name), .triple = (its_triple), .cpu = (its_cpu), .features = (its_features)}
#define MIPS(cs_mode, triple, cpu) \
    {.size = word_size, .has_delay_slots = true, .capstone = {.arch = CS_MIPS, .mode = (cs_mode)}, \
     LLVM("Mips", triple, cpu, "")}

/* LLVM's features are those that version 14 knows, since it complains of others on standard error. */
static const struct dialect dialects[ISA_COUNT][VARIANT_COUNT] = {
    [ISA_X86_64] = {{.size = x86_64_size,
                     .capstone = {.arch = CS_X86, .mode = CS_64, .wants_att_syntax = true},
                     LLVM("X86", "x86_64-linux-gnu", "", "")}},
    [ISA_I386] = {{.size = i386_size,
                   .capstone = {.arch = CS_X86, .mode = CS_32, .wants_att_syntax = true},
                   LLVM("X86", "i386-linux-gnu", "", "")}},
    [ISA_AARCH64] = {{.size = word_size, .capstone = {.arch = CS_ARM64},
                      LLVM("AArch64", "aarch64-linux-gnu", "generic",
                           "+v8.7a,+sve2,+sme,+mte,+aes,+sha2,+sha3,+sm4,+fullfp16,+mops")}},
    [ISA_ARM] = {
        {.size = word_size, .capstone = {.arch = CS_ARM},
         LLVM("ARM", "armv8a-linux-gnueabihf", "cortex-a55", "")},
        [ALTERNATE] = {.size = thumb_size, .capstone = {.arch = CS_ARM, .mode = CS_THUMB},
                       LLVM("ARM", "thumbv8a-linux-gnueabihf", "cortex-a55", "")},
    },
    [ISA_MIPS32] = {
        MIPS(CS_32, "mipsel-linux-gnu", "mips32r2"),
        [BIG_ENDIAN_CODE] = MIPS(CS_32 | CS_BIG_ENDIAN, "mips-linux-gnu", "mips32r2"),
        [ALTERNATE] = MIPS(CS_32 | CS_MIPS_R6, "mipsel-linux-gnu", "mips32r6"),
        [ALTERNATE | BIG_ENDIAN_CODE] =
            MIPS(CS_32 | CS_MIPS_R6 | CS_BIG_ENDIAN, "mips-linux-gnu", "mips32r6"),
    },
    [ISA_MIPS64] = {
        MIPS(CS_64, "mips64el-linux-gnuabi64", "mips64r2"),
        [BIG_ENDIAN_CODE] = MIPS(CS_64 | CS_BIG_ENDIAN, "mips64-linux-gnuabi64", "mips64r2"),
        [ALTERNATE] = MIPS(CS_64 | CS_MIPS_R6, "mips64el-linux-gnuabi64", "mips64r6"),
        [ALTERNATE | BIG_ENDIAN_CODE] =
            MIPS(CS_64 | CS_MIPS_R6 | CS_BIG_ENDIAN, "mips64-linux-gnuabi64", "mips64r6"),
    },
    [ISA_S390X] = {{.size = s390x_size, .capstone = {.arch = CS_SYSZ, .mode = CS_BIG_ENDIAN},
                    LLVM("SystemZ", "s390x-linux-gnu", "z15", "")}},
    [ISA_PPC64] = {
        {.size = ppc64_little_size, .data_size = ppc64_data_size,
         .capstone = {.arch = CS_PPC, .mode = CS_64},
         LLVM("PowerPC", "powerpc64le-linux-gnu", "pwr10", "")},
        [BIG_ENDIAN_CODE] = {.size = ppc64_big_size, .data_size = ppc64_data_size,
                             .capstone = {.arch = CS_PPC, .mode = CS_64 | CS_BIG_ENDIAN},
                             LLVM("PowerPC", "powerpc64-linux-gnu", "pwr10", "")},
    },
    [ISA_RISCV64] = {{.size = riscv_size,
                      .capstone = {.arch = CS_RISCV, .mode = CS_RISCV64 | CS_RISCVC},
                      LLVM("RISCV", "riscv64-linux-gnu", "", "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbs")}},
};
/* clang-format on */

const struct dialect *dialect_of(const struct machine_code *text, bool is_thumb)
{
    const struct dialect *variants = dialects[text->arch->isa];
    /* MIPS has its release in the top four bits of e_flags, where 9 and 10 are release 6. */
    bool is_release_6 = variants->has_delay_slots && text->elf_flags >> 28 >= 9;
    unsigned variant = is_thumb || is_release_6 ? ALTERNATE : 0;
    /* Without a big-endian variant, instructions have one byte order whatever the data has. */
    if (text->big_endian && variants[variant | BIG_ENDIAN_CODE].size)
        variant |= BIG_ENDIAN_CODE;
    return &variants[variant];
}
