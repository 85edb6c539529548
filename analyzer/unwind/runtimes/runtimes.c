#include "analyzer/unwind/runtimes/runtimes.h"

extern const struct runtime cpython_runtime, v8_runtime, hotspot_runtime, go_runtime;

/* HotSpot's names have no prefix, so it is asked after those whose names do. */
static const struct runtime *const runtimes[] = {&cpython_runtime, &v8_runtime, &hotspot_runtime,
                                                 &go_runtime};

static struct runtime_code find(struct bytes name, bool is_generated)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        __auto_type role_of =
            is_generated ? runtimes[i]->role_of_generated : runtimes[i]->role_of_symbol;
        enum code_role role = role_of ? role_of(name) : CODE_FOREIGN;
        if (role != CODE_FOREIGN)
            return (struct runtime_code){.runtime = runtimes[i], .role = role};
    }
    return (struct runtime_code){.role = CODE_FOREIGN};
}

struct runtime_code runtime_of_generated(struct bytes name)
{
    return find(name, true);
}

struct runtime_code runtime_of_symbol(struct bytes name)
{
    return find(name, false);
}

const struct runtime *runtime_of_file(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->is_own_file && runtimes[i]->is_own_file(name))
            return runtimes[i];
    return NULL;
}

bool runtime_switches_stacks_in(const struct elf_image *image)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->switches_stacks_in && runtimes[i]->switches_stacks_in(image))
            return true;
    return false;
}
