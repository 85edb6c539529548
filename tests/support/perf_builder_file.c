/* The container: header, attributes, compression and features. */
#include <zstd.h>

#include "base/cursor.h"
#include "tests/support/perf_builder.h"

enum {
    DEFAULT_ATTR_SIZE = 128,
    DEFAULT_SLICE_SIZE = 4096,
    SECTION_SIZE = 16,
    FEATURE_COUNT = 32,
};

static size_t attr_size(const struct perf_builder *perf)
{
    return perf->attr_size ? perf->attr_size : DEFAULT_ATTR_SIZE;
}

static void put_flags(const struct perf_builder *perf, struct writer *out,
                      const struct perf_attr *attr)
{
    bool bits[64] = {
        [PERF_ATTR_INHERIT] = attr->inherit,
        [PERF_ATTR_EXCLUDE_USER] = attr->exclude_user,
        [PERF_ATTR_EXCLUDE_KERNEL] = attr->exclude_kernel,
        [PERF_ATTR_FREQ] = attr->freq,
        [PERF_ATTR_PRECISE_IP] = attr->precise_ip & (perf->big_endian ? 2 : 1),
        [PERF_ATTR_PRECISE_IP + 1] = attr->precise_ip & (perf->big_endian ? 1 : 2),
        [PERF_ATTR_SAMPLE_ID_ALL] = attr->sample_id_all,
        [PERF_ATTR_EXCLUDE_CALLCHAIN_USER] = attr->exclude_callchain_user,
        [PERF_ATTR_USE_CLOCKID] = attr->use_clockid,
        [PERF_ATTR_CONTEXT_SWITCH] = attr->context_switch,
        [PERF_ATTR_DEFER_CALLCHAIN] = attr->defer_callchain,
    };
    uint8_t bytes[8] = {0};
    for (size_t i = 0; i < COUNT_OF(bits); i++)
        bytes[i / 8] |= bits[i] << (perf->big_endian ? 7 - i % 8 : i % 8);
    write_bytes(out, bytes, sizeof bytes);
}

static void put_attr(const struct perf_builder *perf, struct writer *out,
                     const struct perf_attr *attr)
{
    size_t end = out->size + attr_size(perf);
    put_number(perf, out, attr->type, 4);
    put_number(perf, out, attr_size(perf), 4);
    put_number(perf, out, attr->config, 8);
    put_number(perf, out, attr->sample_period, 8);
    put_number(perf, out, attr->sample_type, 8);
    put_number(perf, out, attr->read_format, 8);
    put_flags(perf, out, attr);
    put_zeros(out, 24);
    put_number(perf, out, attr->branch_sample_type, 8);
    put_number(perf, out, attr->sample_regs_user, 8);
    put_number(perf, out, attr->sample_stack_user, 4);
    put_number(perf, out, attr->clockid, 4);
    put_number(perf, out, attr->sample_regs_intr, 8);
    put_zeros(out, 4);
    put_number(perf, out, attr->sample_max_stack, 2);
    put_zeros(out, attr_size(perf));
    out->size = end;
}

static void put_sized_string(const struct perf_builder *perf, struct writer *out, const char *text)
{
    if (!text)
        return;
    size_t padding = 8 - strlen(text) % 8;
    put_number(perf, out, strlen(text) + padding, 4);
    write_text(out, text);
    put_zeros(out, padding);
}

static void put_build_ids(const struct perf_builder *perf, struct writer *out, uint32_t type)
{
    VECTOR_EACH (entry, &perf->build_ids) {
        struct writer body = {0};
        put_number(perf, &body, UINT32_MAX, 4);
        write_bytes(&body, entry->id.bytes, BUILD_ID_MAX);
        write_char(&body, (char)entry->id.size);
        put_zeros(&body, 3);
        write_text(&body, entry->path);
        put_zeros(&body, 8 - body.size % 8);
        put_record(perf, out, type, entry->cpumode | PERF_RECORD_MISC_BUILD_ID_SIZE, &body);
    }
}

