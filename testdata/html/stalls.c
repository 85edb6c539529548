/* A program that stalls twice for 80 ms: once computing, at 0.3 s, and once waiting for a lock that
 * another thread holds, at 0.6 s. It prints when each stall began, on the monotonic clock. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

static const double STALL = 0.08;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int is_held;
static volatile unsigned sink;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double seconds)
{
    for (double end = now() + seconds; now() < end;)
        for (int i = 0; i < 20000; i++)
            sink = sink * 31 + i;
}

static SEPARATE void parse_request(void)
{
    spin(0.003);
}

static SEPARATE void write_reply(void)
{
    spin(0.002);
}

static SEPARATE void rebuild_index(void)
{
    printf("computing %.6f\n", now());
    spin(STALL);
}

static SEPARATE void *flush_journal(void *unused)
{
    pthread_mutex_lock(&lock);
    is_held = 1;
    usleep((useconds_t)(STALL * 1e6));
    pthread_mutex_unlock(&lock);
    spin(0.02);
    return unused;
}

static SEPARATE void append_to_journal(void)
{
    while (!is_held)
        continue;
    spin(0.003);
    printf("waiting %.6f\n", now());
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    spin(0.003);
}

static SEPARATE void serve(double until)
{
    while (now() < until) {
        parse_request();
        write_reply();
    }
}

int main(void)
{
    double start = now();
    pthread_t flusher;
    serve(start + 0.3);
    rebuild_index();
    serve(start + 0.6);
    pthread_create(&flusher, NULL, flush_journal, NULL);
    append_to_journal();
    serve(start + 1.1);
    return pthread_join(flusher, NULL);
}
