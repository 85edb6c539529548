#include "formats/elf/machine.h"

/* By e_machine. Each entry follows that machine's psABI supplement. */
static const struct elf_machine machines[] = {
    [EM_NONE] = {0},
    [EM_MIPS] = {.has_mode_bit = true, .has_split_relocation_info = true},
    [EM_PPC64] = {.has_stubs_in_text = true, .toc_bias = 0x8000},
    [EM_S390] = {.has_word_sized_hash = true},
    [EM_ARM] = {.has_mode_bit = true},
};

const struct elf_machine *elf_machine_of(const struct elf_image *image)
{
    return &machines[image->machine < COUNT_OF(machines) ? image->machine : EM_NONE];
}
