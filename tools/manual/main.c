#include <stdio.h>
#include <unistd.h>

#include "tools/manual/manual.h"

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*write)(struct writer *);
    } products[] = {
        {"man", write_man_page},
        {"markdown", write_markdown},
        {"bash", write_bash_completion},
        {"zsh", write_zsh_completion},
    };
    for (size_t i = 0; count == 2 && i < COUNT_OF(products); i++) {
        if (strcmp(arguments[1], products[i].name) == 0) {
            CLEANUP(writer_free) struct writer out = writer_to_file(STDOUT_FILENO);
            products[i].write(&out);
            return writer_flush(&out) != 0;
        }
    }
    (void)fputs("usage: manual man|markdown|bash|zsh\n", stderr);
    return 2;
}
