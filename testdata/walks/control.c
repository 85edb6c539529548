/* Leaves and enters functions in the ways that a call and a return do not. The argument names one.
 * All the time goes to spin(), or to the change of stack itself. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa)) static
#define NO_TAIL_CALL __asm__ volatile("")

enum {
    TASKS = 20,
    LONG = 2000000, /* A new task is first sampled after a whole period. */
};

static char other_stack[1 << 16] __attribute__((aligned(64)));

FUNCTION void spin(int rounds)
{
    for (volatile int i = 0; i < rounds; i++)
        continue;
}

FUNCTION int has_time(void)
{
    /* The clock already holds what the process used before exec. */
    static unsigned calls;
    static clock_t start;
    if (!calls)
        start = clock();
    return ++calls % 64 || clock() - start < CLOCKS_PER_SEC / 16;
}

static jmp_buf landing;

FUNCTION void jumper(void)
{
    spin(20);
    longjmp(landing, 1);
}

FUNCTION void use_longjmp(void)
{
    while (has_time())
        if (!setjmp(landing))
            jumper();
}

static ucontext_t outside, inside;

FUNCTION void coroutine(void)
{
    for (;;) {
        spin(300);
        swapcontext(&inside, &outside);
    }
}

FUNCTION void use_context(void)
{
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
    makecontext(&inside, coroutine, 0);
    while (has_time())
        swapcontext(&outside, &inside);
}

FUNCTION void handler(int number)
{
    spin(300 * number);
    NO_TAIL_CALL;
}

FUNCTION void raise_often(int flags)
{
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    while (has_time())
        raise(SIGUSR1);
}

FUNCTION void use_vfork(void)
{
    for (int i = 0; i < TASKS; i++) {
        if (!vfork()) {
            spin(LONG);
            _exit(0);
        }
        wait(NULL);
    }
}

FUNCTION int cloned(void *unused)
{
    spin(LONG);
    return !!unused;
}

FUNCTION void use_clone(void)
{
    for (int i = 0; i < TASKS; i++) {
        clone(cloned, other_stack + sizeof other_stack, SIGCHLD | (i % 2 ? CLONE_VM : 0), NULL);
        wait(NULL);
    }
}

FUNCTION void *worker(void *argument)
{
    spin(LONG);
    return argument;
}

FUNCTION void use_threads(void)
{
    for (int i = 0; i < TASKS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
    }
}

/* Each round is one argument fewer. */
FUNCTION void use_exec(int count, char **arguments)
{
    spin(LONG);
    arguments[count - 1] = NULL;
    if (count > 2)
        execv(arguments[0], arguments);
    NO_TAIL_CALL;
}

int main(int count, char **arguments)
{
    const char *way = arguments[1];
    if (!strcmp(way, "longjmp"))
        use_longjmp();
    else if (!strcmp(way, "context"))
        use_context();
    else if (!strcmp(way, "signal") || !strcmp(way, "sigaltstack"))
        raise_often(strcmp(way, "signal") ? SA_ONSTACK : 0);
    else if (!strcmp(way, "vfork"))
        use_vfork();
    else if (!strcmp(way, "clone"))
        use_clone();
    else if (!strcmp(way, "threads"))
        use_threads();
    else
        use_exec(count, arguments);
    return 0;
}
