/* A fuzz target is a file fuzz_NAME.c here that defines fuzz_one(). `make fuzz` finds it by its
 * name, and `make test` runs it on its seeds.
 *
 * Its seeds are
 *   - the files in testdata/fuzz/NAME/, which is also where a finding goes once it is fixed;
 *   - what matches the patterns on lines "// Seeds: PATTERN..." in its source. They are paths under
 *     testdata/, where an archive counts as a folder ("demo/demo.tar.xz/app/demo"), or start with
 *     "build/" for what the build made;
 *   - what it passes to fuzz_add_seed() from a function fuzz_make_seeds(), if it has one. */
#pragma once

#include "base/common.h"

void fuzz_one(struct bytes);

void fuzz_make_seeds(void);
void fuzz_add_seed(struct bytes seed);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
