#include "analyzer/code/program.h"

#include "analyzer/code/thumb_mode.h"
#include "formats/elf/dynamic.h"
#include "formats/elf/plt_decode.h"

static struct range find_local_got(const struct elf_image *image)
{
    if (image->machine != EM_MIPS)
        return (struct range){0};
    if (elf_image_segment_of_type(image, PT_DYNAMIC)) {
        /* The first two entries are the loader's. */
        uint64_t start = elf_dynamic_value(image, DT_PLTGOT);
        uint64_t count = elf_dynamic_value(image, DT_MIPS_LOCAL_GOTNO);
        return (struct range){start + 2 * image->word_size, start + count * image->word_size};
    }
    const struct elf_section *got = elf_image_section(image, ".got");
    return got ? (struct range){got->address, got->address + got->size} : (struct range){0};
}

static uint64_t find_entry(const struct arch *arch, const struct elf_image *image)
{
    bool is_library =
        image->type == ET_DYN && !image->has_interpreter && elf_dynamic_value(image, DT_NEEDED);
    return is_library ? 0 : image->entry & arch->code_mask;
}

struct program program_of(const struct arch *arch, const struct elf_image *image,
                          struct known_functions functions)
{
    struct program program = {arch,      instruction_set_of(arch), image,
                              functions, find_entry(arch, image),  find_local_got(image)};
    thumb_mode_read(image, &program.arm_symbols);
    return program;
}

void program_free(struct program *program)
{
    VECTOR_FREE(&program->arm_symbols);
}

bool program_is_thumb(const struct program *program, struct range range)
{
    return starts_as_thumb(program->image, &program->arm_symbols, range);
}

static bool is_read_only(const struct elf_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct elf_segment *segment = &image->segments[i];
        if (segment->type == PT_LOAD && address - segment->address < segment->bytes.size)
            return !(segment->flags & PF_W);
    }
    return false;
}

bool program_constant(const struct program *program, uint64_t address, int size, int64_t *number)
{
    const struct elf_image *image = program->image;
    if (!range_contains(program->local_got, address) && !is_read_only(image, address))
        return false;
    struct cursor cursor = cursor_over(elf_image_bytes_at(image, address), image->big_endian);
    uint64_t found = cursor_uint(&cursor, size < 0 ? -size : size);
    *number = size < 0 && !cursor.failed ? sign_extend(found, -size * 8) : (int64_t)found;
    return !cursor.failed;
}

unsigned program_stub_size(const struct program *program, uint64_t address)
{
    const struct elf_image *image = program->image;
    const struct stub_decoder *decoder = stub_decoder_for(image->machine);
    struct bytes code = elf_image_code_at(image, address);
    if (!decoder || !code.size || address % decoder->alignment)
        return 0;
    struct decoded_stub stub = decoder->decode(code, address, image->big_endian);
    return stub.reference == STUB_NONE ? 0 : stub.size;
}
