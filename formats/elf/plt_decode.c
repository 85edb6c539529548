#include "formats/elf/plt_decode.h"

#include <elf.h>

#include "base/cursor.h"

#define NO_STUB ((struct decoded_stub){.reference = STUB_NONE})

/* Steps over these bytes if they come next. */
static bool accept_bytes(struct cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    if (cursor_left(code) < size || memcmp(code->data + code->offset, bytes, size) != 0)
        return false;
    cursor_skip(code, size);
    return true;
}

/* Steps over a 32-bit instruction if it is `pattern` in all but its operand bits. */
static bool accept(struct cursor *code, uint32_t pattern, uint32_t operand_bits, uint32_t *operand)
{
    if (cursor_left(code) < sizeof(uint32_t))
        return false;
    uint32_t word = load_u32(code->data + code->offset, code->big_endian);
    if ((word & ~operand_bits) != pattern)
        return false;
    *operand = word & operand_bits;
    cursor_skip(code, sizeof word);
    return true;
}

static bool accept_exactly(struct cursor *code, uint32_t instruction)
{
    uint32_t none;
    return accept(code, instruction, 0, &none);
}

static struct decoded_stub stub(const struct cursor *code, enum stub_reference reference,
                                uint64_t value, unsigned size)
{
    return code->failed
               ? NO_STUB
               : (struct decoded_stub){.reference = reference, .value = value, .size = size};
}

/* With IBT, the half of a stub that binds it lazily lies apart: push $relocation; jmp header. */
static struct decoded_stub decode_lazy_half(struct cursor *code, unsigned relocation_size)
{
    if (!accept_bytes(code, "\x68"))
        return NO_STUB;
    uint32_t relocation = cursor_u32(code) / relocation_size;
    accept_bytes(code, "\xf2");
    return accept_bytes(code, "\xe9") ? stub(code, STUB_RELOCATION, relocation, 16) : NO_STUB;
}

