#include "render/svg/palette.h"

#include <math.h>

#include "base/text.h"

_Static_assert(RAMP_COUNT <= 8 * sizeof(ramp_set), "a set holds them all");

const char *const colour_scheme_names[] = {
    "kind", "hot",   "mem",  "io",   "wakeup", "chain",  "java",   "js", "perl",
    "red",  "green", "blue", "aqua", "yellow", "purple", "orange", NULL,
};
_Static_assert(COUNT_OF(colour_scheme_names) == SCHEME_COUNT + 1, "each has a name");

/* A colour in the Oklab space, where equal steps look equal. The hue is in degrees. */
struct tone {
    double lightness, chroma, hue;
};

/* The kinds differ in lightness, or between blue and yellow, which colour-blind readers see too.
 * All are light enough for dark text. */
static const struct tone ramps[RAMP_COUNT][2] = {
    [RAMP_PROGRAM] = {{0.72, 0.165, 40}, {0.78, 0.150, 58}},
    [RAMP_LIBRARY] = {{0.83, 0.160, 86}, {0.865, 0.165, 94}},
    [RAMP_KERNEL] = {{0.75, 0.120, 252}, {0.81, 0.105, 238}},
    [RAMP_JIT] = {{0.645, 0.115, 172}, {0.69, 0.125, 164}},
    [RAMP_PROGRAM_INLINED] = {{0.905, 0.052, 50}, {0.925, 0.044, 60}},
    [RAMP_LIBRARY_INLINED] = {{0.93, 0.075, 90}, {0.95, 0.068, 100}},
    [RAMP_KERNEL_INLINED] = {{0.88, 0.055, 250}, {0.91, 0.045, 238}},
    [RAMP_JIT_INLINED] = {{0.87, 0.070, 178}, {0.90, 0.065, 168}},
    [RAMP_RUNTIME] = {{0.635, 0.115, 292}, {0.66, 0.110, 286}},
    [RAMP_RUNTIME_INLINED] = {{0.86, 0.055, 298}, {0.885, 0.048, 290}},
    [RAMP_UNNAMED] = {{0.80, 0.010, 70}, {0.85, 0.008, 70}},
    [RAMP_MISSING] = {{0.90, 0, 0}, {0.90, 0, 0}},
    [RAMP_LABEL] = {{0.90, 0.012, 262}, {0.90, 0.012, 262}},
    [RAMP_MORE] = {{0.92, 0.040, 32}, {0.69, 0.185, 29}},
    [RAMP_LESS] = {{0.92, 0.035, 245}, {0.70, 0.140, 252}},
    [RAMP_SAME] = {{0.90, 0, 0}, {0.90, 0, 0}},
    [RAMP_HOT] = {{0.68, 0.195, 30}, {0.88, 0.165, 94}},
    [RAMP_MEM] = {{0.77, 0.190, 143}, {0.85, 0.130, 190}},
    [RAMP_IO] = {{0.68, 0.135, 282}, {0.80, 0.095, 272}},
    [RAMP_RED] = {{0.68, 0.190, 26}, {0.78, 0.125, 22}},
    [RAMP_GREEN] = {{0.75, 0.180, 144}, {0.87, 0.160, 146}},
    [RAMP_BLUE] = {{0.68, 0.150, 262}, {0.80, 0.100, 256}},
    [RAMP_AQUA] = {{0.73, 0.110, 198}, {0.85, 0.105, 194}},
    [RAMP_YELLOW] = {{0.80, 0.150, 104}, {0.91, 0.165, 106}},
    [RAMP_PURPLE] = {{0.68, 0.185, 322}, {0.80, 0.145, 328}},
    [RAMP_ORANGE] = {{0.70, 0.160, 52}, {0.81, 0.155, 72}},
};

static bool has_tag(struct pooled_string name, char tag)
{
    const char wanted[] = {'_', '[', tag, ']'};
    return name.length >= sizeof wanted &&
           memcmp(name.text + name.length - sizeof wanted, wanted, sizeof wanted) == 0;
}

