/* Something to draw a flame graph of: a few kinds of work, with no C library under them. */
#include "start.h"

enum {
    COUNT = 40000,
    SLOTS = 65536,
    SIDE = 160
};

static unsigned numbers[COUNT], spare[COUNT], slots[SLOTS], seed = 1;
static char text[COUNT];
static volatile unsigned result;

static inline unsigned next_random(void)
{
    seed ^= seed << 13;
    seed ^= seed >> 17;
    return seed ^= seed << 5;
}

static KEEP void shuffle(void)
{
    for (int i = 0; i < COUNT; i++)
        numbers[i] = next_random();
}

static KEEP void insertion_sort(unsigned *items, int count)
{
    for (int i = 1; i < count; i++) {
        unsigned item = items[i];
        int place = i;
        for (; place > 0 && items[place - 1] > item; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static KEEP void merge(unsigned *items, int middle, int count)
{
    for (int i = 0, left = 0, right = middle; i < count; i++) {
        int from_left = right == count || (left < middle && items[left] <= items[right]);
        spare[i] = items[from_left ? left++ : right++];
    }
    for (int i = 0; i < count; i++)
        items[i] = spare[i];
}

static KEEP void merge_sort(unsigned *items, int count)
{
    if (count < 100) {
        insertion_sort(items, count);
        return;
    }
    merge_sort(items, count / 2);
    merge_sort(items + count / 2, count - count / 2);
    merge(items, count / 2, count);
}

static inline unsigned hash(unsigned key)
{
    for (int round = 0; round < 4; round++)
        key = (key ^ key >> 15) * 0x2c1b3c6d;
    return key;
}

static KEEP unsigned *find_slot(unsigned key)
{
    unsigned slot = hash(key) % SLOTS;
    while (slots[slot] && slots[slot] != key)
        slot = (slot + 1) % SLOTS;
    return &slots[slot];
}

static KEEP void build_index(void)
{
    shuffle();
    merge_sort(numbers, COUNT);
    for (int i = 0; i < SLOTS; i++)
        slots[i] = 0;
    for (int i = 0; i < COUNT; i++)
        *find_slot(numbers[i]) = numbers[i];
}

static KEEP char *write_formula(char *end, int depth)
{
    if (depth == 0 || (depth < 8 && next_random() % 4 == 0)) {
        *end++ = '0' + next_random() % 10;
        return end;
    }
    *end++ = '(';
    end = write_formula(end, depth - 1);
    *end++ = next_random() % 2 ? '+' : '*';
    end = write_formula(end, depth - 1);
    *end++ = ')';
    return end;
}

static unsigned parse_sum(const char **next);

static KEEP unsigned parse_factor(const char **next)
{
    char first = *(*next)++;
    if (first != '(')
        return *find_slot(first) + first - '0';
    unsigned value = parse_sum(next);
    ++*next;
    return value;
}

static KEEP unsigned parse_sum(const char **next)
{
    unsigned sum = 0, product = parse_factor(next);
    while (**next == '+' || **next == '*') {
        if (*(*next)++ == '+') {
            sum += product;
            product = 1;
        }
        product *= parse_factor(next);
    }
    return sum + product;
}

static KEEP void answer_queries(void)
{
    for (int i = 0; i < 200; i++) {
        const char *next = text;
        *write_formula(text, 8) = 0;
        result += parse_sum(&next);
    }
    for (int i = 0; i < COUNT; i++)
        result += *find_slot(next_random());
}

static inline int escape_time(double x, double y)
{
    int steps = 0;
    for (double a = 0, b = 0; a * a + b * b < 4 && steps < 100; steps++) {
        double next = a * a - b * b + x;
        b = 2 * a * b + y;
        a = next;
    }
    return steps;
}

static KEEP void draw_row(int row)
{
    for (int column = 0; column < SIDE; column++)
        result += escape_time(3.0 * column / SIDE - 2, 3.0 * row / SIDE - 1.5);
}

static KEEP void draw_fractal(void)
{
    for (int row = 0; row < SIDE; row++)
        draw_row(row);
}

int main(void)
{
    for (int round = 0; round < 100; round++) {
        build_index();
        answer_queries();
        draw_fractal();
    }
    return 0;
}
