/* What a program needs in place of a C library, on every architecture. */
#include "start.h"

#include <asm/unistd.h>

#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define OUTERMOST(column, code) ".cfi_startproc\n.cfi_undefined " column "\n" code ".cfi_endproc\n"
#else
#define OUTERMOST(column, code) code
#endif

#define FUNCTION(name, code)                                                                   \
    __asm__(".pushsection .text\n.balign 4\n.globl " name "\n.type " name ", %function\n" name \
            ":\n" code ".size " name ", . - " name "\n.popsection\n")

/* Each architecture gives its entry code, and its system call: the instruction, the registers of
 * the number and of four arguments, and that of the result. */
#if defined(__x86_64__)
FUNCTION("_start", OUTERMOST("rip", "xor %ebp, %ebp\ncall run\nhlt\n"));
FUNCTION("restore_rt", "mov $15, %rax\nsyscall\n");
#define ABI "syscall", "rax", "rdi", "rsi", "rdx", "r10", "rax", "rcx", "r11"
#elif defined(__i386__)
FUNCTION("_start", OUTERMOST("eip", "xor %ebp, %ebp\ncall run\nhlt\n"));
FUNCTION("restore", "pop %eax\nmov $119, %eax\nint $0x80\n");
FUNCTION("restore_rt", "mov $173, %eax\nint $0x80\n");
#define ABI "int $0x80", "eax", "ebx", "ecx", "edx", "esi", "eax", "cc"
#elif defined(__aarch64__)
FUNCTION("_start", OUTERMOST("x30", "mov x29, #0\nmov x30, #0\nbl run\nbrk #0\n"));
#define ABI "svc #0", "x8", "x0", "x1", "x2", "x3", "x0", "cc"
#elif defined(__arm__)
FUNCTION("_start", OUTERMOST("lr", "mov fp, #0\nmov lr, #0\nbl run\nudf #0\n"));
/* r7 takes the number, so it must not be the frame pointer. */
#pragma GCC optimize("omit-frame-pointer")
#define ABI "svc #0", "r7", "r0", "r1", "r2", "r3", "r0", "cc"
#elif defined(__mips__)
#ifdef __mips64
#define ADD "daddiu"
#else
#define ADD "addiu"
#endif
FUNCTION("__start", OUTERMOST("31", "move $31, $0\n" ADD " $29, -32\njal run\nbreak\n"));
#define ABI                                                                                     \
    "syscall", "$2", "$4", "$5", "$6", "$7", "$2", "$1", "$3", "$8", "$9", "$10", "$11", "$12", \
        "$13", "$14", "$15", "$24", "$25", "hi", "lo"
#elif defined(__s390x__)
FUNCTION("_start", OUTERMOST("r14", "aghi %r15, -160\nbrasl %r14, run\n.word 0\n"));
#define ABI "svc 0", "r1", "r2", "r3", "r4", "r5", "r2", "cc"
#elif defined(__powerpc64__)
FUNCTION("_start", OUTERMOST("lr", "lis 2, .TOC.@ha\naddi 2, 2, .TOC.@l\nli 0, 0\n"
                                   "stdu 0, -32(1)\nbl run\nnop\ntrap\n"));
#define ABI                                                                                        \
    "sc", "r0", "r3", "r4", "r5", "r6", "r3", "r7", "r8", "r9", "r10", "r11", "r12", "cr0", "ctr", \
        "xer"
#elif defined(__riscv)
FUNCTION("_start", OUTERMOST("ra", ".option push\n.option norelax\nlla gp, __global_pointer$\n"
                                   ".option pop\ncall run\nebreak\n"));
#define ABI "ecall", "a7", "a0", "a1", "a2", "a3", "a0", "t0"
#endif

#define DEFINE_SYSTEM_CALL(instruction, number_in, a_in, b_in, c_in, d_in, result_in, ...) \
    static KEEP long system_call(long number, long a, long b, long c, long d)              \
    {                                                                                      \
        register long r_number __asm__(number_in) = number, r_a __asm__(a_in) = a;         \
        register long r_b __asm__(b_in) = b, r_c __asm__(c_in) = c, r_d __asm__(d_in) = d; \
        register long result __asm__(result_in);                                           \
        __asm__ volatile(instruction                                                       \
                         : "=r"(result), "+r"(r_b), "+r"(r_c), "+r"(r_d)                   \
                         : "r"(r_number), "r"(r_a)                                         \
                         : "memory", __VA_ARGS__);                                         \
        return result;                                                                     \
    }
#define APPLY(macro, arguments) macro(arguments)
APPLY(DEFINE_SYSTEM_CALL, ABI)

#ifdef __mips__
enum {
    FIRST_SIGNAL = 16,
    SECOND_SIGNAL = 17,
    WITH_INFO = 8,
    MASK_SIZE = 16
};

struct action {
    unsigned flags;
    void (*handler)(int);
    char mask[MASK_SIZE];
};
#else
enum {
    FIRST_SIGNAL = 10,
    SECOND_SIGNAL = 12,
    WITH_INFO = 4,
    WITH_RESTORER = 0x4000000,
    MASK_SIZE = 8
};

struct action {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    char mask[MASK_SIZE];
};
#endif

void restore(void), restore_rt(void);

void raise_signal(void (*handler)(int), int with_info)
{
    static struct action action;
    int number = with_info ? SECOND_SIGNAL : FIRST_SIGNAL;
    action.handler = handler;
    action.flags = with_info ? WITH_INFO : 0;
#if defined(__x86_64__) || defined(__i386__)
    action.flags |= WITH_RESTORER;
    action.restorer = restore_rt;
#endif
#ifdef __i386__
    if (!with_info)
        action.restorer = restore;
#endif
    system_call(__NR_rt_sigaction, number, (long)&action, 0, MASK_SIZE);
    system_call(__NR_kill, system_call(__NR_getpid, 0, 0, 0, 0), number, 0, 0);
}

void leave(int status)
{
    for (;;)
        system_call(__NR_exit, status, 0, 0, 0);
}

void run(void)
{
    leave(main());
}
