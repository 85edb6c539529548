#include "analyzer/code/isa/decoder.h"

const struct instruction_set *instruction_set_of(const struct arch *arch)
{
    static const struct call_form x86[] = {{5, 1}, {2, 1}, {3, 1}, {6, 1}, {4, 1}, {7, 1}, {0}};
    static const struct call_form arm[] = {{4, 2, true}, {2, 2, true}, {4, 4}, {0}};
    static const struct call_form mips[] = {{8, 4}, {4, 4}, {0}};
    static const struct call_form s390x[] = {{6, 2}, {2, 2}, {4, 2}, {0}};
    static const struct call_form riscv[] = {{8, 2}, {4, 2}, {2, 2}, {0}};
    static const struct call_form word[] = {{4, 4}, {0}};
    static const struct instruction_set sets[ISA_COUNT] = {
        [ISA_X86_64] = {decode_x86, x86, 1, 16, 6, NO_SLOT},
        [ISA_I386] = {decode_x86, x86, 1, 8, 5, NO_SLOT, 0xff},
        [ISA_AARCH64] = {decode_aarch64, word, 4, 30, 29, NO_SLOT, .binder = {.pushed = 16}},
        [ISA_ARM] = {decode_arm, arm, 2, 14, 7, NO_SLOT, .binder = {.pushed = 4}},
        [ISA_MIPS32] = {decode_mips, mips, 4, 31, 30, 25, 1U << 28, .binder = {.link_copy = 15}},
        [ISA_MIPS64] = {decode_mips, mips, 4, 31, 30, 25, 1U << 28, .binder = {.link_copy = 15}},
        [ISA_S390X] = {decode_s390x, s390x, 2, 14, 11, NO_SLOT},
        [ISA_PPC64] = {decode_ppc64, word, 4, SLOT_EXTRA, 31, 12, 1U << 2, true},
        [ISA_RISCV64] = {decode_riscv, riscv, 2, 1, 8, NO_SLOT},
    };
    return &sets[arch->isa];
}

struct decoder decoder_at(const struct arch *arch, const struct elf_image *image, uint64_t address,
                          bool is_thumb)
{
    struct decoder decoder = {instruction_set_of(arch), image, .is_thumb = is_thumb};
    decoder_seek(&decoder, address);
    return decoder;
}

void decoder_seek(struct decoder *decoder, uint64_t address)
{
    decoder->address = address;
    decoder->code = elf_image_code_at(decoder->image, address);
    decoder->if_then = 0;
}

void decoder_next(struct decoder *decoder, struct instruction *out)
{
    memset(out, 0, offsetof(struct instruction, operations));
    out->address = decoder->address;
    out->size = decoder->set->alignment;
    out->via = NO_SLOT;
    if (LIKELY(decoder->code.size >= DECODER_LOOKAHEAD)) {
        decoder->set->decode(decoder, decoder->code.data, out);
    } else {
        uint8_t padded[DECODER_LOOKAHEAD] = {0};
        if (decoder->code.size)
            memcpy(padded, decoder->code.data, decoder->code.size);
        decoder->set->decode(decoder, padded, out);
    }
    decoder->address += out->size;
    if (UNLIKELY(out->size > decoder->code.size)) {
        *out = (struct instruction){out->address, .size = out->size, .flow = FLOW_INVALID,
                                    .via = NO_SLOT};
        decoder->code = (struct bytes){0};
        return;
    }
    decoder->code.data += out->size;
    decoder->code.size -= out->size;
    if (decoder->image->word_size == 4)
        out->target = (uint32_t)out->target;
}
