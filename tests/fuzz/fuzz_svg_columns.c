/* The columns inside reflame's SVG, which a checksum hides from fuzz_svg.c. What they hold is
 * drawn again, since the renderers trust a profile. */
#include "formats/svg/stored.h"
#include "formats/text/text.h"
#include "render/html/html.h"
#include "render/svg/store.h"
#include "render/svg/svg.h"
#include "tests/fuzz/fuzz.h"

static void make_page(struct writer *output, const struct view *view,
                      const struct svg_options *options)
{
    CLEANUP(page_free) struct page page;
    struct error *error = page_init(&page, view, options);
    if (!error) {
        page_store_profile(&page);
        write_page(output, &page);
    }
    error_destroy(error);
}

static void draw(struct profile *before, struct profile *after, const char *naming, size_t choice)
{
    struct view_options options = {0};
    naming_add_stored(&options.naming, naming);
    CLEANUP(view_free) struct view before_view = {0}, view = {0};
    error_destroy(view_init(&before_view, before, &options));
    error_destroy(view_init(&view, after, &options));
    CLEANUP(writer_free) struct writer output = {0};
    struct svg_options drawing = {.reverse = choice % 2};
    if (!before->inputs.count) {
        drawing.flame_chart = after->samples.count > 0;
        error_destroy(write_flame_graph(&output, &view, &drawing));
        make_page(&output, &view, &drawing);
        return;
    }
    CLEANUP(comparison_free) struct comparison comparison;
    struct error *error = comparison_init(&comparison, &before_view, &view, choice % 3);
    error_destroy(error ? error : write_comparison_graph(&output, &comparison, &drawing));
}

void fuzz_one(struct bytes input)
{
    CLEANUP(profile_free) struct profile before = {0}, profile = {.keep_samples = true};
    CLEANUP(writer_free) struct writer naming = {0};
    struct text_options options = {.count_samples = input.size % 5 == 0, .first_column = &before};
    struct error *error = stored_read(input, "svg", &options, &profile, &naming);
    if (!error)
        draw(&before, &profile, writer_text(&naming), input.size);
    error_destroy(error);
}

static void add_seed(const struct view *view, const struct comparison *comparison)
{
    CLEANUP(graph_free) struct graph graph;
    graph_init(&graph, view, comparison, &(struct svg_options){.flame_chart = !comparison});
    CLEANUP(writer_free) struct writer base64 = {0}, unpacked = {0};
    store_profile(&base64, &graph);
    error_destroy(columns_unpack(written_bytes(&base64), &unpacked));
    fuzz_add_seed(written_bytes(&unpacked));
}

void fuzz_make_seeds(void)
{
    static const uint8_t script[] = "app 1/2 [003] 1.0: 5 cycles:\n"
                                    "\tffffffff81000000 read+0x1 ([kernel.kallsyms])\n"
                                    "\t10 inner (inlined)\n\t10 main+0x2 (/app)\n\n"
                                    "app 1/3 [000] 2.0: 7 cycles:\n"
                                    "\t20 [unknown] (/lib/c.so)\n\t18 main+0xa (/app)\n";
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    CLEANUP(view_free) struct view view = {0};
    CLEANUP(comparison_free) struct comparison comparison = {0};
    if (input_from_memory("seed", (struct bytes){script, sizeof script - 1}, &input) ||
        text_read(input, &(struct text_options){0}, &profile) ||
        view_init(&view, &profile, &(struct view_options){0}) ||
        comparison_init(&comparison, &view, &view, true))
        abort();
    uint64_t time = profile.inputs.items[0].first_time;
    VECTOR_PUSH(&profile.switches, (struct profile_switch){.time = time - 1, .kind = SWITCH_IN});
    VECTOR_PUSH(&profile.switches, (struct profile_switch){.time = time + 9, .kind = SWITCH_OUT});
    VECTOR_PUSH(&profile.losses, (struct profile_loss){.time = time + 5, .count = 2, .thread = 1});
    add_seed(&view, NULL);
    add_seed(&comparison.view, &comparison);
}
