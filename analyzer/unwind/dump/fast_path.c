#include "analyzer/unwind/dump/fast_path.h"

#include "analyzer/code/code.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    /* Room for this many frames is made before the loop, so that it need not check the trace's
     * capacity. Most stacks are shallower. */
    STRIDE = 64
};

static inline struct cached_caller *cache_entry(const struct dump_walk *walk, uint64_t address)
{
    return &walk->callers[site_hash(address) % CACHED_CALLERS];
}

/* NULL unless the address follows a call. */
static __attribute__((noinline)) const struct cached_caller *
find_caller_slowly(const struct dump_walk *walk, uint64_t address)
{
    struct site *site = address ? locator_site(walk->locator, address, SITE_RETURN) : NULL;
    const struct unwind_rule *rule = site ? site_rule(site) : NULL;
    if (!site || site->call == CALL_NONE)
        return NULL;
    struct cached_caller *cached = cache_entry(walk, site->address);
    *cached = (struct cached_caller){
        .table = &site->info->sites, .address = site->address, .site = site, .rule = rule};
    return cached;
}

static inline const struct cached_caller *find_caller(const struct dump_walk *walk,
                                                      uint64_t address)
{
    const struct located_mapping *mapping = locator_recent(walk->locator, address);
    if (UNLIKELY(!mapping))
        return find_caller_slowly(walk, address);
    const struct cached_caller *cached = cache_entry(walk, address - mapping->bias);
    return LIKELY(cached->address == address - mapping->bias && cached->table == mapping->sites)
               ? cached
               : find_caller_slowly(walk, address);
}

/* Inlined, so that the most common word size and byte order are constants. */
static inline __attribute__((always_inline)) void take_steps(const struct dump_walk *walk,
                                                             struct walk_position *at,
                                                             struct trace *trace,
                                                             unsigned word_size, bool big_endian)
{
    const struct stack_dump *dump = &walk->dump;
    const struct arch *arch = dump->arch;
    const uint8_t *stack = dump->bytes.data;
    const uint64_t start = dump->start, room = dump->bytes.size - word_size;
    const uint64_t code_mask = arch->code_mask, above_sp = arch->cfa_above_sp;
    uint64_t *values = at->registers.values, *sp = &values[arch->sp_slot];
    uint64_t known = at->registers.known, min_sp = at->min_sp;
    uint64_t saved_hash = VECTOR_LAST(&trace->frames).saved_hash;
    const uint64_t kept = arch->callee_saved | 1ULL << SLOT_PC, sp_bit = 1ULL << arch->sp_slot;
    struct site *site = at->site;
    const struct unwind_rule *rule = site_rule(site);
    struct trace_frame *next = trace->frames.items + trace->frames.count;
    const struct trace_frame *end =
        trace->frames.items + min_u64(trace->frames.capacity, TRACE_LIMIT);

    for (uint64_t lost = hashed_slots(arch) & ~known; lost; lost &= lost - 1)
        values[__builtin_ctzll(lost)] = 0;
    while (next < end) {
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
        const struct cached_caller *caller = find_caller(walk, address);
        if (!caller)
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
        site = caller->site;
        __builtin_prefetch(site); /* For its code: see stack_codes.h. */
        *next++ = (struct trace_frame){
            .site = site, .sp = min_sp, .saved_hash = saved_hash, .method = rule->method};
        rule = caller->rule;
    }
    trace->frames.count = next - trace->frames.items;
    at->registers.known = known;
    at->site = site;
    at->min_sp = min_sp;
}

void take_fast_steps(const struct dump_walk *walk, struct walk_position *at, struct trace *trace)
{
    const struct stack_dump *dump = &walk->dump;
    if (!at->site || dump->bytes.size < dump->arch->word_size)
        return;
    VECTOR_RESERVE(&trace->frames, trace->frames.count + STRIDE);
    if (dump->arch->word_size == 8 && !dump->big_endian)
        take_steps(walk, at, trace, 8, false);
    else
        take_steps(walk, at, trace, dump->arch->word_size, dump->big_endian);
}
