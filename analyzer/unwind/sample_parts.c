#include "analyzer/unwind/sample_parts.h"

enum {
    USUAL_CHAIN_LIMIT = 127 /* kernel.perf_event_max_stack, unless it was raised. */
};

struct chain_parts sample_chain_parts(const struct perf_sample *sample,
                                      const struct perf_attr *attr)
{
    struct perf_words chain = sample->callchain;
    struct chain_parts parts = {0};
    struct perf_words *part = sample->cpumode == PERF_CPUMODE_KERNEL ? &parts.kernel : &parts.user;
    unsigned addresses = 0;
    for (uint32_t i = 0; i < chain.count; i++) {
        uint64_t word = perf_word(chain, i);
        if (UNLIKELY(word >= PERF_CONTEXT_MAX)) {
            struct perf_words *next = word == PERF_CONTEXT_KERNEL ? &parts.kernel
                                      : word == PERF_CONTEXT_USER ? &parts.user
                                                                  : NULL;
            if (next && next->count && next == part && next == &parts.user)
                part->count++;
            else
                part = next && !next->count ? next : NULL;
            continue;
        }
        uint32_t first = i;
        while (i + 1 < chain.count && perf_word(chain, i + 1) < PERF_CONTEXT_MAX)
            i++;
        addresses += i + 1 - first;
        if (part && !part->count)
            *part = (struct perf_words){.data = chain.data + 8 * (size_t)first,
                                        .big_endian = chain.big_endian};
        if (part)
            part->count += i + 1 - first;
    }
    parts.at_limit = addresses == (unsigned)(attr->sample_max_stack ?: USUAL_CHAIN_LIMIT);
    return parts;
}

/* A kernel that does not know these registers reports all of them as -1. */
static void forget_placeholders(uint64_t slots, struct registers *registers)
{
    for (uint64_t left = slots; left; left &= left - 1)
        if (registers->values[__builtin_ctzll(left)] != UINT64_MAX)
            return;
    registers->known &= ~slots;
}

void sample_registers(const struct perf_sample *sample, const struct perf_attr *attr,
                      const struct arch *arch, struct registers *registers)
{
    *registers = (struct registers){0};
    uint64_t mask = attr->sample_regs_user;
    for (uint32_t i = 0; mask && i < sample->regs.count; i++, mask &= mask - 1) {
        unsigned slot = arch->perf_slots[__builtin_ctzll(mask)];
        if (slot)
            register_set(registers, slot - 1, arch_word(arch, perf_word(sample->regs, i)));
    }
    registers->values[SLOT_PC] &= arch->code_mask;
    if (sample->cpumode == PERF_CPUMODE_KERNEL)
        forget_placeholders(arch->unknown_in_nmi, registers);
}
