/* What is linked with every fuzz target. With FUZZ_SEED_FOLDER set, the program only writes the
 * target's own seeds there. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/memory.h"
#include "tests/fuzz/fuzz.h"

#pragma weak fuzz_one
#pragma weak fuzz_make_seeds
#pragma weak LLVMFuzzerTestOneInput

int LLVMFuzzerInitialize(int *count, char ***arguments);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one((struct bytes){data, size});
    return 0;
}

void fuzz_add_seed(struct bytes seed)
{
    AUTO_FREE char *path = mem_format("%s/made-%016llx", getenv("FUZZ_SEED_FOLDER"),
                                      (unsigned long long)hash_bytes(seed.data, seed.size));
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(seed.data, 1, seed.size, file) != seed.size || fclose(file) != 0)
        abort();
}

int LLVMFuzzerInitialize(int *count __attribute__((unused)),
                         char ***arguments __attribute__((unused)))
{
    if (!getenv("FUZZ_SEED_FOLDER"))
        return 0;
    if (fuzz_make_seeds)
        fuzz_make_seeds();
    exit(0);
}

/* Without libFuzzer: runs the target once on each file that is named. */
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
int main(int count, char **arguments)
{
    LLVMFuzzerInitialize(&count, &arguments);
    for (int i = 1; i < count; i++) {
        fprintf(stderr, "%s\n", arguments[i]);
        struct stat status;
        FILE *file = fopen(arguments[i], "rb");
        if (!file || fstat(fileno(file), &status) != 0)
            abort();
        AUTO_FREE uint8_t *data = mem_alloc(status.st_size, 1);
        LLVMFuzzerTestOneInput(data, fread(data, 1, status.st_size, file));
        fclose(file);
    }
    return 0;
}
#endif
