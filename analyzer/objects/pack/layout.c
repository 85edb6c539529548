#include "analyzer/objects/pack/layout.h"

#include <ctype.h>
#include <zlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/archive/contents.h"

enum {
    MAX_NAME_LENGTH = 40
};

/* A name that is safe to unpack with tar, to tell people what a folder holds. */
static void write_plain_name(struct writer *out, const char *name)
{
    for (size_t i = 0; name[i] && i < MAX_NAME_LENGTH; i++) {
        bool is_plain = isascii(name[i]) && (isalnum(name[i]) || (i && strchr("+-.", name[i])));
        write_bytes(out, is_plain ? &name[i] : "_", 1);
    }
}

char *packed_folder(const struct object *object, const struct recorded_mapping *mapping,
                    bool by_build_id)
{
    if (object->kind == OBJECT_KERNEL)
        return mem_strdup("kernel/");
    if (object->kind == OBJECT_JIT)
        return mem_format("jit/%u/", mapping->pid);
    CLEANUP(writer_free) struct writer folder = {0};
    write_text(&folder, "objects/");
    write_plain_name(&folder, object->name);
    write_format(&folder, "-%08lx-",
                 crc32_z(0, (const uint8_t *)object->path, strlen(object->path)));
    char id[BUILD_ID_TEXT];
    if (by_build_id && object->build_id.size)
        write_text(&folder, build_id_format(&object->build_id, id));
    else
        write_format(&folder, "%u.%u.%" PRIu64 ".%" PRIu64, mapping->device_major,
                     mapping->device_minor, mapping->inode, mapping->inode_generation);
    if (object->kind == OBJECT_VDSO && mapping->start <= UINT32_MAX)
        write_text(&folder, "-32");
    return mem_format("%s/", writer_text(&folder));
}

char *packed_source_member(const char *path)
{
    CLEANUP(writer_free) struct writer member = {0};
    write_format(&member, "source/%08lx-", crc32_z(0, (const uint8_t *)path, strlen(path)));
    write_plain_name(&member, path_base_name(path));
    return mem_strdup(writer_text(&member));
}

bool packed_doubts_id(const struct archive_contents *archive, const struct object *object,
                      const struct recorded_mapping *mapping)
{
    AUTO_FREE char *folder = packed_folder(object, mapping, false);
    AUTO_FREE char *name = mem_format("%s" MEMBER_DOUBTED, folder);
    return archive_find(archive, name);
}

uint64_t packed_fingerprint(const struct archive_contents *archive, const struct object *object,
                            const struct recorded_mapping *mapping)
{
    AUTO_FREE char *folder = packed_folder(object, mapping, true);
    struct archive_members members = archive_with_prefix(archive, folder);
    uint64_t hash = 1;
    for (size_t i = 0; i < members.count; i++) {
        const struct archive_member *member = &members.items[i];
        const char *name = member->name + strlen(folder);
        hash = hash_combine(hash, hash_bytes(name, strlen(name)));
        hash = hash_combine(hash_combine(hash, member->bytes.size), member->checksum);
    }
    return hash ?: 1;
}