static void put_event_names(const struct perf_builder *perf, struct writer *out)
{
    if (!perf->events.count || !perf->events.items[0].name)
        return;
    put_number(perf, out, perf->events.count, 4);
    put_number(perf, out, attr_size(perf), 4);
    VECTOR_EACH (event, &perf->events) {
        put_attr(perf, out, &event->attr);
        put_number(perf, out, 1, 4);
        put_sized_string(perf, out, event->name);
        put_number(perf, out, BUILT_FIRST_ID + (event - perf->events.items), 8);
    }
}

static void put_command(const struct perf_builder *perf, struct writer *out)
{
    size_t count = 0;
    while (perf->command[count])
        count++;
    put_number(perf, out, count, 4);
    for (size_t i = 0; i < count; i++)
        put_sized_string(perf, out, perf->command[i]);
}

/* A feature that stays empty is left out. */
static void make_features(const struct perf_builder *perf, struct writer *features)
{
    if (!perf->pipe)
        put_build_ids(perf, &features[PERF_FEATURE_BUILD_ID], 0);
    put_sized_string(perf, &features[PERF_FEATURE_HOSTNAME], perf->host);
    put_sized_string(perf, &features[PERF_FEATURE_OSRELEASE], perf->kernel_release);
    put_sized_string(perf, &features[PERF_FEATURE_ARCH], perf->arch);
    for (int i = 0; i < 2 && perf->cpus; i++)
        put_number(perf, &features[PERF_FEATURE_NRCPUS], perf->cpus, 4);
    if (perf->command)
        put_command(perf, &features[PERF_FEATURE_CMDLINE]);
    put_event_names(perf, &features[PERF_FEATURE_EVENT_DESC]);
    if (perf->grouped) {
        struct writer *groups = &features[PERF_FEATURE_GROUP_DESC];
        put_number(perf, groups, 1, 4);
        put_sized_string(perf, groups, "{anon_group}");
        put_number(perf, groups, 0, 4);
        put_number(perf, groups, perf->events.count, 4);
    }
    if (perf->has_data_files)
        put_number(perf, &features[PERF_FEATURE_DIR_FORMAT], 1, 8);
}

/* As perf does: one stream that is flushed and never ended, cut into slices anywhere. */
static void put_compressed(const struct perf_builder *perf, struct writer *out, ZSTD_CCtx *zstd,
                           struct bytes plain)
{
    size_t room = perf->slice_size ? perf->slice_size : DEFAULT_SLICE_SIZE;
    AUTO_FREE char *slice = mem_alloc(room, 1);
    ZSTD_inBuffer in = {plain.data, plain.size, 0};
    for (size_t left = plain.size; left;) {
        ZSTD_outBuffer packed = {slice, room, 0};
        left = ZSTD_compressStream2(zstd, &packed, &in, ZSTD_e_flush) || in.pos < in.size;
        bool padded = perf->compressed == PERF_RECORD_COMPRESSED2;
        struct writer body = {0};
        put_number(perf, &body, packed.pos, padded ? 8 : 0);
        write_bytes(&body, slice, packed.pos);
        put_zeros(&body, padded ? -packed.pos % 8 : 0);
        put_record(perf, out, perf->compressed, 0, &body);
    }
}

static void put_records(const struct perf_builder *perf, struct writer *out)
{
    struct bytes all = written_bytes(&perf->records);
    if (!perf->compressed) {
        write_bytes(out, all.data, all.size);
        return;
    }
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
    size_t start = 0;
    for (size_t at = 0, size; at < all.size; at += size) {
        size = load_u16(all.data + at + 6, perf->big_endian);
        if (load_u32(all.data + at, perf->big_endian) < PERF_RECORD_HEADER_ATTR)
            continue;
        put_compressed(perf, out, zstd, bytes_slice(all, start, at - start));
        write_bytes(out, all.data + at, size);
        start = at + size;
    }
    put_compressed(perf, out, zstd, bytes_slice(all, start, all.size - start));
    ZSTD_freeCCtx(zstd);
}

