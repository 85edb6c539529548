#include "analyzer/objects/search/host.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/cursor.h"
#include "formats/elf/image.h"
#include "formats/file.h"

void host_describe(struct host *host)
{
    struct timespec uptime = {0};
    uname(&host->names);
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    host->booted = time(NULL) - uptime.tv_sec - 1;
}

enum host_relation host_relation_to(const struct host *host, const struct origin_facts *facts)
{
    if (!facts->host_name)
        return HOST_UNKNOWN;
    return strcmp(facts->host_name, host->names.nodename) == 0 ? HOST_SAME : HOST_OTHER;
}

static struct build_id read_kernel_id(void)
{
    uint8_t notes[4096];
    CLEANUP(file_close) int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof notes);
    struct bytes bytes = {notes, size > 0 ? size : 0};
    return build_id_from_bytes(elf_notes_build_id(bytes, HOST_IS_BIG_ENDIAN, sizeof(uint32_t)));
}

const struct build_id *host_kernel_id(struct host *host)
{
    if (once_begin(&host->kernel_id_read)) {
        host->kernel_id = read_kernel_id();
        once_end(&host->kernel_id_read);
    }
    return &host->kernel_id;
}

bool host_is_in_recorded_boot(const struct host *host, const struct origin_facts *facts)
{
    return host_relation_to(host, facts) == HOST_SAME && facts->kernel_release &&
           strcmp(facts->kernel_release, host->names.release) == 0 &&
           (!facts->written.tv_sec || facts->written.tv_sec >= host->booted);
}

bool host_runs_recorded_kernel(struct host *host, const struct origin_facts *facts)
{
    if (facts->kernel_build_id.size && host_kernel_id(host)->size)
        return build_id_equal(&facts->kernel_build_id, host_kernel_id(host));
    return host_is_in_recorded_boot(host, facts);
}

struct bytes host_vdso(void)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(*-int-to-ptr)
    if (!header)
        return (struct bytes){0};
    /* The whole file is mapped, and the section headers end it. */
    return (struct bytes){(const uint8_t *)header,
                          header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
}
