/* Linked into programs that use the C library: runs a signal handler of each kind, and a callback,
 * before main. */
#include <signal.h>
#include <stdlib.h>

static volatile int calls;

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void handler(int number)
{
    calls += number;
}

static void handler_with_info(int number, siginfo_t *info, void *context)
{
    calls += number + (info != context);
}

__attribute__((constructor)) static void prepare(void)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, compare);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_sigaction = handler_with_info, .sa_flags = SA_SIGINFO}, NULL);
    raise(SIGUSR1);
    raise(SIGUSR2);
}
