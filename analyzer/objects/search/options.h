/* Where the user says that files are. */
#pragma once

#include "base/reporter.h"

/* NULL means none. The strings must outlive the store. */
struct object_store_options {
    const char *sysroot;
    const char *const *symbol_dirs;
    size_t symbol_dir_count;
    const char *kallsyms, *vmlinux;
    const char *const *source_dirs, *const *source_maps; /* A map is "OLD=NEW". */
    size_t source_dir_count, source_map_count;
    const char *build_id_cache; /* perf's: $PERF_BUILDID_DIR, or else $HOME/.debug. */
    /* $DEBUGINFOD_URLS. The client library reads its timeout and cache settings from the
     * environment itself. */
    const char *debuginfod_urls;
    const struct reporter *reporter;
};
