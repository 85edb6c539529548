/* Stacks that no dump holds whole, under two callers whose frames are alike. Each leaf is named for
 * the caller that it runs under. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa, used)) static
#define NO_TAIL_CALL __asm__ volatile("")

enum {
    DEPTH = 60,
    ROUNDS = 12,
    WORK = 3000000,
};

typedef void leaf(int work);

#define SPIN(work)                            \
    for (volatile int i = 0; i < (work); i++) \
    continue

FUNCTION void under_left(int work)
{
    SPIN(work);
}

FUNCTION void under_right(int work)
{
    SPIN(work);
}

/* With `on_the_way`, it is sampled at every depth, so that dumps overlap. */
FUNCTION void recurse(leaf *run, int depth, int on_the_way)
{
    volatile char room[400];
    room[0] = 0;
    if (depth && on_the_way)
        run(WORK / DEPTH);
    if (depth)
        recurse(run, depth - 1, on_the_way);
    else
        run(WORK);
    room[0]++;
}

FUNCTION void huge(leaf *run)
{
    volatile char room[40000];
    room[0] = 0;
    run(WORK);
    room[0]++;
}

enum way {
    SHALLOW = 1, /* The caller is sampled itself, and so is each level under it. */
    RECURSE = 2,
    HUGE = 4,
    FORK = 8,
};

#define CALLER(side)                                    \
    FUNCTION void side(enum way way)                    \
    {                                                   \
        if (way & SHALLOW)                              \
            under_##side(WORK / 2);                     \
        if (way & FORK && fork()) {                     \
            wait(NULL);                                 \
            return;                                     \
        }                                               \
        if (way & RECURSE)                              \
            recurse(under_##side, DEPTH, way &SHALLOW); \
        if (way & HUGE)                                 \
            huge(under_##side);                         \
        if (way & FORK)                                 \
            _exit(0);                                   \
        NO_TAIL_CALL;                                   \
    }

CALLER(left)
#ifdef ONE_CALLER
#define right(way)
#else
CALLER(right)
#endif

FUNCTION void *alternate(void *ways)
{
    const enum way *way = ways;
    for (int round = 0; round < ROUNDS; round++) {
        left(way[0]);
        right(way[1]);
    }
    return NULL;
}

/* Each argument is one thread's ways for left() and right(), as two hexadecimal digits. */
int main(int count, char **arguments)
{
    pthread_t threads[8];
    enum way ways[8][2];
    for (int i = 1; i < count; i++) {
        long both = strtol(arguments[i], NULL, 16);
        ways[i][0] = both / 16;
        ways[i][1] = both % 16;
        pthread_create(&threads[i], NULL, alternate, ways[i]);
    }
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
}
