#include "formats/text/listing.h"

#include "formats/text/listing_blocks.h"
#include "formats/text/listing_maps.h"
#include "formats/text/script_extras.h"

enum {
    EXAMINED_LINES = 4000, /* A script may print other maps before the one with stacks. */
    LINES_PER_BANNER = 4,  /* A listing has at most one line of other text for so many. */
    MAX_BANNER_LINES = 8,  /* Besides these: what a tool prints as it starts and ends. */
};

static bool is_perf_frame(struct span line)
{
    struct span rest = line, word = span_take_first_word(&rest);
    uint64_t address;
    return span_to_hex(word, &address) &&
           (*line.start == '\t' || word.end - line.start == ADDRESS_COLUMNS + 1);
}

struct listing_format find_listing_format(struct lines *lines)
{
    struct listing_format format = {0};
    size_t in_blocks = 0, others = 0, pending = 0;
    struct span line;
    for (size_t seen = 0; seen < EXAMINED_LINES && lines_next(lines, &line); seen++) {
        struct span name = bpftrace_map_name(line);
        uint64_t count;
        if (!span_is_empty(name) && bpftrace_opens_stack(line) &&
            span_length(name) < sizeof format.first_map) {
            memcpy(format.first_map, name.start, span_length(name));
            format.kind = LISTING_MAPS;
            return format;
        }
        if (span_is_empty(line))
            continue;
        if (pending && parse_block_count(line, &count)) {
            in_blocks += pending + 1;
            pending = 0;
        } else if (is_blank(*line.start) && !is_perf_frame(line) &&
                   !parse_block_count(line, &count)) {
            pending++;
        } else {
            others += pending + 1;
            pending = 0;
        }
    }
    if (in_blocks > others && others <= MAX_BANNER_LINES + in_blocks / LINES_PER_BANNER)
        format.kind = LISTING_BLOCKS;
    return format;
}

struct error *read_listing(struct lines *lines, const struct listing_format *format,
                           const struct text_options *options, struct profile *profile)
{
    CLEANUP(listing_stack_free) struct listing_stack stack;
    listing_stack_start(&stack, input_name(lines->input), options, profile);
    return format->kind == LISTING_MAPS ? read_bpftrace_maps(lines, &stack, format->first_map)
                                        : read_blocks(lines, &stack);
}
