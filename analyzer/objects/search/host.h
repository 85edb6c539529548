/* This machine, and whether a recording was made on it. */
#pragma once

#include <sys/stat.h>
#include <sys/utsname.h>

#include "analyzer/objects/origin_facts.h"
#include "base/parallel.h"

struct host {
    struct utsname names;
    time_t booted;
    struct once kernel_id_read;
    struct build_id kernel_id;
};

enum host_relation {
    HOST_UNKNOWN, /* The recording does not say where it was made. */
    HOST_SAME,
    HOST_OTHER,
};

/* Which file this is on this machine. Zeroed is no file. */
struct file_identity {
    uint64_t device, inode;
};

static inline struct file_identity file_identity_of(const struct stat *status)
{
    return (struct file_identity){.device = status->st_dev, .inode = status->st_ino};
}

static inline bool file_identity_equal(struct file_identity a, struct file_identity b)
{
    return a.inode && a.inode == b.inode && a.device == b.device;
}

static inline bool time_is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

void host_describe(struct host *host);
enum host_relation host_relation_to(const struct host *host, const struct origin_facts *facts);
/* Not known if the kernel does not show it. Any thread may ask. */
const struct build_id *host_kernel_id(struct host *host);
/* Whether the recording was made under the build of the kernel that runs now: by its build id, or
 * without one by the machine's name, the release and a time after the boot. */
bool host_runs_recorded_kernel(struct host *host, const struct origin_facts *facts);
/* Whether the recording names this machine, and is not known to be older than its boot. */
bool host_is_in_recorded_boot(const struct host *host, const struct origin_facts *facts);
/* This process's vDSO, or no bytes. */
struct bytes host_vdso(void);
