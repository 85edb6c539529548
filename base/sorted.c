#include "base/sorted.h"

#include "base/memory.h"

enum {
    DIGIT_BITS = 11, /* The counters of one pass fit in the first-level cache. */
    DIGIT_VALUES = 1 << DIGIT_BITS,
    FEW_ITEMS = 96, /* So many are sorted by insertion before the counters would be set up. */
};

static size_t digit(const char *item, unsigned shift)
{
    return leading_address(item) >> shift & (DIGIT_VALUES - 1);
}

static void sort_by_digit(const char *from, char *to, size_t count, size_t item_size,
                          unsigned shift)
{
    const char *end = from + count * item_size;
    size_t places[DIGIT_VALUES + 1] = {0};
    for (const char *item = from; item < end; item += item_size)
        places[digit(item, shift) + 1] += item_size;
    for (size_t value = 1; value < DIGIT_VALUES; value++)
        places[value] += places[value - 1];
    for (const char *item = from; item < end; item += item_size) {
        size_t *place = &places[digit(item, shift)];
        /* Word by word, since a call to memcpy would cost more than all the rest. */
        for (size_t at = 0; at < item_size; at += sizeof(uintptr_t))
            memcpy(to + *place + at, item + at, sizeof(uintptr_t));
        *place += item_size;
    }
}

static void sort_by_insertion(char *items, size_t count, size_t item_size)
{
    for (char *next = items + item_size; next < items + count * item_size; next += item_size) {
        for (char *at = next; at > items && leading_address(at - item_size) > leading_address(at);
             at -= item_size) {
            for (char *word = at; word < at + item_size; word += sizeof(uintptr_t)) {
                uintptr_t kept;
                memcpy(&kept, word, sizeof kept);
                memcpy(word, word - item_size, sizeof kept);
                memcpy(word - item_size, &kept, sizeof kept);
            }
        }
    }
}

/* A radix sort over the bits in which the addresses differ. */
void sort_by_address(void *items, size_t count, size_t item_size)
{
    if (count <= FEW_ITEMS) {
        if (count)
            sort_by_insertion(items, count, item_size);
        return;
    }
    char *from = items;
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= leading_address(from + i * item_size) ^ leading_address(from);
    if (!differing)
        return;
    AUTO_FREE char *spare = mem_resize(NULL, count, item_size);
    while (differing) {
        unsigned shift = __builtin_ctzll(differing);
        char *to = from == spare ? items : spare;
        sort_by_digit(from, to, count, item_size, shift);
        from = to;
        differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
    }
    if (from == spare)
        memcpy(items, spare, count * item_size);
}