static bool starts_with_java_package(const char *name)
{
    static const char *const packages[] = {"java/", "javax/", "jdk/", "net/",
                                           "org/",  "com/",   "io/",  "sun/"};
    name += *name == 'L';
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (text_starts_with(name, packages[i]))
            return true;
    return false;
}

static enum ramp native_ramp(const char *name, enum frame_kind kind)
{
    if (strstr(name, "::"))
        return RAMP_YELLOW;
    return kind == FRAME_KERNEL ? RAMP_ORANGE : RAMP_RED;
}

static enum ramp java_ramp(const char *name, enum frame_kind kind, bool inlined)
{
    if (inlined)
        return RAMP_AQUA;
    if (kind == FRAME_JIT || starts_with_java_package(name) || strstr(name, ":::"))
        return RAMP_GREEN;
    return native_ramp(name, kind);
}

static enum ramp js_ramp(const char *name, enum frame_kind kind)
{
    const char *path = strchr(name, '/');
    if (kind == FRAME_JIT)
        return path ? RAMP_GREEN : RAMP_AQUA;
    if (strstr(name, "::"))
        return RAMP_YELLOW;
    if (path && strstr(path, ".js"))
        return RAMP_GREEN;
    return strchr(name, ':') ? RAMP_AQUA : native_ramp(name, kind);
}

static enum ramp perl_ramp(const char *name, enum frame_kind kind)
{
    bool is_perl = !strstr(name, "::") && (strstr(name, "Perl") || strstr(name, ".pl"));
    return is_perl ? RAMP_GREEN : native_ramp(name, kind);
}

static enum ramp kind_ramp(struct pooled_string name, enum frame_kind kind, enum code_role role,
                           bool inlined)
{
    static const enum ramp of_kind[FRAME_KIND_COUNT][2] = {
        [FRAME_PROGRAM] = {RAMP_PROGRAM, RAMP_PROGRAM_INLINED},
        [FRAME_LIBRARY] = {RAMP_LIBRARY, RAMP_LIBRARY_INLINED},
        [FRAME_KERNEL] = {RAMP_KERNEL, RAMP_KERNEL_INLINED},
        [FRAME_JIT] = {RAMP_JIT, RAMP_JIT_INLINED},
        [FRAME_UNKNOWN] = {RAMP_MISSING, RAMP_MISSING},
        [FRAME_GAP] = {RAMP_MISSING, RAMP_MISSING},
        [FRAME_LABEL] = {RAMP_LABEL, RAMP_LABEL},
    };
    /* That a sample was in the kernel, or in generated code, says more than that it has no name. */
    bool is_unnamed = name.text[0] == '[' && name.text[name.length - 1] == ']';
    if (is_unnamed && (kind == FRAME_PROGRAM || kind == FRAME_LIBRARY))
        return RAMP_UNNAMED;
    if (role == ROLE_SCRIPT || role == ROLE_INTERPRETER)
        return of_kind[FRAME_JIT][inlined];
    if (role != ROLE_NATIVE && kind != FRAME_GAP)
        return inlined ? RAMP_RUNTIME_INLINED : RAMP_RUNTIME;
    return of_kind[kind][inlined];
}

static enum ramp choose_ramp(enum colour_scheme scheme, struct pooled_string name,
                             enum frame_kind kind, enum code_role role, bool inlined)
{
    static const enum ramp plain[SCHEME_COUNT] = {
        [SCHEME_HOT] = RAMP_HOT,       [SCHEME_MEM] = RAMP_MEM,       [SCHEME_IO] = RAMP_IO,
        [SCHEME_WAKEUP] = RAMP_AQUA,   [SCHEME_RED] = RAMP_RED,       [SCHEME_GREEN] = RAMP_GREEN,
        [SCHEME_BLUE] = RAMP_BLUE,     [SCHEME_AQUA] = RAMP_AQUA,     [SCHEME_YELLOW] = RAMP_YELLOW,
        [SCHEME_PURPLE] = RAMP_PURPLE, [SCHEME_ORANGE] = RAMP_ORANGE,
    };
    /* bcc's offwaketime puts "-" or "--" between the blocked stack and the waker's. */
    if (name.text[0] == '-' && (!name.text[1] || strcmp(name.text, "--") == 0))
        return RAMP_LABEL;
    switch (scheme) {
    case SCHEME_KIND:
        return kind_ramp(name, kind, role, inlined);
    case SCHEME_CHAIN:
        return has_tag(name, 'w') ? RAMP_AQUA : RAMP_BLUE;
    case SCHEME_JAVA:
        return java_ramp(name.text, kind, inlined);
    case SCHEME_JS:
        return js_ramp(name.text, kind);
    case SCHEME_PERL:
        return perl_ramp(name.text, kind);
    default:
        return plain[scheme];
    }
}

