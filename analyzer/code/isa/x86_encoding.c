#include "analyzer/code/isa/x86_encoding.h"

#include "base/cursor.h"

/* What follows each opcode:
 *   .  nothing      m  ModRM              b  a byte             z  a word of up to 32 bits
 *   w  16 bits      B  ModRM and b        Z  ModRM and z        v  a word of up to 64 bits
 *   o  an address   e  w and b            f  a far pointer      t  ModRM, and for test a number
 *   p  (a prefix)   x  (no instruction)   j  a 32-bit distance */
static const char one_byte_forms[] = "mmmmbz..mmmmbz.."
                                     "mmmmbz..mmmmbz.."
                                     "mmmmbzp.mmmmbzp."
                                     "mmmmbzp.mmmmbzp."
                                     "................"
                                     "................"
                                     "..mmppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZBBmmmmmmmmmmmm"
                                     "..........f....."
                                     "oooo....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.mmBZe.w..b.."
                                     "mmmmbbx.mmmmmmmm"
                                     "bbbbbbbbjjfb...."
                                     "p.pp..tt......mm";
static const char two_byte_forms[] = "mmmmx.....x.xm.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm"
                                     "......x.xxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "jjjjjjjjjjjjjjjj"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmmm...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

enum {
    LONGEST = 15,
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
};

static int64_t take_signed(const uint8_t **at, unsigned size)
{
    int64_t number = sign_extend(load_u64(*at, false), size * 8);
    *at += size;
    return number;
}

static const uint8_t *split_modrm(const uint8_t *at, bool is_64_bit, bool is_16_bit,
                                  struct x86_encoding *out)
{
    unsigned mode = *at >> 6, rm = *at & 7, high = out->rex & REX_B ? 8 : 0;
    out->reg = (*at++ >> 3 & 7) | (out->rex & REX_R ? 8 : 0);
    if (mode == 3) {
        out->rm = rm | high;
        return at;
    }
    if (is_16_bit)
        return at + (mode == 0 && rm == 6 ? 2 : mode);
    unsigned base = rm;
    if (rm == 4) {
        unsigned index = (*at >> 3 & 7) | (out->rex & REX_X ? 8 : 0);
        out->index = index == 4 ? X86_NO_REGISTER : index;
        out->scale = *at >> 6;
        base = *at++ & 7;
    }
    bool absolute = mode == 0 && base == 5;
    out->base = !absolute ? base | high : rm == 5 && is_64_bit ? X86_RIP : X86_NO_REGISTER;
    if (mode || absolute)
        out->displacement = take_signed(&at, mode == 1 ? 1 : 4);
    return at;
}

/* VEX, EVEX and XOP. `at` is past the first byte. */
static const uint8_t *split_vex(const uint8_t *at, unsigned first, bool is_64_bit,
                                struct x86_encoding *out)
{
    bool is_short = first == 0xc5;
    unsigned last = at[!is_short], inverted = ~(unsigned)at[0];
    out->is_vex = true;
    out->map = is_short ? 1 : at[0] & (first == 0x62 ? 7 : 31);
    out->vex_register = ~last >> 3 & (is_64_bit ? 15 : 7);
    out->repeat = (last & 3) == 2 ? 0xf3 : (last & 3) == 3 ? 0xf2 : 0;
    if (is_64_bit)
        out->rex = is_short ? inverted >> 5 & REX_R : (inverted >> 5 & 7) | (last >> 4 & REX_W);
    return at + (is_short ? 1 : first == 0x62 ? 3 : 2);
}

static bool starts_vex(const uint8_t *at, bool is_64_bit)
{
    if (at[0] == 0x8f)
        return (at[1] & 31) >= 8;
    return (at[0] == 0xc4 || at[0] == 0xc5 || at[0] == 0x62) && (is_64_bit || at[1] >= 0xc0);
}

