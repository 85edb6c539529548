/* What `reflame symbols` prints, as text or as JSON. */
#pragma once

#include "analyzer/symbols/audit.h"
#include "analyzer/symbols/resolver.h"
#include "base/json.h"

struct symbols_output {
    struct writer *text;
    struct json *json; /* NULL for text. */
    unsigned address_digits;
    bool all_versions, signatures;
};

/* `place` may be NULL. In JSON, an element of an array. */
void print_function(const struct symbols_output *out, const struct function *function,
                    const struct object_frame *place);

/* `stand_in` is for an outermost frame that has no name. In JSON, members of an object. */
void print_address(const struct symbols_output *out, uint64_t address,
                   const struct resolved_address *resolved, const char *stand_in);

/* In JSON, members of an object. */
void print_audit(const struct symbols_output *out, const struct audit *audit);
