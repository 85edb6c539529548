#include "analyzer/unwind/dump/plain.h"

#include "analyzer/code/code.h"

enum {
    /* Frames for which room is made at a time. */
    STRIDE = 64
};

void rule_note_if_plain(const struct arch *arch, struct unwind_rule *rule)
{
    const struct value_rule *link = rule_saved(rule, rule->return_slot);
    if (rule->method != METHOD_CFI || rule->flags & (RULE_SIGNAL | RULE_OUTERMOST) || !link ||
        rule->cfa.kind != VALUE_REGISTER || rule->cfa.base >= SLOT_COUNT || rule->cfa_addend ||
        arch->callee_saved >> rule->return_slot & 1)
        return;
    /* See recover_s390x_frame(). */
    if (arch->isa == ISA_S390X && rule->cfa.base != arch->sp_slot)
        return;
    int32_t lowest = link->offset, highest = link->offset;
    for (const struct value_rule *saved = rule->saved; saved < rule->saved + rule->count; saved++) {
        if (saved->kind != VALUE_AT_CFA || saved->size ||
            (saved != link && !(hashed_slots(arch) >> saved->slot & 1)))
            return;
        lowest = saved->offset < lowest ? saved->offset : lowest;
        highest = saved->offset > highest ? saved->offset : highest;
    }
    if (lowest < INT16_MIN || highest > INT16_MAX)
        return;
    struct value_rule first = *link;
    rule->saved[link - rule->saved] = rule->saved[0];
    rule->saved[0] = first;
    for (unsigned i = 1; i < rule->count; i++) {
        uint64_t below = (1ULL << rule->saved[i].slot) - 1;
        rule->saved[i].base =
            __builtin_popcountll(hashed_slots(arch) & below) % HASH_LANES * LANE_BITS;
    }
    rule->flags |= RULE_PLAIN;
    rule->lowest_offset = (int16_t)lowest;
    rule->highest_offset = (int16_t)highest;
}

/* Inlined, so that the most common word size and byte order are constants. */
static inline __attribute__((always_inline)) void
take_steps(struct locator *locator, const struct stack_dump *dump, struct position *at,
           struct trace *trace, unsigned word_size, bool big_endian)
{
    const struct arch *arch = dump->arch;
    const uint8_t *stack = dump->bytes.data;
    const uint64_t start = dump->start, room = dump->bytes.size - word_size;
    const uint64_t code_mask = arch->code_mask, above_sp = arch->cfa_above_sp;
    uint64_t *values = at->registers.values, *sp = &values[arch->sp_slot];
    uint64_t known = at->registers.known, floor = at->floor;
    uint64_t saved_hash = VECTOR_LAST(&trace->frames).saved_hash;
    const uint64_t kept = arch->callee_saved | 1ULL << SLOT_PC, sp_bit = 1ULL << arch->sp_slot;
    struct site *site = at->site;
    struct trace_frame *next = trace->frames.items + trace->frames.count;
    const struct trace_frame *end =
        trace->frames.items + min_u64(trace->frames.capacity, TRACE_LIMIT);

    for (uint64_t lost = hashed_slots(arch) & ~known; lost; lost &= lost - 1)
        values[__builtin_ctzll(lost)] = 0;
    while (next < end) {
        const struct unwind_rule *rule = site_rule(site);
        if (!(rule->flags & RULE_PLAIN && known >> rule->cfa.base & 1))
            break;
        uint64_t cfa = values[rule->cfa.base] + rule->cfa.offset;
        cfa = word_size == 4 ? (uint32_t)cfa : cfa;
        uint64_t offset = cfa - start;
        if (offset + rule->lowest_offset > room || offset + rule->highest_offset > room ||
            cfa - above_sp <= floor)
            break;
#define LOAD(entry)                                                           \
    (word_size == 8 ? load_u64(stack + (offset + (entry).offset), big_endian) \
                    : load_u32(stack + (offset + (entry).offset), big_endian))
        uint64_t address = LOAD(rule->saved[0]) & code_mask;
        struct site *caller = address ? locator_site(locator, address, SITE_RETURN) : NULL;
        if (!caller)
            break;
        site_rule(caller);
        if (caller->call == CALL_NONE)
            break;
        for (const struct value_rule *saved = rule->saved + 1, *last = rule->saved + rule->count;
             saved < last; saved++) {
            struct value_rule entry = *saved;
            uint64_t value = LOAD(entry);
            saved_hash ^= (register_hash(value) ^ register_hash(values[entry.slot])) << entry.base;
            values[entry.slot] = value;
            known |= 1ULL << entry.slot;
        }
#undef LOAD
        known = (known & kept) | sp_bit | 1ULL << SLOT_PC;
        values[SLOT_PC] = address;
        floor = *sp = cfa - above_sp;
        site = caller;
        *next++ = (struct trace_frame){site, floor, saved_hash, METHOD_CFI};
    }
    trace->frames.count = next - trace->frames.items;
    at->registers.known = known;
    at->site = site;
    at->floor = floor;
}

void take_plain_steps(struct locator *locator, const struct stack_dump *dump, struct position *at,
                      struct trace *trace)
{
    if (!at->site || dump->bytes.size < dump->arch->word_size)
        return;
    VECTOR_RESERVE(&trace->frames, trace->frames.count + STRIDE);
    if (dump->arch->word_size == 8 && !dump->big_endian)
        take_steps(locator, dump, at, trace, 8, false);
    else
        take_steps(locator, dump, at, trace, dump->arch->word_size, dump->big_endian);
}
