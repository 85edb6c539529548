/* The kernel's list of symbols, as /proc/kallsyms and System.map give it:
 *
 *     ffffffff81000000 T _text
 *     ffffffffc0a01010 t ext4_map_blocks	[ext4]
 *
 * It has no sizes, so a function ends at the next symbol of any kind. Only the names of code are
 * kept. The text is given in pieces, so that its 5 to 20 MB are never in memory. */
#pragma once

#include "base/string_pool.h"
#include "base/writer.h"

struct kallsyms_entry {
    uint64_t address; /* First, for base/sorted.h. */
    uint32_t name;    /* An offset into `names`. 0: no code. */
    uint16_t module;  /* In `modules`. 0: the kernel itself. */
    char type;
};

/* Zeroed is empty, and ready for text. */
struct kallsyms {
    VECTOR(struct kallsyms_entry) entries;
    struct writer names;
    struct string_pool modules;
    uint64_t text, stext, etext; /* The symbols _text, _stext and _etext; 0 if not listed. */
    size_t lines;
    size_t functions; /* With an address. */
    size_t hidden;    /* Functions at address 0, which is how kptr_restrict shows them all. */
    size_t bad_lines, first_bad_line;

    struct writer unfinished; /* The start of a line that the next piece ends. */
    char known_digits[12];    /* The start of the last address, and its value. */
    uint64_t known_bits;
    bool out_of_order;
};

void kallsyms_add_text(struct kallsyms *symbols, struct bytes piece);
/* Call after the last piece. From then on any thread may look symbols up. */
void kallsyms_finish(struct kallsyms *symbols);
void kallsyms_free(struct kallsyms *symbols);

struct kallsyms_function {
    const char *name;
    const char *module; /* "" for the kernel itself. */
    struct range range;
};

/* The function around an address, under the most public of its names. */
bool kallsyms_find(const struct kallsyms *symbols, uint64_t address,
                   struct kallsyms_function *function);
/* The lowest address of a module's code; 0 if it has none. */
uint64_t kallsyms_module_start(const struct kallsyms *symbols, const char *module);
