#include "formats/identify.h"
#include "formats/text/text.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(struct bytes input)
{
    identify_input(input);
    CLEANUP(input_close_cleanup) struct input *text = NULL;
    CLEANUP(profile_free) struct profile before = {0}, profile = {.keep_samples = true};
    struct text_options options = {.event = input.size % 2 ? "all" : NULL,
                                   .no_inline = input.size % 3 == 0,
                                   .lines = true,
                                   .first_column = &before};
    struct error *error = input_from_memory("text", input, &text);
    error_destroy(error ? error : text_read(text, &options, &profile));
}
