#include "base/shell.h"

#include "base/memory.h"
#include "base/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

void write_shell_word(struct writer *writer, const char *word)
{
    if (*word && !word[strspn(word, PLAIN)]) {
        write_text(writer, word);
        return;
    }
    write_char(writer, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            write_text(writer, "'\\'");
        write_char(writer, *word);
    }
    write_char(writer, '\'');
}

void write_pasteable(struct writer *out, const char *word)
{
    AUTO_FREE char *safe = text_make_safe(word);
    if (strcmp(safe, word) == 0) {
        write_shell_word(out, word);
        return;
    }
    /* With no quote inside, a shell that lacks $'...' still takes this as one harmless word. */
    write_text(out, "$'");
    while (*word) {
        size_t plain = strcspn(word, "'\\");
        write_safe_bytes(out, word, plain);
        word += plain;
        if (*word)
            write_format(out, "\\x%02x", *word++);
    }
    write_char(out, '\'');
}
