/* Where an object's files lie in an archive that `reflame pack` wrote. docs/pack.md has the layout.
 * Released archives depend on every name here. */
#pragma once

#include <inttypes.h>

#include "analyzer/objects/identity.h"

struct archive_contents;
enum {
    PACK_VERSION = 1
};

#define PACK_LABEL "reflame-pack" /* The first member. */
#define PACK_LABEL_START "reflame pack "
#define PACK_RECORDING "perf.data"
#define PACK_DIRECTORY_HEAD "perf.data/data"
#define PACK_PART_START "perf.data/data."
#define PACK_PART_FORMAT PACK_PART_START "%u"
/* Before the name of the recording or a part: why its compressed original ended early. */
#define PACK_DAMAGE_START "damage/"

#define MEMBER_BINARY "binary"
#define MEMBER_DEBUG "debug"
#define MEMBER_SHARED "dwz"
#define MEMBER_PACKAGE "dwp"
#define MEMBER_SPLIT_FORMAT "%016" PRIx64 ".dwo"
#define MEMBER_KALLSYMS "kallsyms"
#define MEMBER_OLD_KALLSYMS "kallsyms-of-any-boot"
#define MEMBER_JIT_MAP "perf.map"
#define MEMBER_JIT_DUMP "jit.dump"
#define MEMBER_JIT_DUMP_FORMAT "jit.%u.dump" /* A process's further dumps, from 2. */
#define MEMBER_REFUSED_FORMAT "refused.%u"
/* These are empty. */
#define MEMBER_DOUBTED "build-id-is-wrong"
#define MEMBER_UNVERIFIED "unverified"
#define MEMBER_FROM_SYSROOT "unverified-from-sysroot"

/* The folder for an object's files, ending in a slash, to be freed. Without `by_build_id`, the
 * object is told from others by its inode. */
char *packed_folder(const struct object *object, const struct recorded_mapping *mapping,
                    bool by_build_id);

/* The name of a source file within that folder, to be freed. */
char *packed_source_member(const char *path);

/* Whether the archive says that the mapping's build id is another file's. */
bool packed_doubts_id(const struct archive_contents *archive, const struct object *object,
                      const struct recorded_mapping *mapping);
/* A number that is equal for two archives if they hold the same files for an object. Never 0. */
uint64_t packed_fingerprint(const struct archive_contents *archive, const struct object *object,
                            const struct recorded_mapping *mapping);
