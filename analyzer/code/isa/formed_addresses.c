/* Finds the instructions that put a function's address into a register, without decoding the rest.
 * Reporting too much is harmless: it only keeps a caller from being proved. */
#include "analyzer/code/isa/instruction.h"
#include "analyzer/code/isa/instruction_set.h"
#include "base/cursor.h"

/* lea f(%rip), %reg; and where the load address is fixed, any 32-bit immediate. */
void x86_64_each_formed_address(struct bytes code, uint64_t address, bool is_fixed,
                                address_formed *found, void *sink)
{
    const uint8_t *end = code.data + code.size;
    for (const uint8_t *at = code.data; at < end && (at = memchr(at, 0x8d, end - at)); at++)
        if (end - at >= 6 && (at[1] & 0xc7) == 0x05)
            found(sink, address + (at + 6 - code.data) + sign_extend(load_u32(at + 2, false), 32));
    for (size_t at = 0; is_fixed && at + 4 <= code.size; at++) {
        uint32_t value = load_u32(code.data + at, false);
        if (value >> 28 <= (address + code.size) >> 28 && value >= address / 2)
            found(sink, value);
    }
}

/* adr reg, f; or adrp reg, f with a later add reg2, reg, :lo12:f. */
void aarch64_each_formed_address(struct bytes code, uint64_t address, bool is_fixed,
                                 address_formed *found, void *sink)
{
    (void)is_fixed;
    uint64_t pages[32] = {0}, last_page = 0;
    for (size_t at = 0; at + 4 <= code.size; at += 4) {
        uint32_t word = load_u32(code.data + at, false);
        int64_t offset = sign_extend(field(word, 23, 5) << 2 | field(word, 30, 29), 21);
        if ((word & 0x9f000000) == 0x10000000) {
            found(sink, address + at + offset);
        } else if ((word & 0x9f000000) == 0x90000000) {
            pages[field(word, 4, 0)] = last_page = ((address + at) & ~0xfffULL) + offset * 4096;
        } else if ((word & 0xffc00000) == 0x91000000 && field(word, 9, 5) != 31) {
            found(sink, pages[field(word, 9, 5)] + field(word, 21, 10));
            found(sink, last_page + field(word, 21, 10)); /* The page may have been moved. */
        }
    }
}
