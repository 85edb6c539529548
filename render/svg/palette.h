/* Colours. A frame's paint is a ramp, which says what it is, and a shade on that ramp, which
 * follows from its name. Each paint has a colour for the light theme and one for the dark. */
#pragma once

#include "base/profile.h"
#include "base/writer.h"
#include "render/runtime/roles.h"

/* All but SCHEME_KIND are flamegraph.pl's --colors. */
enum colour_scheme {
    SCHEME_KIND,
    SCHEME_HOT,
    SCHEME_MEM,
    SCHEME_IO,
    SCHEME_WAKEUP,
    SCHEME_CHAIN,
    SCHEME_JAVA,
    SCHEME_JS,
    SCHEME_PERL,
    SCHEME_RED,
    SCHEME_GREEN,
    SCHEME_BLUE,
    SCHEME_AQUA,
    SCHEME_YELLOW,
    SCHEME_PURPLE,
    SCHEME_ORANGE,
    SCHEME_COUNT
};

/* Ends with NULL. */
extern const char *const colour_scheme_names[];

enum ramp {
    RAMP_PROGRAM,
    RAMP_LIBRARY,
    RAMP_KERNEL,
    RAMP_JIT,
    RAMP_PROGRAM_INLINED,
    RAMP_LIBRARY_INLINED,
    RAMP_KERNEL_INLINED,
    RAMP_JIT_INLINED,
    RAMP_UNNAMED,
    RAMP_MISSING, /* Drawn hatched. */
    RAMP_LABEL,
    RAMP_MORE,
    RAMP_LESS,
    RAMP_SAME,
    RAMP_HOT,
    RAMP_MEM,
    RAMP_IO,
    RAMP_RED,
    RAMP_GREEN,
    RAMP_BLUE,
    RAMP_AQUA,
    RAMP_YELLOW,
    RAMP_PURPLE,
    RAMP_ORANGE,
    RAMP_RUNTIME,
    RAMP_RUNTIME_INLINED,
    RAMP_COUNT
};

enum {
    SHADES = 8,
    PAINT_COUNT = RAMP_COUNT * SHADES
};

/* Bit n is ramp n. */
typedef uint32_t ramp_set;

#define RAMP_BIT(ramp) ((ramp_set)1 << (ramp))
#define CHANGE_RAMPS (RAMP_BIT(RAMP_MORE) | RAMP_BIT(RAMP_LESS) | RAMP_BIT(RAMP_SAME))

static inline unsigned paint_of(enum ramp ramp, unsigned shade)
{
    return ramp * SHADES + shade;
}

/* Folded input says what a frame is by a tag in its name, which counts as `kind` would. */
unsigned paint_frame(enum colour_scheme scheme, struct pooled_string name, enum frame_kind kind,
                     enum code_role role, bool inlined);
/* For a change from -1, gone, to 1, new. Growth is red unless `negate`. */
unsigned paint_change(double relative_change, bool negate);
/* 0xRRGGBB */
uint32_t paint_colour(unsigned paint, bool dark);

/* Zeroed follows the theme. */
struct background {
    bool is_given;
    uint32_t top, bottom;
};

/* flamegraph.pl's: yellow, blue, green, grey or #rrggbb. False for anything else. */
bool background_parse(struct background *background, const char *text);
bool background_is_dark(const struct background *background);
