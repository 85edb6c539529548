/* At -Os, PowerPC functions save and restore registers in routines that the linker supplies
 * (_savegpr0_N, _restgpr0_N and others), with no tables and outside the calling convention. Each is
 * straight-line code that ends in a return, so its rule is read off the instructions still to
 * run. */
#include "analyzer/code/isa/decoder.h"

enum {
    MAX_LENGTH = 24,  /* In instructions: 18 registers, the link register and the return fit. */
    LINK_SAVE = 16,   /* The link register's place in the caller's frame, from the ELFv2 ABI. */
    FIRST_SAVED = 14, /* The lowest callee-saved register. */
    /* Primary opcodes. */
    LFD = 50,
    STFD = 54,
    LD = 58,
    STD = 62,
};

/* The link register is moved to and from memory by way of r0. */
static const uint32_t load_link = 0xe8010000 | LINK_SAVE, store_link = 0xf8010000 | LINK_SAVE,
                      mtlr = 0x7c0803a6, blr = 0x4e800020;

bool ppc64_save_restore_rule(const struct machine_code *text, uint64_t address,
                             struct unwind_rule *rule)
{
    if (address % 4)
        return false;
    *rule = (struct unwind_rule){.cfa = {.kind = VALUE_REGISTER, .base = text->arch->sp_slot},
                                 .method = METHOD_ANALYZED,
                                 .trust = TRUST_CHECKED,
                                 .return_slot = SLOT_EXTRA};
    /* While its registers are being saved, the caller has its own return address in r0. */
    struct value_rule r0 = {.slot = 0, .kind = VALUE_REGISTER, .base = 0};
    struct cursor code = cursor_over(machine_code_at(text, address), text->big_endian);
    for (unsigned i = 0; i < MAX_LENGTH; i++) {
        uint32_t word = cursor_u32(&code);
        unsigned opcode = word >> 26, base = field(word, 20, 16);
        bool is_in_frame = (base == 1 || base == 12) && (int16_t)word < 0 && !(word & 7);
        if (word == blr) {
            rule_save(rule, r0);
            return true;
        }
        if (word == load_link)
            r0 = (struct value_rule){.slot = 0, .kind = VALUE_AT_CFA, .offset = LINK_SAVE};
        else if (word == mtlr)
            rule_save(rule, (struct value_rule){
                                .slot = SLOT_EXTRA, .kind = r0.kind, .offset = r0.offset});
        else if (is_in_frame && opcode == LD && field(word, 25, 21) >= FIRST_SAVED)
            rule_save(rule,
                      (struct value_rule){.slot = field(word, 25, 21), .kind = VALUE_UNDEFINED});
        else if (word != store_link &&
                 !(is_in_frame && (opcode == STD || opcode == LFD || opcode == STFD)))
            return false;
    }
    return false;
}
