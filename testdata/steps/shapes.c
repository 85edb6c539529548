/* One function of each shape that unwinders find hard. */
#include "start.h"

#include <stdarg.h>

#define TIMES_4(code) code code code code
#define TIMES_64(code) TIMES_4(TIMES_4(TIMES_4(code)))

static volatile unsigned sink;

static KEEP unsigned leaf(unsigned x)
{
    return x * 3 + 1;
}

static KEEP unsigned leaf_with_frame(unsigned x)
{
    volatile unsigned slots[48];
    slots[x & 31] = x;
    return slots[x & 31];
}

static KEEP unsigned saves_registers(unsigned x)
{
    unsigned a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
    x += leaf(x);
    return x + a * b + c * d + e * f + g;
}

/* On s390x this keeps registers, the stack pointer among them, in floating-point ones. */
static KEEP unsigned crowded_leaf(unsigned x)
{
    unsigned a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink, h = sink;
    volatile unsigned slot = sink;
    return (x + slot) * a + b * c + d * e + f * g + h * sink;
}

static KEEP unsigned saves_floats(unsigned x)
{
    double a = x * 0.5, b = sink * 0.25;
    x += crowded_leaf(x);
    return x + (a > b);
}

static KEEP unsigned variable_array(unsigned x)
{
    volatile char bytes[16 + (x & 63)];
    bytes[0] = x;
    return saves_registers(x) + bytes[0];
}

static KEEP unsigned allocates_in_loop(unsigned x)
{
    for (unsigned i = 0; i < 2 + (x >> 31); i++) {
        volatile char *bytes = __builtin_alloca(8 + (x & 24));
        bytes[0] = x;
        x += leaf(bytes[0]);
    }
    return x;
}

static KEEP unsigned over_aligned(unsigned x)
{
    _Alignas(64) volatile char bytes[64];
    bytes[x & 63] = x;
    return leaf_with_frame(x) + bytes[x & 63];
}

/* On x86 the frame's address is then found through memory. */
static KEEP unsigned over_aligned_variable_array(unsigned x)
{
    _Alignas(64) volatile char fixed[64];
    volatile char variable[16 + (x & 31)];
    fixed[1] = variable[1] = x;
    return over_aligned(x) + fixed[1] + variable[1];
}

/* Too large for the immediate operands of AArch64, Arm and RISC-V. */
static KEEP unsigned large_frame(unsigned x)
{
    volatile char bytes[5000];
    bytes[x & 1023] = x;
    return leaf(x) + bytes[x & 1023];
}

static KEEP unsigned shrink_wrapped(unsigned x)
{
    if (__builtin_expect(x == 0, 1))
        return sink;
    unsigned result = leaf(x);
    if (x == 1)
        return result + sink;
    return result * saves_floats(x);
}

static KEEP unsigned tail_calls(unsigned x)
{
    return x & 1 ? variable_array(x + 1) : leaf(x + 2);
}

static KEEP unsigned tail_calls_through_pointer(unsigned (*function)(unsigned), unsigned x)
{
    return function(x + leaf(x));
}

static KEEP unsigned jump_table(unsigned x)
{
    switch (x) {
    case 0:
        return leaf(x) + 1;
    case 1:
        return sink * 7;
    case 2:
        return leaf_with_frame(x) ^ 5;
    case 3:
        return leaf(sink);
    case 4:
        return sink - leaf(9);
    case 5:
        return sink >> 2;
    case 6:
        return sink | 64;
    default:
        return 0;
    }
}

static KEEP unsigned recursive(unsigned depth)
{
    if (depth)
        sink += recursive(depth - 1);
    return sink;
}

static KEEP unsigned variadic(int count, ...)
{
    unsigned sum = 0;
    va_list arguments;
    va_start(arguments, count);
    while (count--)
        sum += leaf(va_arg(arguments, unsigned));
    va_end(arguments);
    return sum;
}

struct triple {
    unsigned long a, b, c;
};

/* On i386 the callee pops the result's address. */
static KEEP struct triple returns_structure(unsigned x)
{
    return (struct triple){x, leaf(x), 2};
}

static KEEP unsigned passes_on_stack(unsigned x)
{
    return variadic(2, x, 1, 2, 3, 4, 5, 6, 7, 8, 9) + returns_structure(x).b;
}

static KEEP __attribute__((cold)) void rare(void)
{
    sink++;
}

static KEEP unsigned has_cold_part(unsigned x)
{
    unsigned result = leaf(x);
    if (x == 1) {
        rare();
        result += leaf(result) * sink;
    }
    return result + 1;
}

static KEEP unsigned long_function(unsigned x)
{
    unsigned result = leaf(x);
    if (x == 12345) {
        TIMES_4(TIMES_64(sink = sink * 3 + result;))
    }
    return result + leaf(result);
}

static KEEP void handler(int number)
{
    sink += leaf(number);
}

/* Its return address lies beyond its caller's last instruction. */
static KEEP _Noreturn void never_returns(void)
{
    sink += leaf(1);
    leave(0);
}

static KEEP void ends_with_call(void)
{
    sink += leaf(2);
    never_returns();
}

int main(void)
{
    raise_signal(handler, 0);
    raise_signal(handler, 1);
    for (unsigned i = 0; i < 8; i++)
        sink += jump_table(i);
    for (unsigned i = 0; i < 3; i++)
        sink += shrink_wrapped(i) + tail_calls(i) + has_cold_part(i);
    sink += allocates_in_loop(sink & 255);
    sink += over_aligned_variable_array(sink);
    sink += tail_calls_through_pointer(large_frame, sink);
    sink += recursive(3);
    sink += passes_on_stack(sink);
    sink += long_function(1);
    ends_with_call();
}
