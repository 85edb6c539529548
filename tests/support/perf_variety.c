#include "tests/support/perf_variety.h"

enum {
    COMMON_FIELDS = BUILT_FIELDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU,
    TEXT = 0x400000,
    SAMPLES_PER_ROUND = 4,
};

#define KERNEL_TEXT 0xffffffff81000000

struct perf_builder perf_form(unsigned index)
{
    static const uint32_t compression[] = {0, PERF_RECORD_COMPRESSED, PERF_RECORD_COMPRESSED2};
    return (struct perf_builder){.big_endian = index & 1,
                                 .word_32 = index & 2,
                                 .pipe = index & 4,
                                 .compressed = compression[index / 8],
                                 .slice_size = 61};
}

static void describe(struct perf_builder *perf)
{
    static const char *const command[] = {"perf", "record", "./program", NULL};
    static const char *const architectures[2][2] = {{"x86_64", "i686"}, {"s390x", "mips"}};
    perf->arch = architectures[perf->big_endian][perf->word_32];
    perf->host = "host";
    perf->kernel_release = "6.1.0";
    perf->command = command;
    perf->cpus = 2;
    VECTOR_PUSH(&perf->build_ids,
                (struct perf_build_id){"/no/such/program", {4, {1, 2, 3, 4}}, PERF_CPUMODE_USER});
    build_event(perf, "cpu_core/cycles/P",
                (struct perf_attr){.sample_type = COMMON_FIELDS | PERF_SAMPLE_CALLCHAIN |
                                                  PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                   .sample_regs_user = 0x1c0,
                                   .sample_stack_user = 32,
                                   .precise_ip = 2,
                                   .sample_id_all = true});
    build_event(perf, "cpu-clock",
                (struct perf_attr){.type = PERF_TYPE_SOFTWARE,
                                   .sample_type = COMMON_FIELDS | PERF_SAMPLE_CALLCHAIN,
                                   .defer_callchain = true,
                                   .context_switch = true,
                                   .sample_id_all = true});
    build_event(perf, "branches:S",
                (struct perf_attr){.config = 4,
                                   .sample_type = COMMON_FIELDS | PERF_SAMPLE_READ |
                                                  PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK,
                                   .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
                                   .branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK,
                                   .sample_id_all = true});
}

static void build_samples(struct perf_builder *perf, uint32_t tid, uint64_t time)
{
    static const uint8_t stack[24] = {8, 0, 0x40};
    static const uint32_t events[SAMPLES_PER_ROUND] = {0, 1, 2, 0};
    for (unsigned i = 0; i < SAMPLES_PER_ROUND; i++) {
        uint64_t ip = TEXT + time + i;
        struct words deferred =
            WORDS(PERF_CONTEXT_KERNEL, KERNEL_TEXT, PERF_CONTEXT_USER_DEFERRED, time);
        struct words plain = WORDS(PERF_CONTEXT_USER, ip, TEXT + 8);
        build_sample(perf, (struct built_sample){
                               .at = {events[i], .tid = tid, .cpu = i / 2, .time = time + (i ^ 2)},
                               .ip = ip,
                               .period = 1000,
                               .counters = WORDS(time),
                               .callchain = events[i] == 1 ? deferred : plain,
                               .branches = WORDS(TEXT + 16, TEXT + 32),
                               .regs = WORDS(0x7008, 0x7000, ip),
                               .stack = {stack, sizeof stack},
                           });
    }
    build_words(perf, (struct built_at){1, .tid = tid, .time = time + 5},
                PERF_RECORD_CALLCHAIN_DEFERRED, 0, WORDS(time, 2, TEXT + 4, TEXT + 8));
}

size_t build_variety(struct perf_builder *perf, unsigned rounds)
{
    describe(perf);
    build_mmap(perf, (struct built_at){.tid = PERF_UNKNOWN},
               (struct perf_mmap){.start = KERNEL_TEXT,
                                  .size = 0x1000,
                                  .file_offset = KERNEL_TEXT,
                                  .path = "[kernel.kallsyms]_text",
                                  .cpumode = PERF_CPUMODE_KERNEL});
    for (unsigned round = 1; round <= rounds; round++) {
        struct built_at at = {.tid = 10 + round, .time = 100 * round};
        build_task(perf, at, PERF_RECORD_FORK, 1);
        build_comm(perf, at, "program", true);
        build_mmap(perf, at,
                   (struct perf_mmap){
                       .start = TEXT, .size = 0x100000, .path = "/no/such/program", .prot = 5});
        build_samples(perf, at.tid, at.time + 10);
        at.time += 20;
        build_words(perf, at, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, (struct words){0});
        build_task(perf, at, PERF_RECORD_EXIT, 1);
        build_round(perf);
    }
    return SAMPLES_PER_ROUND * rounds;
}
