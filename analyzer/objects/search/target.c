#include "analyzer/objects/search/target.h"

#include "analyzer/objects/pack/layout.h"
#include "formats/archive/contents.h"

void search_target_own(struct search_target *target, void (*release)(void *item), void *item)
{
    SCOPED_LOCK(&target->log.lock);
    VECTOR_PUSH(&target->resources, (struct owned_resource){.release = release, .item = item});
}

void search_target_free(struct search_target *target)
{
    for (size_t i = target->resources.count; i > 0; i--)
        target->resources.items[i - 1].release(target->resources.items[i - 1].item);
    VECTOR_FREE(&target->resources);
    search_log_free(&target->log);
}

void search_target_warn_of_option(struct search_target *target, const char *option)
{
    struct search_step step = search_log_last(&target->log);
    report(search_options(target)->reporter, REPORT_WARNING, "%s %s is not used: %s", option,
           step.place, step.reason);
}

bool search_target_packed(const struct search_target *target, const char *member, char **place,
                          struct bytes *bytes)
{
    const struct archive_contents *archive = target->origin->archive;
    AUTO_FREE char *folder =
        packed_folder(target->object, &target->mapping, !target->id_is_doubted);
    AUTO_FREE char *name = mem_format("%s%s", folder, member);
    const struct archive_member *found = archive_find(archive, name);
    *place = mem_format("%s(%s)", archive_name(archive), name);
    *bytes = found ? found->bytes : (struct bytes){0};
    return found;
}

bool search_target_has_packed(const struct search_target *target, const char *member)
{
    AUTO_FREE char *place = NULL;
    struct bytes bytes;
    return target->origin->archive && search_target_packed(target, member, &place, &bytes);
}
