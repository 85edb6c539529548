/* `pool THREADS MILLISECONDS` runs threads of different names, each for that much processor time.
 * They take random paths through a few handlers, so that each thread has many different stacks. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SEPARATE __attribute__((noinline))

enum {
    ITEMS = 200,
    MAX_DEPTH = 4,
};

static long milliseconds;
static volatile double sink;

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(int));
}

static SEPARATE void sort_items(unsigned *seed)
{
    int items[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        items[i] = rand_r(seed);
    qsort(items, ITEMS, sizeof *items, compare);
    sink = items[0];
}

static SEPARATE void format_items(unsigned *seed)
{
    char text[32];
    for (int i = 0; i < ITEMS / 4; i++) {
        snprintf(text, sizeof text, "%g", rand_r(seed) / 7.0);
        sink = strtod(text, NULL);
    }
}

static SEPARATE void handle(unsigned *seed, int depth)
{
    switch (rand_r(seed) % (depth < MAX_DEPTH ? 4 : 2)) {
    case 0:
        sort_items(seed);
        break;
    case 1:
        format_items(seed);
        break;
    case 2:
        handle(seed, depth + 1);
        sort_items(seed);
        break;
    default:
        handle(seed, depth + 1);
    }
    sink = depth;
}

static void *work(void *argument)
{
    unsigned *seed = argument;
    char name[16];
    snprintf(name, sizeof name, "worker-%u", *seed % 100000);
    pthread_setname_np(pthread_self(), name);
    for (struct timespec used = {0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds;) {
        handle(seed, 0);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return NULL;
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    long size = strtol(words[1], NULL, 10);
    milliseconds = strtol(words[2], NULL, 10);
    struct {
        pthread_t thread;
        unsigned seed;
    } *workers = calloc(size, sizeof *workers);
    for (long i = 0; i < size; i++) {
        workers[i].seed = i;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i].seed))
            abort();
    }
    for (long i = 0; i < size; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);
    return 0;
}