static struct decoded_stub decode_x86_64(struct bytes bytes, uint64_t address, bool big_endian)
{
    struct cursor code = cursor_over(bytes, big_endian);
    bool marked = accept_bytes(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (accept_bytes(&code, "\x41\xbb"))                   /* mold: mov $index,%r11d */
        cursor_skip(&code, sizeof(uint32_t));
    accept_bytes(&code, "\xf2");                          /* bnd */
    bool retpoline = accept_bytes(&code, "\x4c\x8b\x1d"); /* lld: mov slot(%rip),%r11 */
    if (!retpoline && !accept_bytes(&code, "\xff\x25"))   /* jmp *slot(%rip) */
        return marked ? decode_lazy_half(&code, 1) : NO_STUB;
    int32_t distance = cursor_u32(&code);
    return stub(&code, STUB_SLOT, address + code.offset + distance, retpoline ? 32 : 16);
}

static struct decoded_stub decode_i386(struct bytes bytes, uint64_t address, bool big_endian)
{
    (void)address;
    struct cursor code = cursor_over(bytes, big_endian);
    bool marked = accept_bytes(&code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
    if (accept_bytes(&code, "\xb9"))                       /* mold: mov $relocation,%ecx */
        cursor_skip(&code, sizeof(uint32_t));
    if (accept_bytes(&code, "\xff\x25")) /* jmp *slot */
        return stub(&code, STUB_SLOT, cursor_u32(&code), 16);
    if (accept_bytes(&code, "\xff\xa3")) /* jmp *slot(%ebx) */
        return stub(&code, STUB_SLOT_OFFSET, (int32_t)cursor_u32(&code), 16);
    return marked ? decode_lazy_half(&code, sizeof(Elf32_Rel)) : NO_STUB;
}

static struct decoded_stub decode_aarch64(struct bytes bytes, uint64_t address, bool big_endian)
{
    (void)big_endian; /* Instructions are always little-endian. */
    struct cursor code = cursor_over(bytes, false);
    accept_exactly(&code, 0xd503245f); /* bti c */
    uint64_t page = (address + code.offset) & ~(uint64_t)0xfff;
    uint32_t pages, words;
    if (!accept(&code, 0x90000010, 0x60ffffe0, &pages) || /* adrp x16, slot */
        !accept(&code, 0xf9400211, 0x003ffc00, &words))   /* ldr x17, [x16, slot] */
        return NO_STUB;
    page += (uint64_t)sign_extend((pages >> 5 & 0x7ffff) << 2 | pages >> 29, 21) << 12;
    return stub(&code, STUB_SLOT, page + (words >> 10) * sizeof(uint64_t), 24);
}

static uint32_t arm_immediate(uint32_t operand)
{
    uint32_t value = operand & 0xff, rotation = (operand >> 8) * 2;
    return rotation ? value >> rotation | value << (32 - rotation) : value;
}

static struct decoded_stub decode_arm(struct bytes bytes, uint64_t address, bool big_endian)
{
    (void)big_endian; /* Instructions are little-endian since ARMv6. */
    struct cursor code = cursor_over(bytes, false);
    uint32_t operand;
    accept(&code, 0x00004778, 0xffff0000, &operand); /* For Thumb callers: bx pc; filler */
    uint32_t slot = address + code.offset + 8;
    if (accept_exactly(&code, 0xe59fc004)) {      /* ldr ip, distance */
        if (!accept_exactly(&code, 0xe08cc00f) || /* add ip, ip, pc */
            !accept_exactly(&code, 0xe59cf000))   /* ldr pc, [ip] */
            return NO_STUB;
        slot += 4 + cursor_u32(&code);
        return stub(&code, STUB_SLOT, slot, code.offset);
    }
    if (!accept(&code, 0xe28fc000, 0xfff, &operand)) /* add ip, pc, #part */
        return NO_STUB;
    do
        slot += arm_immediate(operand);
    while (code.offset < 16 && accept(&code, 0xe28cc000, 0xfff, &operand)); /* add ip, ip, #part */
    if (!accept(&code, 0xe5bcf000, 0xfff, &operand)) /* ldr pc, [ip, #part]! */
        return NO_STUB;
    return stub(&code, STUB_SLOT, slot + operand, code.offset);
}

/* A stub in .MIPS.stubs, after its load of the resolver's address. */
static struct decoded_stub decode_mips_lazy(struct cursor *code)
{
    uint32_t high = 0, low;
    if (!accept(code, 0x03e07820, 0xf, &low)) /* move t7, ra: as or, addu or daddu */
        return NO_STUB;
    accept(code, 0x3c180000, 0xffff, &high); /* lui t8, index */
    if (!accept_exactly(code, 0x0320f809))   /* jalr t9 */
        return NO_STUB;
    if (!accept(code, 0x24180000, 0x5300ffff, &low)) /* addiu, daddiu or ori t8, index */
        return NO_STUB;
    return stub(code, STUB_SYMBOL, high << 16 | (low & 0xffff), code->offset);
}

static struct decoded_stub decode_mips(struct bytes bytes, uint64_t address, bool big_endian)
{
    (void)address;
    const uint32_t doubleword = 0x50000000; /* The opcode bits that turn lw into ld. */
    struct cursor code = cursor_over(bytes, big_endian);
    uint32_t high, low;
    if (accept(&code, 0x8f998010, doubleword, &low)) /* lw t9, resolver(gp) */
        return decode_mips_lazy(&code);
    if (!accept(&code, 0x3c0f0000, 0xffff, &high) ||           /* lui t7, slot */
        !accept(&code, 0x8df90000, doubleword | 0xffff, &low)) /* lw t9, slot(t7) */
        return NO_STUB;
    return stub(&code, STUB_SLOT, (uint32_t)((high << 16) + (int16_t)low), 16);
}

static struct decoded_stub decode_s390x(struct bytes bytes, uint64_t address, bool big_endian)
{
    struct cursor code = cursor_over(bytes, big_endian);
    if (!accept_bytes(&code, "\xc0\x10")) /* larl %r1, slot */
        return NO_STUB;
    int64_t halfwords = (int32_t)cursor_u32(&code);
    if (!accept_exactly(&code, 0xe3101000)) /* lg %r1, 0(%r1) */
        return NO_STUB;
    return stub(&code, STUB_SLOT, address + halfwords * 2, 32);
}

static struct decoded_stub decode_ppc64(struct bytes bytes, uint64_t address, bool big_endian)
{
    struct cursor code = cursor_over(bytes, big_endian);
    struct decoded_stub found = {.reference = STUB_SLOT_OFFSET};
    uint32_t high = 0, low = 0;
    accept_exactly(&code, 0xf8410018);               /* std r2, 24(r1) */
    if (accept(&code, 0x04100000, 0x3ffff, &high)) { /* pld r12, slot@pcrel */
        if (!accept(&code, 0xe5800000, 0xffff, &low))
            return NO_STUB;
        found.reference = STUB_SLOT;
        found.value = address + code.offset - 8 + sign_extend((uint64_t)high << 16 | low, 34);
    } else {
        bool far = accept(&code, 0x3d820000, 0xffff, &high);             /* addis r12, r2, slot */
        if (!accept(&code, far ? 0xe98c0000 : 0xe9820000, 0xfffc, &low)) /* ld r12, slot(...) */
            return NO_STUB;
        found.value = (int64_t)(int32_t)(high << 16) + (int16_t)low;
    }
    if (!accept_exactly(&code, 0x7d8903a6) || !accept_exactly(&code, 0x4e800420)) /* mtctr; bctr */
        return NO_STUB;
    return stub(&code, found.reference, found.value, code.offset);
}

static struct decoded_stub decode_riscv(struct bytes bytes, uint64_t address, bool big_endian)
{
    (void)big_endian; /* Instructions are always little-endian. */
    struct cursor code = cursor_over(bytes, false);
    uint32_t high, low;
    if (!accept(&code, 0x00000e17, 0xfffff000, &high) || /* auipc t3, slot */
        !accept(&code, 0x000e2e03, 0xfff01000, &low))    /* lw or ld t3, slot(t3) */
        return NO_STUB;
    return stub(&code, STUB_SLOT, address + (int32_t)high + sign_extend(low >> 20, 12), 16);
}

const struct stub_decoder *stub_decoder_for(unsigned machine)
{
    static const struct stub_decoder decoders[] = {
        {.machine = EM_X86_64, .alignment = 8, .decode = decode_x86_64},
        {.machine = EM_386, .alignment = 8, .decode = decode_i386},
        {.machine = EM_AARCH64, .alignment = 4, .decode = decode_aarch64},
        {.machine = EM_ARM, .alignment = 4, .decode = decode_arm},
        {.machine = EM_MIPS, .alignment = 4, .decode = decode_mips},
        {.machine = EM_S390, .alignment = 8, .decode = decode_s390x},
        {.machine = EM_PPC64, .alignment = 4, .decode = decode_ppc64},
        {.machine = EM_RISCV, .alignment = 4, .decode = decode_riscv},
    };
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        if (decoders[i].machine == machine)
            return &decoders[i];
    return NULL;
}
