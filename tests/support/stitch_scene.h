/* Runs the stitcher on traces that are written as text, in a made-up x86-64 program.
 *
 *     SCENE(scene, "main 32 work; work 48 leaf; leaf 16");
 *     scene_sample(&scene, "main work leaf");
 *     scene_sample(&scene, "main | work leaf");
 *     assert_string_equal(scene_result(&scene, 1), "main work leaf");
 */
#pragma once

#include "analyzer/trace_batch.h"
#include "analyzer/unwind/unwind_info.h"
#include "base/writer.h"

enum {
    SCENE_DUMP = 8192,
    SCENE_STACK_TOP = 0x7fff0000,
};

struct scene {
    /* These describe the next sample, and may change between samples. */
    struct sample_facts facts;
    uint64_t stack_top;
    unsigned threads;

    VECTOR(struct scene_function) functions;
    struct object_store *store;
    struct unwind_info_table unwind_infos;
    struct unwind_info *info;
    VECTOR(struct trace_batch) batches;
    VECTOR(char *) results;
};

/* The program is a list of functions: a name, the frame's size in bytes, and the functions that it
 * calls. A callee after `*` is called through a pointer, and one after `>` by a tail call. Each
 * function is also called from code that never runs, so none has a single call site, unless its
 * name starts with `_`. A frame size of 0 stands for 8 MB of other code. */
void scene_begin(struct scene *scene, const char *program);
void scene_free(struct scene *scene);

#define SCENE(name, program)               \
    CLEANUP(scene_free) struct scene name; \
    scene_begin(&name, program)

/* A stack, outermost frame first. The dump ends at `|`. `f=3` gives f's first callee-saved register
 * the value 3 and `f=3,4` its second the value 4; `f#2` is in its second call of the next function.
 * After `|?` the outermost frame's CFA is not known. Returns the sample's number. */
size_t scene_sample(struct scene *scene, const char *stack);
/* The same, often enough for the stack to count as common. Returns the last sample's number. */
size_t scene_samples(struct scene *scene, const char *stack);

/* Ends the recording, and gives a sample's stack as the stitcher passed it on, with `|` before one
 * that is still cut. A frame whose call site is not known ends with `?`. */
const char *scene_result(struct scene *scene, size_t sample);