static void put_magic(const struct perf_builder *perf, struct writer *out, size_t header_size)
{
    if (perf->old_magic)
        write_text(out, PERF_MAGIC_OLD);
    else
        put_number(perf, out, PERF_MAGIC, 8);
    put_number(perf, out, header_size, 8);
}

static void put_pipe(struct perf_builder *perf, struct bytes records, const struct writer *features)
{
    struct writer *out = &perf->file;
    put_magic(perf, out, PERF_PIPE_HEADER_SIZE);
    for (size_t i = 0; i < perf->events.count; i++) {
        struct writer body = {0};
        put_attr(perf, &body, &perf->events.items[i].attr);
        put_number(perf, &body, BUILT_FIRST_ID + i, 8);
        put_record(perf, out, PERF_RECORD_HEADER_ATTR, 0, &body);
    }
    for (size_t i = 0; i <= FEATURE_COUNT; i++) {
        if (!features[i].size && i < FEATURE_COUNT)
            continue;
        struct writer body = {0};
        put_number(perf, &body, i, 8);
        write_bytes(&body, features[i].data, features[i].size);
        put_record(perf, out, PERF_RECORD_HEADER_FEATURE, 0, &body);
    }
    put_build_ids(perf, out, PERF_RECORD_HEADER_BUILD_ID);
    perf->records_at = out->size;
    write_bytes(out, records.data, records.size);
}

static void put_section(struct perf_builder *perf, uint64_t offset, uint64_t size)
{
    put_number(perf, &perf->file, offset, 8);
    put_number(perf, &perf->file, size, 8);
}

static void put_features(struct perf_builder *perf, const struct writer *features, uint32_t bits)
{
    size_t offset = perf->file.size + SECTION_SIZE * __builtin_popcount(bits);
    for (size_t i = 0; i < FEATURE_COUNT; offset += features[i++].size) {
        if (features[i].size)
            put_section(perf, offset, features[i].size);
    }
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        write_bytes(&perf->file, features[i].data, features[i].size);
}

static void put_file(struct perf_builder *perf, struct bytes records, const struct writer *features)
{
    struct writer *out = &perf->file;
    size_t count = perf->events.count, stride = attr_size(perf) + SECTION_SIZE;
    size_t attrs_at = PERF_FILE_HEADER_SIZE + 8 * count;
    perf->records_at = attrs_at + count * stride;
    uint32_t bits = 0;
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        bits |= (uint32_t)(features[i].size > 0) << i;

    put_magic(perf, out, PERF_FILE_HEADER_SIZE);
    put_number(perf, out, stride, 8);
    put_section(perf, attrs_at, count * stride);
    put_section(perf, perf->records_at, perf->killed ? 0 : records.size);
    put_section(perf, 0, 0);
    put_number(perf, out, bits, perf->word_32 ? 4 : 8);
    put_zeros(out, PERF_FILE_HEADER_SIZE - out->size);
    for (size_t i = 0; i < count; i++)
        put_number(perf, out, BUILT_FIRST_ID + i, 8);
    for (size_t i = 0; i < count; i++) {
        put_attr(perf, out, &perf->events.items[i].attr);
        put_section(perf, PERF_FILE_HEADER_SIZE + 8 * i, 8);
    }
    write_bytes(out, records.data, records.size);
    if (!perf->killed)
        put_features(perf, features, bits);
}

struct bytes perf_builder_finish(struct perf_builder *perf)
{
    CLEANUP(writer_free) struct writer records = {0};
    struct writer features[FEATURE_COUNT + 1] = {0};
    put_records(perf, &records);
    make_features(perf, features);
    perf->file.size = 0;
    (perf->pipe ? put_pipe : put_file)(perf, written_bytes(&records), features);
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        writer_free(&features[i]);
    return written_bytes(&perf->file);
}

struct bytes perf_builder_finish_records(struct perf_builder *perf)
{
    perf->file.size = 0;
    put_records(perf, &perf->file);
    return written_bytes(&perf->file);
}
