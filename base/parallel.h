/* Work on several threads. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/common.h"

/* The cores that this process may run on; at least 1. */
unsigned parallel_cores(void);

/* Calls task(context, i) for each i below count, started in order, on at most `threads` threads
 * of the pool (tasks.h), of which the caller's is one. Returns when all are done. Fewer threads may
 * be free, so a task must not wait for a later one to start. Loops may nest. */
void parallel_for(unsigned threads, size_t count, void (*task)(void *context, size_t index),
                  void *context);

/* The same for the numbers below count, in ranges of `step` from `first` up to before `end`. */
void parallel_for_ranges(unsigned threads, size_t count, size_t step,
                         void (*task)(void *context, size_t first, size_t end), void *context);

/* As mem_alloc(), for an array of which all will be used. In a virtual machine, the page faults can
 * cost more than the work on the array, so threads take them beforehand. */
void *parallel_alloc(unsigned threads, size_t count, size_t size) __attribute__((returns_nonnull));

#define NEW_ARRAY_IN_PARALLEL(type, count, threads) \
    ((type *)parallel_alloc(threads, count, sizeof(type)))

static inline void mutex_unlock_cleanup(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex to the end of the enclosing block. */
#define SCOPED_LOCK(mutex)                                        \
    CLEANUP(mutex_unlock_cleanup) pthread_mutex_t *held_ = mutex; \
    pthread_mutex_lock(held_)

/* Something that the first thread to need it makes, while the others wait. Zeroed is not done.
 *
 *     if (once_begin(&object->loaded)) { load(object); once_end(&object->loaded); } */
struct once {
    atomic_int state;
};

enum {
    ONCE_NOT_BEGUN,
    ONCE_RUNNING,
    ONCE_DONE
};

bool once_begin_slowly(struct once *once);
void once_end(struct once *once);

static inline bool once_is_done(struct once *once)
{
    return atomic_load_explicit(&once->state, memory_order_acquire) == ONCE_DONE;
}

static inline bool once_begin(struct once *once)
{
    return UNLIKELY(!once_is_done(once)) && once_begin_slowly(once);
}
