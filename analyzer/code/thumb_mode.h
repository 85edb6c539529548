/* Tells Thumb code from Arm code. Addresses reach code analysis without the bit that says which. */
#pragma once

#include "base/address_set.h"
#include "formats/elf/image.h"

/* The values of an Arm binary's function symbols, which have that bit. None on other machines. */
void thumb_mode_read(const struct elf_image *image, address_set *symbols);

/* Whether the code at the start of a range is Thumb; false on other machines. */
bool starts_as_thumb(const struct elf_image *image, const address_set *symbols, struct range range);
