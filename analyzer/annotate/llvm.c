#include "analyzer/annotate/backend.h"
#include "base/library.h"
#include "base/memory.h"

enum {
    OPTION_PRINT_IMM_HEX = 2, /* LLVMDisassembler_Option_PrintImmHex */
    MAX_TEXT_LENGTH = 256,
};

/* From llvm-c/Target.h and llvm-c/Disassembler.h. */
struct llvm {
    struct {
        void (*initialize_target_info)(void);
        void (*initialize_target_mc)(void);
        void (*initialize_disassembler)(void);
        void *(*create)(const char *triple, const char *cpu, const char *features, void *info,
                        int tag_type, void *get_operand_info, void *look_up_symbol);
        int (*set_options)(void *context, uint64_t options);
        size_t (*instruction)(void *context, const uint8_t *bytes, uint64_t size, uint64_t address,
                              char *text, size_t text_size);
        void (*dispose)(void *context);
    } call;
    void *context;
};

static void *open_llvm(const char *file, const struct dialect *dialect)
{
    AUTO_FREE char *info = mem_format("LLVMInitialize%sTargetInfo", dialect->llvm.target);
    AUTO_FREE char *mc = mem_format("LLVMInitialize%sTargetMC", dialect->llvm.target);
    AUTO_FREE char *disassembler = mem_format("LLVMInitialize%sDisassembler", dialect->llvm.target);
    const char *const names[] = {info,
                                 mc,
                                 disassembler,
                                 "LLVMCreateDisasmCPUFeatures",
                                 "LLVMSetDisasmOptions",
                                 "LLVMDisasmInstruction",
                                 "LLVMDisasmDispose",
                                 NULL};
    AUTO_FREE struct llvm *llvm = NEW(struct llvm);
    CLEANUP(error_destroy_cleanup) struct error *error = library_load(file, names, &llvm->call);
    if (error)
        return NULL;
    llvm->call.initialize_target_info();
    llvm->call.initialize_target_mc();
    llvm->call.initialize_disassembler();
    llvm->context = llvm->call.create(dialect->llvm.triple, dialect->llvm.cpu,
                                      dialect->llvm.features, NULL, 0, NULL, NULL);
    if (!llvm->context)
        return NULL;
    llvm->call.set_options(llvm->context, OPTION_PRINT_IMM_HEX);
    return TAKE(llvm);
}

static size_t decode(void *context, struct bytes code, uint64_t address, struct writer *text)
{
    const struct llvm *llvm = context;
    char found[MAX_TEXT_LENGTH] = "";
    size_t size =
        llvm->call.instruction(llvm->context, code.data, code.size, address, found, sizeof found);
    write_text(text, found);
    return size;
}

static void close_llvm(void *context)
{
    struct llvm *llvm = context;
    llvm->call.dispose(llvm->context);
    free(llvm);
}

const struct disassembler_backend llvm_backend = {
    .open = open_llvm,
    .decode = decode,
    .close = close_llvm,
    .has_relative_targets = true,
};
