/* Functions whose frames are hard to follow. tests/analyzer/code/test_oracle.py compiles this for
 * each architecture, as a shared library, and compares code analysis with the compiler's CFI. */
#define KEEP __attribute__((noinline, used))
#define LOCAL KEEP static

#define TIMES_4(code) code code code code
#define TIMES_256(code) TIMES_4(TIMES_4(TIMES_4(TIMES_4(code))))

struct triple {
    long a, b, c;
};

extern long use(const volatile void *pointer);
extern long other(long number);
extern long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j);
extern void fail(long code) __attribute__((noreturn));
extern void complain(long code) __attribute__((cold));
extern struct triple make_triple(long number);

static volatile long sink;

LOCAL long leaf(long x)
{
    return x * sink + 1;
}

KEEP long leaf_with_array(long x)
{
    volatile long array[40];
    array[x & 31] = x;
    return array[sink & 31];
}

KEEP long saves_registers(long x)
{
    long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
    double scale = sink * 0.5;
    return other(x) + a * b + c * d + e * f + g + (long)(scale * sink);
}

KEEP long shrink_wrapped(long x)
{
    if (x < 0)
        return 0;
    if (x == 5)
        return leaf(x);
    long first = other(x);
    return first > 9 ? first : first + other(first);
}

KEEP long variable_array(long size)
{
    long total = 0;
    for (long i = 1; i < size; i++) {
        char array[i];
        total += use(array);
    }
    return total;
}

KEEP long sometimes_alloca(long size)
{
    if (size & 1)
        use(__builtin_alloca(64));
    while (size--)
        use(__builtin_alloca(size));
    return other(size) + 1;
}

KEEP long realigned(long x)
{
    _Alignas(128) char block[128];
    return use(block) + x;
}

KEEP long realigned_with_array(long size, long b, long c, long d, long e, long f, long last)
{
    _Alignas(64) char block[64];
    char array[size];
    return use(block) + use(array) + b + c + d + e + f + last;
}

KEEP long large_frame(long x)
{
    char block[40000];
    return use(block) + x;
}

KEEP long huge_frame(long x)
{
    char block[20000000];
    return x ? use(block) + x : 0;
}

KEEP long long_function(long x)
{
    TIMES_256(if (sink & 1) x += other(x); else sink = x;)
    return x;
}

KEEP long passes_on_the_stack(long x)
{
    if (x > 100)
        fail(many(x, 1, 2, 3, 4, 5, 6, 7, 8, 9));
    for (long i = 0; i < x; i++)
        sink += many(x, i, 2, 3, 4, 5, 6, 7, 8, sink);
    return x;
}

KEEP long leaf_switch(unsigned x)
{
    switch (x) {
    case 0:
        return sink + 1;
    case 1:
        return sink * 7;
    case 2:
        sink = 3;
        /* fall through */
    case 3:
        return sink >> 2;
    case 4:
        return sink ^ 90;
    case 6:
        return -sink;
    default:
        return 0;
    }
}

KEEP long calling_switch(unsigned x)
{
    long total = 0;
    for (;; x = sink)
        switch (x) {
        case 0:
            total += other(1);
            break;
        case 1:
            fail(total);
        case 2:
            total *= leaf(total);
            /* fall through */
        case 3:
            total -= other(total);
            break;
        case 4:
            complain(x);
            break;
        case 5:
            return other(total);
        case 7:
            return total;
        }
}

KEEP long interpreter(const unsigned char *program)
{
    static void *const steps[] = {&&add, &&call, &&twice, &&stop};
    long total = 0;
    goto *steps[*program++];
add:
    total += sink;
    goto *steps[*program++];
call:
    total = other(total);
    goto *steps[*program++];
twice:
    total *= 2;
    goto *steps[*program++];
stop:
    return total;
}

KEEP long with_cold_part(long x)
{
    long first = other(x);
    if (first == 77) {
        complain(first);
        first = other(first) * x;
    }
    if (first == 78)
        fail(x);
    return first + other(x);
}

LOCAL __attribute__((noreturn)) void give_up(long x)
{
    other(x);
    fail(x);
}

KEEP long ends_in_a_call(long x)
{
    if (other(x))
        return x;
    give_up(x);
}

LOCAL long only_pointed_to(long x)
{
    return other(x) + x;
}

KEEP long tail_calls(long x, long (*function)(long))
{
    if (x == 1)
        return leaf(x);
    if (x == 2)
        return other(use(only_pointed_to));
    return function(other(x));
}

KEEP long variadic(long count, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, count);
    long total = use(&arguments);
    while (count--)
        total += __builtin_va_arg(arguments, long);
    __builtin_va_end(arguments);
    return total;
}

KEEP long takes_structure(long x)
{
    struct triple triple = make_triple(x);
    return triple.a + make_triple(triple.c).b;
}

static void release(const long *resource)
{
    other(*resource);
}

KEEP long with_landing_pad(long x)
{
    __attribute__((cleanup(release))) long resource = other(x);
    return use(&resource);
}

KEEP long reads_return_address(long x)
{
    return use(__builtin_return_address(0)) + other(x);
}
