#include "base/path.h"

#include <string.h>

#include "base/memory.h"

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? mem_format("%.*s", (int)(slash - path), path) : mem_strdup(".");
}

void path_simplify(char *path)
{
    char *start = path + (*path == '/'), *out = start;
    size_t removable = 0;
    for (const char *part = start, *end; *part; part = end + (*end == '/')) {
        end = strchrnul(part, '/');
        size_t length = end - part;
        bool is_up = length == 2 && part[0] == '.' && part[1] == '.';
        if (is_up && removable) {
            removable--;
            while (out > start && *--out != '/')
                ;
        } else if (length > 1 || (length && *part != '.')) {
            if (out > start)
                *out++ = '/';
            out = (char *)memmove(out, part, length) + length;
            removable += !is_up;
        }
    }
    *out = '\0';
}