unsigned paint_frame(enum colour_scheme scheme, struct pooled_string name, enum frame_kind kind,
                     enum code_role role, bool inlined)
{
    if (has_tag(name, 'k'))
        kind = FRAME_KERNEL;
    else if (has_tag(name, 'j'))
        kind = FRAME_JIT;
    enum ramp ramp = choose_ramp(scheme, name, kind, role, inlined || has_tag(name, 'i'));
    return paint_of(ramp, hash_bytes(name.text, name.length) % SHADES);
}

unsigned paint_change(double relative_change, bool negate)
{
    if (relative_change == 0)
        return paint_of(RAMP_SAME, 0);
    return paint_of((relative_change > 0) != negate ? RAMP_MORE : RAMP_LESS,
                    lround(sqrt(fabs(relative_change)) * (SHADES - 1)));
}

static uint32_t encode_channel(double linear)
{
    linear = fmin(fmax(linear, 0), 1);
    return lround(255 *
                  (linear < 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055));
}

/* The two matrices are those of Oklab's definition: to cone responses, then to linear sRGB. */
static uint32_t tone_to_srgb(struct tone tone)
{
    double a = tone.chroma * cos(tone.hue * M_PI / 180);
    double b = tone.chroma * sin(tone.hue * M_PI / 180);
    double l = pow(tone.lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    double m = pow(tone.lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(tone.lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return encode_channel(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s) << 16 |
           encode_channel(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s) << 8 |
           encode_channel(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

uint32_t paint_colour(unsigned paint, bool dark)
{
    const struct tone *from = &ramps[paint / SHADES][0], *to = from + 1;
    double along = (double)(paint % SHADES) / (SHADES - 1);
    struct tone tone = {
        .lightness = from->lightness + along * (to->lightness - from->lightness),
        .chroma = from->chroma + along * (to->chroma - from->chroma),
        .hue = from->hue + along * (to->hue - from->hue),
    };
    if (dark) {
        /* Pale colours glare on a dark ground, and greys should fall back into it. */
        bool is_grey = tone.chroma < 0.02;
        tone.lightness =
            is_grey ? 0.74 + 0.3 * (tone.lightness - 0.85) : 0.64 + 0.85 * (tone.lightness - 0.66);
        tone.chroma *= 0.92;
    }
    return tone_to_srgb(tone);
}

bool background_parse(struct background *background, const char *text)
{
    static const struct {
        const char *name;
        uint32_t top, bottom;
    } gradients[] = {
        {"yellow", 0xeeeeee, 0xeeeeb0},
        {"blue", 0xeeeeee, 0xe0e0ff},
        {"green", 0xeef2ee, 0xe0ffe0},
        {"grey", 0xf8f8f8, 0xe8e8e8},
    };
    for (size_t i = 0; i < COUNT_OF(gradients); i++) {
        if (strcmp(text, gradients[i].name) == 0) {
            *background = (struct background){
                .is_given = true, .top = gradients[i].top, .bottom = gradients[i].bottom};
            return true;
        }
    }
    if (text[0] != '#' || strspn(text + 1, "0123456789abcdefABCDEF") != 6 || text[7])
        return false;
    uint32_t colour = strtoul(text + 1, NULL, 16);
    *background = (struct background){.is_given = true, .top = colour, .bottom = colour};
    return true;
}

bool background_is_dark(const struct background *background)
{
    /* The luma of ITU-R BT.601 is under one half. */
    uint32_t colour = background->top;
    return 30 * (colour >> 16) + 59 * (colour >> 8 & 0xff) + 11 * (colour & 0xff) < 100 * 128;
}
