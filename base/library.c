#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

struct error *library_load(const char *file, const char *const *names, void *functions)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return error_create(ERROR_UNSUPPORTED, "%s", dlerror());
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return error_create(ERROR_UNSUPPORTED, "%s lacks %s", file, names[i]);
        memcpy((char *)functions + i * sizeof function, (void *)&function, sizeof function);
    }
    return NULL;
}
