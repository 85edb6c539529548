/* What the code says about calls between functions, in terms of sites: frame sizes, and callers in
 * the same object or, through PLT stubs, in others. Zeroed is empty. */
#pragma once

#include "analyzer/arch/arch.h"
#include "analyzer/unwind/site.h"

struct call_sites {
    struct map linkages; /* By object: its exported functions and its PLT stubs. */
};

void call_sites_free(struct call_sites *sites);

/* The bytes from a frame's stack pointer up to its caller's, or 0 if that is no constant. */
uint64_t frame_size_by_rule(const struct arch *arch, const struct unwind_rule *rule);
/* The same while the call that returns to this site is running. */
uint64_t frame_size_at_call(struct site *call);

typedef VECTOR(struct site *) site_list;

/* Appends the return site of each direct call that leads to the function around `callee`, perhaps
 * by way of tail calls. Exported functions are also looked for in `objects`. Returns whether there
 * can be no other caller. */
bool call_sites_of(struct call_sites *sites, struct site *callee,
                   struct unwind_info *const *objects, size_t object_count, site_list *callers);

/* The function that a direct call leads to, through a PLT stub if need be. NULL if that is in none
 * of the objects. */
struct site *call_sites_callee(struct call_sites *sites, struct site *call,
                               struct unwind_info *const *objects, size_t object_count);

/* The address of an exported function, or 0. */
uint64_t call_sites_export(struct call_sites *sites, struct unwind_info *info, const char *name);
