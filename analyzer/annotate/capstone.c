#include "analyzer/annotate/backend.h"
#include "base/library.h"
#include "base/memory.h"

enum {
    CS_OPT_SYNTAX = 1,
    CS_OPT_SYNTAX_ATT = 2,
};

/* cs_insn, whose `bytes` grew in version 5. */
#define CS_INSN(byte_count)        \
    struct {                       \
        unsigned id;               \
        uint64_t address;          \
        uint16_t size;             \
        uint8_t bytes[byte_count]; \
        char mnemonic[32];         \
        char operands[160];        \
        void *detail;              \
    }

union capstone_instruction {
    CS_INSN(16) v4;
    CS_INSN(24) v5;
};

struct capstone {
    struct {
        unsigned (*version)(int *major, int *minor);
        int (*open)(int arch, unsigned mode, size_t *handle);
        int (*option)(size_t handle, int type, size_t value);
        bool (*disasm_iter)(size_t handle, const uint8_t **code, size_t *size, uint64_t *address,
                            union capstone_instruction *instruction);
        int (*close)(size_t *handle);
    } call;
    int major_version;
    size_t handle;
};

static void *open_capstone(const char *file, const struct dialect *dialect)
{
    static const char *const names[] = {"cs_version",     "cs_open",  "cs_option",
                                        "cs_disasm_iter", "cs_close", NULL};
    AUTO_FREE struct capstone *capstone = NEW(struct capstone);
    CLEANUP(error_destroy_cleanup) struct error *error = library_load(file, names, &capstone->call);
    if (error)
        return NULL;
    int minor_version;
    capstone->call.version(&capstone->major_version, &minor_version);
    if ((capstone->major_version != 4 && capstone->major_version != 5) ||
        capstone->call.open(dialect->capstone.arch, dialect->capstone.mode, &capstone->handle))
        return NULL;
    if (dialect->capstone.wants_att_syntax)
        capstone->call.option(capstone->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    return TAKE(capstone);
}

/* In an AVX-512 instruction with a source register above 15, Capstone 4 takes an address's index
 * for a vector register: (%rdi, %xmm2) for (%rdi, %rdx). Only gathers and scatters have such an
 * index. */
static bool has_false_vector_index(const char *mnemonic, const char *operands)
{
    const char *address = strchr(operands, '(');
    return address && memmem(address, strcspn(address, ")"), "mm", 2) &&
           !strstr(mnemonic, "gather") && !strstr(mnemonic, "scatter");
}

static size_t decode(void *context, struct bytes code, uint64_t address, struct writer *text)
{
    const struct capstone *capstone = context;
    union capstone_instruction found = {.v5 = {0}};
    if (!capstone->call.disasm_iter(capstone->handle, &code.data, &code.size, &address, &found))
        return 0;
    bool is_v4 = capstone->major_version == 4;
    const char *mnemonic = is_v4 ? found.v4.mnemonic : found.v5.mnemonic;
    const char *operands = is_v4 ? found.v4.operands : found.v5.operands;
    if (has_false_vector_index(mnemonic, operands))
        return 0;
    write_format(text, "%s %s", mnemonic, operands);
    return found.v4.size;
}

static void close_capstone(void *context)
{
    struct capstone *capstone = context;
    capstone->call.close(&capstone->handle);
    free(capstone);
}

const struct disassembler_backend capstone_backend = {
    .open = open_capstone,
    .decode = decode,
    .close = close_capstone,
};
