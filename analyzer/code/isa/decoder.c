#include "analyzer/code/isa/decoder.h"

struct decoder decoder_at(const struct machine_code *text, uint64_t address, bool is_thumb)
{
    struct decoder decoder = {.set = text->set, .text = text, .is_thumb = is_thumb};
    decoder_seek(&decoder, address);
    return decoder;
}

void decoder_seek(struct decoder *decoder, uint64_t address)
{
    decoder->address = address;
    decoder->code = machine_code_at(decoder->text, address);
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
        *out = (struct instruction){
            .address = out->address, .size = out->size, .flow = FLOW_INVALID, .via = NO_SLOT};
        decoder->code = (struct bytes){0};
        return;
    }
    decoder->code.data += out->size;
    decoder->code.size -= out->size;
    if (decoder->text->arch->word_size == 4)
        out->target = (uint32_t)out->target;
}