static char form_of(const struct x86_encoding *encoding)
{
    switch (encoding->map) {
    case 0:
        return encoding->is_vex ? 'x' : one_byte_forms[encoding->opcode];
    case 1:
        return two_byte_forms[encoding->opcode];
    case 3:
    case 8:
        return 'B';
    case 10:
        return 'Z';
    default:
        return 'm';
    }
}

static unsigned immediate_size(char form, const struct x86_encoding *encoding,
                               unsigned address_size)
{
    unsigned word = encoding->operand_size == 2 ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'j':
        return 4;
    case 'z':
    case 'Z':
        return word;
    case 'f':
        return word + 2;
    case 'v':
        return encoding->operand_size;
    case 'o':
        return address_size;
    case 't':
        return (encoding->reg & 7) > 1 ? 0 : encoding->opcode & 1 ? word : 1;
    default:
        return 0;
    }
}

bool x86_split(const uint8_t *code, bool is_64_bit, struct x86_encoding *out)
{
    *out = (struct x86_encoding){.operand_size = 4,
                                 .rm = X86_NO_REGISTER,
                                 .base = X86_NO_REGISTER,
                                 .index = X86_NO_REGISTER};
    unsigned address_size = is_64_bit ? 8 : 4;
    const uint8_t *at = code;
    for (; one_byte_forms[*at] == 'p'; at++) {
        if (at - code == LONGEST - 3)
            return false;
        if (*at == 0x66)
            out->operand_size = 2;
        else if (*at == 0xf2 || *at == 0xf3)
            out->repeat = *at;
        else if (*at == 0x67)
            address_size = is_64_bit ? 4 : 2;
        out->has_segment |= *at == 0x64 || *at == 0x65 || *at == 0x67;
    }
    if (is_64_bit && *at >> 4 == 4)
        out->rex = *at++;
    if (*at == 0x0f) {
        out->map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
        at += out->map == 1 ? 1 : 2;
    } else if (starts_vex(at, is_64_bit)) {
        at = split_vex(at + 1, *at, is_64_bit, out);
    }
    if (out->rex & REX_W)
        out->operand_size = 8;
    out->opcode = *at++;

    char form = form_of(out);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
        at = split_modrm(at, is_64_bit, address_size == 2, out);
    unsigned size = immediate_size(form, out, address_size);
    if (size)
        out->immediate = take_signed(&at, size);
    out->size = at - code;
    return form != 'x' && form != 'p' && out->size <= LONGEST;
}

/* For each one-byte opcode, the size of its immediate: as a digit, or as a letter from 'a' if it
 * has ModRM too. '-' is for those that need a closer look. */
static const char plain_forms[] = "-aaa14--aaaa14--"
                                  "aaaa14--aaaa14--"
                                  "aaaa14--aaaa14--"
                                  "aaaa14--aaaa14--"
                                  "----------------"
                                  "0000000000000000"
                                  "---a----4e1b----"
                                  "----------------"
                                  "be-baaaaaaaa-a--"
                                  "--------00------"
                                  "--------14------"
                                  "1111111144444444"
                                  "bb----be-0------"
                                  "aaaa------------"
                                  "----------------"
                                  "----------------";

size_t x86_plain_run(struct bytes code)
{
    size_t done = 0;
    while (done + LONGEST < code.size) {
        const uint8_t *at = code.data + done;
        unsigned rex = *at >> 4 == 4 ? *at++ : 0, opcode = *at++;
        char form = plain_forms[opcode];
        if (opcode == 0x0f && *at >= 0x20 && two_byte_forms[*at] == 'm' && *at != 0xb9 &&
            *at != 0xff) {
            form = 'a';
            at++;
        }
        if (form == '-')
            break;
        if (form >= 'a') {
            unsigned mode = *at >> 6, base = *at++ & 7;
            if (mode != 3 && base == 4)
                base = *at++ & 7;
            at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
        }
        at += form - (form >= 'a' ? 'a' : '0') + (opcode >> 3 == 0x17 && rex & REX_W ? 4 : 0);
        done = at - code.data;
    }
    return done;
}
