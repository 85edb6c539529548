#include "formats/pprof/reader.h"
#include "formats/pprof/tables.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(struct bytes input)
{
    pprof_is_profile(input);
    CLEANUP(input_close_cleanup) struct input *opened = NULL;
    CLEANUP(profile_free) struct profile profile = {0};
    struct text_options options = {.event = input.size % 2 ? "all" : NULL,
                                   .count_samples = input.size % 5 == 0,
                                   .no_inline = input.size % 3 == 0,
                                   .lines = true};
    struct error *error = input_from_memory("pprof", input, &opened);
    error_destroy(error ? error : pprof_read(opened, &options, &profile));
}
