/* The part of libarchive that is used. Private to formats/archive/. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/library.h"

// clang-format off
#define LIBARCHIVE_FUNCTIONS(F) \
    F(archive_error_string) \
    F(archive_read_new) F(archive_read_support_format_tar) F(archive_read_open) \
    F(archive_read_next_header) F(archive_read_data) F(archive_read_free) \
    F(archive_write_new) F(archive_write_set_format_pax_restricted) F(archive_write_open) \
    F(archive_write_header) F(archive_write_data) F(archive_write_close) F(archive_write_free) \
    F(archive_entry_new) F(archive_entry_free) F(archive_entry_pathname) \
    F(archive_entry_hardlink) F(archive_entry_filetype) F(archive_entry_sparse_count) \
    F(archive_entry_copy_pathname) F(archive_entry_copy_hardlink) F(archive_entry_set_mode) \
    F(archive_entry_set_size) F(archive_entry_size) F(archive_read_set_options)
// clang-format on

struct libarchive {
    LIBARCHIVE_FUNCTIONS(LIBRARY_MEMBER)
};

MUST_USE static inline struct error *libarchive_load(struct libarchive *library)
{
    static const char *const names[] = {LIBARCHIVE_FUNCTIONS(LIBRARY_NAME) NULL};
    return error_prefix(library_load("libarchive.so.13", names, library),
                        "archives need libarchive; install it");
}
