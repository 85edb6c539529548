/* `crowd processes N` runs N short-lived processes, and `crowd mappings N` maps its own code N
 * times and runs each copy. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SELF "/proc/self/exe"

enum {
    STEPS = 50000
};

/* It uses no address, so it runs wherever it is mapped. */
__attribute__((noinline)) static void spin(void)
{
    for (volatile int i = 0; i < STEPS; i++) {
    }
}

static int run_processes(long count)
{
    for (int status = 0; count > 0; count--) {
        if (fork() == 0)
            _exit(execl(SELF, "crowd", NULL));
        if (wait(&status) < 0 || status)
            return 1;
    }
    return 0;
}

static int run_mappings(long count)
{
    size_t page = getpagesize();
    /* The program headers are in the first page, and the file is mapped as it lies. */
    size_t offset = (uintptr_t)spin - getauxval(AT_PHDR) / page * page;
    int fd = open(SELF, O_RDONLY);
    for (; count > 0; count--) {
        char *copy = mmap(NULL, 2 * page, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
                          (off_t)(offset / page * page));
        if (copy == MAP_FAILED)
            return 1;
        ((void (*)(void))(copy + offset % page))();
    }
    return 0;
}

int main(int count, char **words)
{
    if (count < 3) {
        spin();
        return 0;
    }
    long size = strtol(words[2], NULL, 10);
    return strcmp(words[1], "processes") == 0 ? run_processes(size) : run_mappings(size);
}
