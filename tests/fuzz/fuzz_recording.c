/* Any records through the whole analyzer, with no binaries. */
#include <unistd.h>

#include "analyzer/analyzer.h"
#include "analyzer/objects/store.h"
#include "formats/input.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/perf_variety.h"

/* Without compression, in which a few bytes can stand for millions of samples. */
void fuzz_make_seeds(void)
{
    for (unsigned form = 0; form < PERF_FORMS; form++) {
        CLEANUP(perf_builder_free) struct perf_builder perf = perf_form(form);
        build_variety(&perf, 2);
        if (!perf.compressed)
            fuzz_add_seed(perf_builder_finish(&perf));
    }
}

static void analyze(struct bytes bytes, const char *sysroot)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    CLEANUP(object_store_destroy_cleanup) struct object_store *store = NULL;
    CLEANUP(error_destroy_cleanup) struct error *error = input_from_memory("perf", bytes, &input);
    if (!error)
        error = object_store_create(&(struct object_store_options){.sysroot = sysroot}, &store);
    if (error)
        return;
    struct analyzer_options options = {.event = bytes.size % 2 ? "all" : NULL, .threads = 1};
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    CLEANUP(analyzer_destroy_cleanup) struct analyzer *analyzer = analyzer_create(store, &options);
    error = analyzer_read(analyzer, input, &profile);
}

void fuzz_one(struct bytes bytes)
{
    char empty[] = "/tmp/reflame-fuzz-XXXXXX";
    if (!mkdtemp(empty))
        abort();
    analyze(bytes, empty);
    rmdir(empty);
}
