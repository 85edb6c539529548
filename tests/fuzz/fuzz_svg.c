// Seeds: svg/*.svg svg/version*.svg.xz svg/version*.html.xz
#include "formats/svg/reader.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(struct bytes input)
{
    CLEANUP(input_close_cleanup) struct input *opened = NULL;
    CLEANUP(profile_free) struct profile before = {0}, profile = {.keep_samples = true};
    CLEANUP(writer_free) struct writer naming = {0};
    struct text_options options = {.no_inline = input.size % 2, .first_column = &before};
    struct error *error = input_from_memory("svg", input, &opened);
    error_destroy(error ? error : svg_read(opened, &options, &profile, &naming));
}
