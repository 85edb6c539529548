#include "analyzer/objects/search/sameness.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "analyzer/objects/mapping_kind.h"

static bool runs_on(const struct elf_image *image, const struct arch *kernel)
{
    const struct arch *compat = arch_compat(kernel);
    return image->machine == kernel->elf_machine ||
           (compat && image->machine == compat->elf_machine);
}

/* Whether a loader, with pages of this size, could have mapped a segment so. The first mapping of a
 * file may be longer than its segment, since it reserves the room for all segments. */
static bool loads_segment(const struct recorded_mapping *mapping, const struct elf_segment *segment,
                          uint64_t page)
{
    uint64_t start = segment->offset & -page;
    uint64_t length = ((segment->offset + segment->bytes.size + page - 1) & -page) - start;
    return segment->type == PT_LOAD && mapping->offset == start &&
           (start ? mapping->length == length : mapping->length >= length);
}

static bool loads_any_segment(const struct recorded_mapping *mapping, const struct elf_image *image)
{
    uint64_t unaligned = mapping->start | mapping->length | mapping->offset;
    for (uint64_t page = MIN_PAGE_SIZE; page <= MAX_PAGE_SIZE && unaligned % page == 0; page *= 2)
        for (size_t i = 0; i < image->segment_count; i++)
            if (loads_segment(mapping, &image->segments[i], page))
                return true;
    return false;
}

const char *layout_contradiction(const struct search_target *target, const struct elf_image *image)
{
    const struct recorded_mapping *mapping = &target->mapping;
    const struct arch *arch = target->origin->facts.arch;
    if (arch && !runs_on(image, arch))
        return "it is for another architecture";
    if (target->object->kind != OBJECT_FILE)
        return NULL;
    if (mapping->offset >= image->file.size)
        return "it is shorter than the file that was mapped";
    /* A mapping that perf read from /proc/PID/maps has no time, and may be any piece of a
     * segment. */
    bool is_from_loader =
        mapping->time && (mapping->start | mapping->length | mapping->offset) % MIN_PAGE_SIZE == 0;
    if (is_from_loader && !loads_any_segment(mapping, image))
        return "none of its segments has the place and size that were mapped";
    return NULL;
}

static bool is_on_mapped_device(const struct recorded_mapping *mapping, const struct stat *status)
{
    return major(status->st_dev) == mapping->device_major &&
           minor(status->st_dev) == mapping->device_minor;
}

/* Devices are not compared: overlayfs and btrfs show stat() others than they show perf, and a
 * reboot may renumber them. overlayfs may also use an inode number's upper bits. */
bool is_mapped_inode(const struct recorded_mapping *mapping, int fd, const struct stat *status)
{
    if (!mapping->inode || (uint32_t)status->st_ino != (uint32_t)mapping->inode)
        return false;
    /* A new file often gets the number of the one it replaces, but never its generation. The
     * kernel stores an int here, whatever the request's name says. `perf inject` makes up
     * the generation of its files. */
    unsigned generation[2] = {0};
    return !mapping->inode_generation || is_injected_path(mapping->path) ||
           ioctl(fd, FS_IOC_GETVERSION, generation) != 0 ||
           generation[0] == (uint32_t)mapping->inode_generation;
}

/* The file's birth time. Without one it is ctime, which may be too late: perf's cache changes ctime
 * when it makes a hard link to the file. */
static struct timespec birth_time(int fd, const struct stat *status)
{
    struct statx more;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &more) != 0 || !(more.stx_mask & STATX_BTIME))
        return status->st_ctim;
    return (struct timespec){more.stx_btime.tv_sec, more.stx_btime.tv_nsec};
}

/* Some file systems show stat() another number than they showed perf. overlayfs does for a file
 * that it has copied to its upper layer, as perf's cache makes it do; such a copy keeps its old
 * time of modification. FUSE may number a file anew at any time. */
static bool has_other_inode(const struct search_target *target, int fd, const struct stat *status)
{
    if (!target->mapping.inode || is_mapped_inode(&target->mapping, fd, status))
        return false;
    struct statfs system = {0};
    fstatfs(fd, &system);
    if (system.f_type != OVERLAYFS_SUPER_MAGIC)
        return system.f_type != FUSE_SUPER_MAGIC;
    struct timespec made = birth_time(fd, status), written = target->origin->facts.written;
    return !time_is_later(made, status->st_mtim) ||
           (written.tv_sec && time_is_later(made, written));
}

const char *inode_contradiction(const struct search_target *target, const struct candidate *file)
{
    const struct origin *origin = target->origin;
    const struct recorded_mapping *mapping = &target->mapping;
    bool is_same_inode = is_mapped_inode(mapping, file->fd, &file->status);
    bool is_same_disk =
        origin->relation == HOST_SAME || is_same_inode ||
        (origin->relation == HOST_UNKNOWN && is_on_mapped_device(mapping, &file->status));
    if (!is_same_disk)
        return NULL;
    if (has_other_inode(target, file->fd, &file->status))
        return "it is not the file that was mapped: its inode differs";
    struct timespec written = origin->facts.written;
    /* A time in whole seconds may have been cut short by a copy. */
    if (!written.tv_nsec)
        written.tv_nsec = 999999999;
    if (written.tv_sec && time_is_later(file->status.st_mtim, written))
        return "it was modified after the recording was written";
    return NULL;
}

/* Whether inode numbers on this machine can be compared with the recording's: a clone of the
 * machine has its name, but need not have its inodes. */
static bool has_first_mapped_file(const struct origin *origin)
{
    CLEANUP(file_close) int fd = -1;
    struct stat status;
    CLEANUP(error_destroy_cleanup)
    struct error *error = file_open_regular(origin->first_file->path, &fd, &status);
    return !error && is_mapped_inode(origin->first_file, fd, &status);
}

bool build_id_is_of_another_file(const struct search_target *target)
{
    const struct origin *origin = target->origin;
    if (!target->object->build_id.size || !target->mapping.inode || origin->relation != HOST_SAME)
        return false;
    CLEANUP(file_close) int fd = -1;
    struct stat status;
    CLEANUP(error_destroy_cleanup)
    struct error *error = file_open_regular(target->file_path, &fd, &status);
    /* A file that came later may be the same build, installed again. */
    if (error || !has_other_inode(target, fd, &status) ||
        !time_is_later(origin->facts.written, birth_time(fd, &status)) ||
        !has_first_mapped_file(origin))
        return false;
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    error = elf_image_open(fd, &image);
    return !error && build_id_equal(&image->build_id, &target->object->build_id);
}
