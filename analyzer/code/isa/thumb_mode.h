/* Tells Thumb code from Arm code. Addresses reach code analysis without the bit that says which. */
#pragma once

#include "base/address_set.h"
#include "formats/elf/image.h"

/* Collects the values of an Arm image's function symbols, whose lowest bit is set for Thumb. */
void thumb_mode_read_symbols(const struct elf_image *image, address_set *symbols);

/* Whether the code at the start of a range is Thumb. `code` is the bytes from there on. */
bool thumb_mode_at(const address_set *symbols, struct range range, struct bytes code);
