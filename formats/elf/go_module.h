/* Finds a Go program's table of functions, and the addresses that only its moduledata tells. */
#pragma once

#include "formats/elf/gopclntab.h"
#include "formats/elf/image.h"

/* A file that Go did not build gives an empty table, and so does a failure. */
MUST_USE struct error *go_functions_open(const struct elf_image *image, struct go_functions *table);
