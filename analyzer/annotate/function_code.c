#include "analyzer/annotate/function_code.h"

#include "analyzer/code/signal.h"
#include "analyzer/objects/generated.h"
#include "formats/elf/layout.h"

enum {
    /* In bytes, which is a million instructions. The largest real functions have a few 100 KB. */
    MAX_FUNCTION_SIZE = 4 << 20
};

void object_code_open(struct object_code *code, struct unwind_info *info)
{
    *code = (struct object_code){.info = info};
    if (!object_elf_view(info->object, &code->view))
        code->view = (struct elf_view){0};
    const struct elf_image *files[] = {code->view.binary, code->view.debug};
    for (size_t i = 0; i < COUNT_OF(files) && !code->image; i++) {
        const struct elf_image *image = files[i];
        const struct arch *arch = image ? arch_of_elf(image->machine, image->word_size) : NULL;
        if (!arch || !elf_image_has_code(image))
            continue;
        code->image = image;
        code->text = machine_code_of_image(arch, image, (struct known_functions){0});
        if (image->type == ET_REL)
            code->section_addresses = elf_section_addresses(image);
    }
}

void object_code_free(struct object_code *code)
{
    machine_code_free(&code->text);
    free(code->section_addresses);
}

static const char *find_generated(struct object *object, uint64_t address,
                                  struct function_code *function)
{
    struct generated_function found;
    if (!generated_function_of_location(object, address, &found) || !found.instructions.size)
        return "only a jitdump file holds generated code; record with `perf record -k mono` and "
               "have the runtime write one, as `node --perf-prof` does";
    const struct arch *arch =
        arch_of_elf(found.elf_machine, 8) ?: arch_of_elf(found.elf_machine, 4);
    if (!arch)
        return "the jitdump file is for a machine that is not supported";
    function->range = found.range;
    function->slide = found.range.start - found.runtime_start;
    function->text =
        machine_code_of_bytes(arch, found.big_endian, found.runtime_start, found.instructions);
    return NULL;
}

/* A relocatable file has no segments, so its code is found by section. */
static struct machine_code section_around(const struct object_code *code, uint64_t address)
{
    const struct elf_image *image = code->image;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct elf_section *section = &image->sections[i];
        if (elf_section_is_code(section) &&
            address - code->section_addresses[i] < section->bytes.size)
            return machine_code_of_bytes(code->text.arch, image->big_endian,
                                         code->section_addresses[i], section->bytes);
    }
    return code->text;
}

static const char *why_no_file(const struct object_code *code)
{
    if (code->view.binary && !arch_of_elf(code->view.binary->machine, code->view.binary->word_size))
        return "its machine is not supported";
    switch (code->info->object->kind) {
    case OBJECT_KERNEL:
        return "the kernel's code is in its vmlinux file; name that with --vmlinux";
    case OBJECT_MODULE:
        return "the module's file was not found; name its folder with --symbol-dir";
    case OBJECT_KERNEL_SYMBOL:
    case OBJECT_SPECIAL:
        return "the kernel made this code, and no file holds it";
    default:
        return "the binary was not found; `reflame doctor` says where it was looked for";
    }
}

/* glibc starts the unwind entry of a signal trampoline one byte early, for unwinders that subtract
 * one from every return address. That byte is the end of some padding. */
static bool starts_before_trampoline(const struct machine_code *text, uint64_t start)
{
    struct unwind_rule rule;
    return signal_trampoline_at(text, start + 1, &rule) == TRAMPOLINE_INSIDE &&
           signal_trampoline_at(text, start, &rule) != TRAMPOLINE_INSIDE;
}

static const char *find_in_file(const struct object_code *code, uint64_t address,
                                struct function_code *function)
{
    if (!code->image)
        return why_no_file(code);
    if (!object_function_at(code->info->object, address, &function->range) &&
        !unwind_info_function_at(code->info, address, &function->range))
        return "no symbol, unwind table or analysis shows where the function starts";
    function->range.start +=
        starts_before_trampoline(&code->text, function->range.start - function->slide);
    function->is_unrelocated = code->section_addresses;
    function->text =
        code->section_addresses ? section_around(code, address - function->slide) : code->text;
    return NULL;
}

const char *function_code_at(const struct object_code *code, uint64_t address,
                             struct function_code *function)
{
    struct object *object = code->info->object;
    *function = (struct function_code){.slide = code->view.slide};
    const char *problem = object->kind == OBJECT_JIT ? find_generated(object, address, function)
                                                     : find_in_file(code, address, function);
    if (problem)
        return problem;
    struct range *range = &function->range;
    uint64_t size = machine_code_at(&function->text, range->start - function->slide).size;
    range->end = min_u64(range->end, add_saturating(range->start, size));
    if (!range_contains(*range, address))
        return "the file holds no code at this address";
    return range->end - range->start > MAX_FUNCTION_SIZE ? "the function has over 4 MB of code"
                                                         : NULL;
}
