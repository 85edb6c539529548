#include "analyzer/code/sweep.h"

void sweep_begin(struct linear_sweep *sweep, const struct machine_code *text, struct range range)
{
    *sweep = (struct linear_sweep){
        .decoder = decoder_at(text, range.start, machine_code_is_thumb(text, range))};
    sweep->end = min_u64(range.end, add_saturating(range.start, sweep->decoder.code.size));
}

static uint64_t *data_word(struct linear_sweep *sweep, uint64_t address, uint64_t *bit)
{
    *bit = 1ULL << address / 2 % 64;
    return &sweep->data[address / 2 % SWEEP_WINDOW / 64];
}

static bool take_data(struct linear_sweep *sweep, uint64_t address)
{
    uint64_t bit, *word = data_word(sweep, address, &bit), was = *word;
    *word &= ~bit;
    return was & bit;
}

static void note_data(struct linear_sweep *sweep, struct range data)
{
    uint64_t next = sweep->decoder.address, bit;
    for (uint64_t at = data.start; at < data.end && at - next < 2 * SWEEP_WINDOW; at += 2) {
        uint64_t *word = data_word(sweep, at, &bit);
        *word |= bit;
        sweep->has_data = true;
    }
}

bool sweep_next(struct linear_sweep *sweep, struct instruction *instruction)
{
    struct decoder *decoder = &sweep->decoder;
    while (sweep->has_data && take_data(sweep, decoder->address))
        decoder_seek(decoder, decoder->address + 2);
    if (decoder->address >= sweep->end)
        return false;
    decoder_next(decoder, instruction);
    for (unsigned into = 2; sweep->has_data && into < instruction->size; into += 2)
        take_data(sweep, instruction->address + into);

    if (instruction->count && instruction->operations[0].kind == OP_BOUND)
        sweep->index_bound = instruction->operations[0].number;
    if (instruction->literal.end)
        note_data(sweep, instruction->literal);
    if (instruction->table_entry_size)
        note_data(sweep, (struct range){decoder->address,
                                        decoder->address +
                                            sweep->index_bound * instruction->table_entry_size});
    return true;
}

bool sweep_skip_straight_line(struct linear_sweep *sweep)
{
    struct decoder *decoder = &sweep->decoder;
    if (!decoder->set->straight_line_size || decoder->address >= sweep->end)
        return false;
    size_t size = decoder->set->straight_line_size(
        (struct bytes){decoder->code.data, sweep->end - decoder->address});
    decoder->address += size;
    decoder->code.data += size;
    decoder->code.size -= size;
    return size;
}
