#include "analyzer/annotate/disassembler.h"

#include <inttypes.h>

#include "analyzer/annotate/backend.h"

enum {
    /* LLVM's library has its version in its name. The oldest is that of dialect.c's features. */
    OLDEST_LLVM = 14,
    NEWEST_LLVM = 30,
    BACKEND_COUNT = 2,
};

static const struct disassembler_backend *const backends[BACKEND_COUNT] = {&capstone_backend,
                                                                           &llvm_backend};

struct dialect_contexts {
    const struct dialect *dialect;
    bool was_tried[BACKEND_COUNT];
    void *contexts[BACKEND_COUNT]; /* NULL where no library was found. */
};

struct disassembler {
    char *files[BACKEND_COUNT]; /* The libraries to try, separated by colons. */
    VECTOR(struct dialect_contexts) dialects;
    struct writer raw;
};

static char *list_llvm_files(void)
{
    CLEANUP(writer_free) struct writer files = {0};
    for (unsigned version = NEWEST_LLVM; version >= OLDEST_LLVM; version--)
        write_format(&files, "libLLVM.so.%u.1:libLLVM-%u.so.1:libLLVM-%u.so:", version, version,
                     version);
    return mem_strdup(writer_text(&files));
}

struct disassembler *disassembler_create(const char *libraries)
{
    struct disassembler *disassembler = NEW(struct disassembler);
    disassembler->files[0] = mem_strdup(libraries ?: "libcapstone.so.5:libcapstone.so.4");
    disassembler->files[1] = libraries ? mem_strdup(libraries) : list_llvm_files();
    return disassembler;
}

void disassembler_destroy(struct disassembler *disassembler)
{
    for (size_t i = 0; i < BACKEND_COUNT; i++) {
        VECTOR_EACH (each, &disassembler->dialects)
            if (each->contexts[i])
                backends[i]->close(each->contexts[i]);
        free(disassembler->files[i]);
    }
    VECTOR_FREE(&disassembler->dialects);
    writer_free(&disassembler->raw);
    free(disassembler);
}

static struct dialect_contexts *contexts_of(struct disassembler *disassembler,
                                            const struct dialect *dialect)
{
    VECTOR_EACH (each, &disassembler->dialects)
        if (each->dialect == dialect)
            return each;
    VECTOR_PUSH(&disassembler->dialects, (struct dialect_contexts){.dialect = dialect});
    return &VECTOR_LAST(&disassembler->dialects);
}

static void *context_of(struct disassembler *disassembler, const struct dialect *dialect,
                        size_t backend)
{
    struct dialect_contexts *known = contexts_of(disassembler, dialect);
    if (known->was_tried[backend])
        return known->contexts[backend];
    known->was_tried[backend] = true;
    AUTO_FREE char *files = mem_strdup(disassembler->files[backend]);
    char *rest;
    for (char *file = strtok_r(files, ":", &rest); file && !known->contexts[backend];
         file = strtok_r(NULL, ":", &rest))
        known->contexts[backend] = backends[backend]->open(file, dialect);
    return known->contexts[backend];
}

/* A library may take an x86 prefix for an instruction of one byte. The rest is then decoded too. */
static bool decode_whole(const struct disassembler_backend *backend, void *context,
                         struct raw_instruction instruction, struct writer *text)
{
    struct bytes code = instruction.bytes;
    for (size_t at = 0; at < code.size; at++) {
        size_t size = backend->decode(context, bytes_slice(code, at, code.size - at),
                                      instruction.address + at, text);
        if (size == code.size - at)
            return true;
        if (size != 1)
            break;
        write_char(text, ' ');
    }
    return false;
}

/* Leaves one space between words. */
static void write_words(struct writer *out, const char *text)
{
    static const char spaces[] = " \t\n";
    while (*(text += strspn(text, spaces))) {
        size_t length = strcspn(text, spaces);
        if (out->size)
            write_char(out, ' ');
        write_bytes(out, text, length);
        text += length;
    }
}

static void replace_last_operand(struct writer *text, uint64_t target)
{
    const char *start = writer_text(text), *space = strrchr(start, ' ');
    if (!space)
        return;
    text->size = space + 1 - start;
    write_format(text, "0x%" PRIx64, target);
}

enum decoding disassemble(struct disassembler *disassembler, const struct dialect *dialect,
                          struct raw_instruction instruction, struct writer *text)
{
    enum decoding failure = NO_DISASSEMBLER;
    text->size = 0;
    for (size_t i = 0; i < BACKEND_COUNT; i++) {
        void *context = context_of(disassembler, dialect, i);
        if (!context)
            continue;
        failure = NOT_DECODED;
        disassembler->raw.size = 0;
        if (!decode_whole(backends[i], context, instruction, &disassembler->raw))
            continue;
        write_words(text, writer_text(&disassembler->raw));
        if (backends[i]->has_relative_targets && instruction.target != TARGET_UNKNOWN)
            replace_last_operand(text, instruction.target);
        return DECODED;
    }
    for (size_t i = 0; i < instruction.bytes.size; i++)
        write_format(text, "%s0x%02x", i ? ", " : ".byte ", instruction.bytes.data[i]);
    return failure;
}
