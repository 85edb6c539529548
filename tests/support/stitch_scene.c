#include "tests/support/stitch_scene.h"

#include <stdio.h>
#include <unistd.h>

#include "analyzer/objects/store.h"
#include "analyzer/stitch/stitcher.h"
#include "formats/elf/image.h"
#include "tests/support/code_builder.h"

enum {
    FUNCTION_SIZE = 256,
    PROLOGUE_SIZE = 7,
    CALL_SIZE = 5,
    LARGE_CODE_SIZE = 8 << 20,
    MAX_CALLS = 16,
    MAX_NAME = 24,
    BATCH_SAMPLES = 50,
};

/* Function n lies at CODE_ADDRESS + (n + 1) * FUNCTION_SIZE. The entry point comes before them. */
struct scene_function {
    char name[MAX_NAME];
    uint32_t frame_size;
    char callees[MAX_CALLS][MAX_NAME];
    unsigned call_count;
};

static uint64_t start_of(const struct scene *scene, const struct scene_function *function)
{
    return CODE_ADDRESS + (function - scene->functions.items + 1) * FUNCTION_SIZE;
}

static const struct scene_function *function_named(const struct scene *scene, const char *name)
{
    VECTOR_EACH (function, &scene->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    abort();
}

static void parse_program(struct scene *scene, const char *program)
{
    AUTO_FREE char *copy = mem_strdup(program);
    for (char *rest = copy, *text; (text = strsep(&rest, ";"));) {
        struct scene_function function = {0};
        char *words;
        snprintf(function.name, MAX_NAME, "%s", strtok_r(text, " ", &words));
        function.frame_size = strtoul(strtok_r(NULL, " ", &words), NULL, 10);
        for (const char *callee; (callee = strtok_r(NULL, " ", &words));)
            snprintf(function.callees[function.call_count++], MAX_NAME, "%s", callee);
        VECTOR_PUSH(&scene->functions, function);
    }
}

static void emit(struct test_binary *code, const char *opcode, uint32_t operand)
{
    char text[32];
    snprintf(text, sizeof text, "%s %08x", opcode, operand);
    test_binary_add(code, text);
}

static void emit_branch(struct test_binary *code, const char *opcode, uint64_t target)
{
    emit(code, opcode, target - (test_binary_end(code) + CALL_SIZE));
}

static void pad(struct test_binary *code)
{
    while (code->text.count % FUNCTION_SIZE)
        test_binary_add(code, "cc");
}

static void emit_function(const struct scene *scene, const struct scene_function *function,
                          struct test_binary *code)
{
    if (!function->frame_size) {
        VECTOR_EXTEND_TO(&code->text, LARGE_CODE_SIZE);
        return;
    }
    const char *tail_callee = NULL;
    emit(code, "48 81 ec", function->frame_size - 8); /* sub $N, %rsp */
    for (unsigned i = 0; i < function->call_count; i++) {
        const char *callee = function->callees[i];
        if (*callee == '>')
            tail_callee = callee + 1;
        else if (*callee == '*')
            test_binary_add(code, "90 90 90 ff d3"); /* call *%rbx */
        else
            emit_branch(code, "e8", start_of(scene, function_named(scene, callee)));
    }
    emit(code, "48 81 c4", function->frame_size - 8); /* add $N, %rsp */
    if (tail_callee)
        emit_branch(code, "e9", start_of(scene, function_named(scene, tail_callee)));
    else
        test_binary_add(code, "c3");
    pad(code);
}

static void open_program(struct scene *scene)
{
    CLEANUP(test_binary_free) struct test_binary code = {.entry = CODE_ADDRESS};
    VECTOR_EACH (function, &scene->functions)
        if (*function->name != '_')
            emit_branch(&code, "e8", start_of(scene, function));
    test_binary_add(&code, "c3");
    pad(&code);
    VECTOR_EACH (function, &scene->functions)
        emit_function(scene, function, &code);
    test_binary_open(&code);

    char path[] = "/tmp/reflame-scene-XXXXXX";
    int file = mkstemp(path);
    struct bytes bytes = code.image->file;
    struct object *object;
    if (file < 0 || write(file, bytes.data, bytes.size) != (ssize_t)bytes.size ||
        object_store_create(&(struct object_store_options){0}, &scene->store) ||
        object_store_open_file(scene->store, path, &object))
        abort();
    close(file);
    unlink(path);
    scene->info = unwind_info_table_get(&scene->unwind_infos, object);
}

static void keep_result(struct scene *scene, const struct trace_view *trace)
{
    CLEANUP(writer_free) struct writer text = {0};
    write_text(&text, trace->outcome.end == END_CUT ? "|" : "");
    for (size_t i = trace->count; i--;) {
        const struct site *site = trace->frames[i].site;
        write_format(
            &text, "%s%s%s", text.size ? " " : "",
            scene->functions.items[(site->address - CODE_ADDRESS) / FUNCTION_SIZE - 1].name,
            site->role == SITE_FUNCTION ? "?" : "");
    }
    VECTOR_PUSH(&scene->results, mem_strdup(writer_text(&text)));
}

void scene_begin(struct scene *scene, const char *program)
{
    *scene = (struct scene){
        .facts = {.lineage = {.id = 1, .process = 1}, .dump_room = SCENE_DUMP, .use = USE_WEIGHT},
        .stack_top = SCENE_STACK_TOP,
        .threads = 4,
    };
    parse_program(scene, program);
    open_program(scene);
}

void scene_free(struct scene *scene)
{
    VECTOR_EACH (batch, &scene->batches)
        trace_batch_free(batch);
    VECTOR_FREE(&scene->batches);
    VECTOR_EACH (result, &scene->results)
        free(*result);
    VECTOR_FREE(&scene->results);
    VECTOR_FREE(&scene->functions);
    unwind_info_table_free(&scene->unwind_infos);
    object_store_destroy(scene->store);
}

struct written_frame {
    const struct scene_function *function;
    uint64_t sp, saved_hash;
    unsigned call; /* Which of its calls of the next function, from 1. */
};

static struct written_frame parse_frame(const struct scene *scene, char *word)
{
    const char *call = strchr(word, '#'), *first = strchr(word, '='), *second = strchr(word, ',');
    struct written_frame frame = {
        .call = call ? strtoul(call + 1, NULL, 10) : 1,
        .saved_hash = (first ? strtoull(first + 1, NULL, 10) : 0) |
                      (second ? strtoull(second + 1, NULL, 10) << LANE_BITS : 0),
    };
    word[strcspn(word, "#=")] = 0;
    frame.function = function_named(scene, word);
    return frame;
}

static bool leads_to(const struct scene *scene, const char *called, const char *name)
{
    const struct scene_function *function = function_named(scene, called + (*called == '*'));
    const char *last = function->call_count ? function->callees[function->call_count - 1] : "";
    return strcmp(function->name, name) == 0 || (*last == '>' && strcmp(last + 1, name) == 0);
}

static struct site *return_site(const struct scene *scene, const struct written_frame *frame,
                                const struct scene_function *callee)
{
    uint64_t address = start_of(scene, frame->function) + PROLOGUE_SIZE;
    for (unsigned i = 0, matches = 0; i < frame->function->call_count; i++) {
        address += CALL_SIZE;
        matches += leads_to(scene, frame->function->callees[i], callee->name);
        if (matches == frame->call)
            return site_at(scene->info, address, SITE_RETURN);
    }
    abort();
}

size_t scene_sample(struct scene *scene, const char *stack)
{
    AUTO_FREE char *copy = mem_strdup(stack);
    AUTO_VECTOR VECTOR(struct written_frame) frames = {0};
    CLEANUP(trace_free) struct trace trace = {.outcome.end = END_OUTERMOST};
    uint64_t sp = scene->stack_top;
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        if (*word == '|') {
            frames.count = 0;
            trace_cut(&trace, CAUSE_STACK_DUMP_TOO_SMALL);
            trace.outcome.caller_sp = word[1] == '?' ? 0 : sp;
            continue;
        }
        struct written_frame frame = parse_frame(scene, word);
        frame.sp = sp -= frame.function->frame_size;
        VECTOR_PUSH(&frames, frame);
    }
    for (size_t i = frames.count; i--;) {
        const struct written_frame *frame = &frames.items[i];
        bool is_leaf = i + 1 == frames.count;
        uint64_t body = start_of(scene, frame->function) + PROLOGUE_SIZE;
        trace_add_at(&trace,
                     is_leaf ? site_at(scene->info, body, SITE_EXACT)
                             : return_site(scene, frame, frame[1].function),
                     frame->sp, frame->saved_hash, is_leaf ? METHOD_SAMPLED : METHOD_CFI);
    }
    size_t batch = scene->facts.time++ / BATCH_SAMPLES;
    VECTOR_EXTEND_TO(&scene->batches, batch);
    trace_batch_add(&scene->batches.items[batch], &scene->facts, &trace);
    return scene->facts.time - 1;
}

size_t scene_samples(struct scene *scene, const char *stack)
{
    for (int i = 0; i < 20; i++)
        scene_sample(scene, stack);
    return scene_sample(scene, stack);
}

static void stitch(struct scene *scene)
{
    CLEANUP(stitcher_destroy_cleanup) struct stitcher *stitcher = stitcher_create(scene->threads);
    CLEANUP(trace_free) struct trace scratch = {0};
    const struct trace_batch *finished = scene->batches.items;
    VECTOR_EACH (batch, &scene->batches) {
        size_t count = stitcher_add(stitcher, batch, batch == &VECTOR_LAST(&scene->batches));
        for (; count; count--, finished++) {
            VECTOR_EACH (trace, &finished->traces) {
                struct trace_view whole = trace_batch_whole(finished, trace, &scratch);
                keep_result(scene, &whole);
            }
        }
    }
}

const char *scene_result(struct scene *scene, size_t sample)
{
    if (!scene->results.count)
        stitch(scene);
    return scene->results.items[sample];
}
