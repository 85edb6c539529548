#include "analyzer/unwind/dump/fast_path.h"

#include "analyzer/code/code.h"

enum {
    /* Room for this many frames is made before the loop, so that it need not check the trace's
     * capacity. Most stacks are shallower. */
    STRIDE = 64
};

/* Inlined, so that the most common word size and byte order are constants. */
static inline __attribute__((always_inline)) void
take_steps(struct locator *locator, const struct stack_dump *dump, struct walk_position *at,
           struct trace *trace, unsigned word_size, bool big_endian)
{
    const struct arch *arch = dump->arch;
    const uint8_t *stack = dump->bytes.data;
    const uint64_t start = dump->start, room = dump->bytes.size - word_size;
    const uint64_t code_mask = arch->code_mask, above_sp = arch->cfa_above_sp;
    uint64_t *values = at->registers.values, *sp = &values[arch->sp_slot];
    uint64_t known = at->registers.known, min_sp = at->min_sp;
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
        if (!(rule->flags & RULE_FAST && known >> rule->cfa.base & 1))
            break;
        uint64_t cfa = values[rule->cfa.base] + rule->cfa.offset;
        cfa = word_size == 4 ? (uint32_t)cfa : cfa;
        uint64_t offset = cfa - start;
        if (offset + rule->lowest_offset > room || offset + rule->highest_offset > room ||
            cfa - above_sp <= min_sp)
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
            saved_hash ^= (register_hash(value) ^ register_hash(values[entry.slot]))
                          << entry.lane_shift;
            values[entry.slot] = value;
            known |= 1ULL << entry.slot;
        }
#undef LOAD
        known = (known & kept) | sp_bit | 1ULL << SLOT_PC;
        values[SLOT_PC] = address;
        min_sp = *sp = cfa - above_sp;
        site = caller;
        *next++ = (struct trace_frame){
            .site = site, .sp = min_sp, .saved_hash = saved_hash, .method = rule->method};
    }
    trace->frames.count = next - trace->frames.items;
    at->registers.known = known;
    at->site = site;
    at->min_sp = min_sp;
}

void take_fast_steps(struct locator *locator, const struct stack_dump *dump,
                     struct walk_position *at, struct trace *trace)
{
    if (!at->site || dump->bytes.size < dump->arch->word_size)
        return;
    VECTOR_RESERVE(&trace->frames, trace->frames.count + STRIDE);
    if (dump->arch->word_size == 8 && !dump->big_endian)
        take_steps(locator, dump, at, trace, 8, false);
    else
        take_steps(locator, dump, at, trace, dump->arch->word_size, dump->big_endian);
}
