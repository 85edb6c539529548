/* One thing that code runs from: a binary, the kernel, a kernel module, or a process's generated
 * code. Each kind implements these functions through struct object_ops (object_base.h).
 *
 * Any thread may call these functions. Files are looked for once, by the first call that needs
 * them, and what is found does not depend on which thread that is.
 *
 * An "object address" identifies code within an object, whichever process runs it: the ELF virtual
 * address in a binary, the file offset if the binary is missing, and the runtime address in the
 * kernel and in generated code. */
#pragma once

#include "analyzer/objects/identity.h"
#include "analyzer/objects/naming_request.h"
#include "analyzer/objects/status.h"
#include "base/source_file.h"
#include "formats/dwarf/linked_files.h"

/* The binary with the code and .eh_frame of a file or the vDSO. NULL if it is missing or refused,
 * and for the other kinds. */
const struct elf_image *object_image(struct object *object);
/* The separate file with its DWARF or symbols. NULL if there is none, or the binary has DWARF. */
const struct elf_image *object_debug_image(struct object *object);
/* The ELF files that name an object's addresses. Unlike object_image(), this also serves the kernel
 * and its modules, if their ELF files were read. False if there are none. */
bool object_elf_view(struct object *object, struct elf_view *view);
/* Finds the files that its DWARF refers to. For one thread at a time. */
struct dwarf_file_finder object_dwarf_finder(struct object *object);

/* Object address = runtime address - bias, throughout a mapping. Give the mapping as it was
 * recorded: the bias also holds for what is left of it after others were mapped over it. */
uint64_t object_bias(struct object *object, uint64_t start, uint64_t length, uint64_t offset);
/* If needs_time is set, call this for each frame in place of subtracting a bias. It tells apart
 * code that lay at one address at different times. The result is only good for naming, so subtract
 * the one byte of a return address before the call, not after it. */
uint64_t object_address_at(struct object *object, uint64_t runtime_address, uint64_t time);

/* The functions that symbols delimit. They are read when first asked for. object_each_function()
 * reports those of a file or the vDSO, in any order. */
bool object_function_at(struct object *object, uint64_t address, struct range *function);
void object_each_function(struct object *object, void (*found)(void *sink, struct range function),
                          void *sink);

/* Does ahead of time the slow part of naming, such as reading the kernel's symbols. Call it on a
 * spare thread once a sample has hit the object. */
void object_prefetch(struct object *object);

/* Different objects may be named at the same time, one object by one thread at a time. */
void object_name_addresses(struct object *object, const struct naming_request *request);

/* The source file at a path that naming gave. Never NULL: a file that cannot be had says why. It
 * lasts as long as the object. source/find_source.h says which paths may be opened. */
const struct source_file *object_source(struct object *object, const char *path);

/* What the searches so far came to; it starts none. Call it while no other thread uses the store.
 * The result lasts until the object is next used. */
struct object_status object_status(struct object *object);
