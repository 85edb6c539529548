#include "formats/dwarf/sparse_info.h"

#include <sys/mman.h>

#include "base/address_set.h"
#include "base/cursor.h"
#include "base/pages.h"
#include "base/parallel.h"
#include "base/sorted.h"
#include "base/vector.h"
#include "formats/dwarf/aranges.h"

enum {
    /* This much inflates in about 0.3 s, which is as long as a short recording takes to unwind. */
    READ_AHEAD_SIZE = 128 << 20,
    PIECE_SIZE = 256 << 10,    /* Stays in the processor's cache. */
    MAX_UNIT_HEADER_SIZE = 40, /* That of a type unit in 64-bit DWARF 5. */
    EVICTION_STEP = 2 << 20,   /* One page fault may map this much of a file. */
};

struct sparse_info {
    const struct elf_image *image;
    struct compressed_section section;
    atomic_bool is_wanted, has_failed, has_missed;

    pthread_mutex_t lock; /* For the rest, which no longer changes once the section is loaded. */
    struct section_stream *stream; /* NULL once it is loaded. */
    uint8_t *data, *scratch;
    size_t position, evicted;
    VECTOR(struct range) read_ahead; /* The units that were inflated before the load. */
    VECTOR(struct range) left_out;   /* Units, in order. */
};

struct sparse_info *sparse_info_create(const struct elf_image *image, uint64_t min_size)
{
    const struct elf_section *stored = elf_image_section(image, ".debug_info");
    struct compressed_section section;
    if (image->type == ET_REL || !stored || !elf_image_section(image, ".debug_aranges") ||
        !elf_section_compression(image, stored, &section) || section.size < min_size ||
        compressed_section_refusal(&section))
        return NULL;
    struct section_stream *stream = section_stream_open(&section);
    void *data = stream ? mmap(NULL, section.size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                        : MAP_FAILED;
    if (data == MAP_FAILED) {
        section_stream_close(stream);
        return NULL;
    }
    /* With huge pages, each header would bring in 2 MiB. */
    madvise(data, section.size, MADV_NOHUGEPAGE);
    struct sparse_info *info = NEW(struct sparse_info);
    *info =
        (struct sparse_info){.image = image, .section = section, .stream = stream, .data = data};
    pthread_mutex_init(&info->lock, NULL);
    return info;
}

void sparse_info_release(struct sparse_info *info)
{
    if (info->data)
        munmap(TAKE(info->data), info->section.size);
}

void sparse_info_destroy(struct sparse_info *info)
{
    if (!info)
        return;
    sparse_info_release(info);
    section_stream_close(info->stream);
    VECTOR_FREE(&info->read_ahead);
    VECTOR_FREE(&info->left_out);
    pthread_mutex_destroy(&info->lock);
    free(info);
}

/* Inflates up to an offset: into place, or else into the scratch space. */
static bool advance(struct sparse_info *info, uint64_t end, bool keep)
{
    while (info->position < end) {
        size_t size = min_u64(end - info->position, PIECE_SIZE);
        if (keep)
            pages_populate(info->data + info->position, size);
        if (!section_stream_read(info->stream, keep ? info->data + info->position : info->scratch,
                                 size))
            return false;
        info->position += size;
        struct bytes consumed = section_stream_consumed(info->stream);
        if (consumed.size - info->evicted >= EVICTION_STEP) {
            /* From the start, since a fault also maps the pages around it again. */
            elf_image_evict(info->image, consumed);
            info->evicted = consumed.size;
        }
    }
    return true;
}

/* Inflates the next unit's header, and gives the unit's extent. */
static bool begin_unit(struct sparse_info *info, struct range *unit)
{
    uint64_t size = info->section.size;
    unit->start = info->position;
    struct cursor header = cursor_over((struct bytes){info->data, size}, info->image->big_endian);
    cursor_seek(&header, unit->start);
    if (!advance(info, min_u64(unit->start + sizeof(uint32_t), size), true))
        return false;
    uint64_t length = cursor_u32(&header);
    if (length == UINT32_MAX &&
        advance(info, min_u64(info->position + sizeof(uint64_t), size), true))
        length = cursor_u64(&header);
    unit->end = add_saturating(info->position, length);
    /* A length of 0 is padding or damage, and there could be millions. */
    return !header.failed && length && unit->end <= size &&
           advance(info, min_u64(unit->start + MAX_UNIT_HEADER_SIZE, unit->end), true);
}

void sparse_info_read_ahead(struct sparse_info *info)
{
    SCOPED_LOCK(&info->lock);
    while (!info->is_wanted && !info->has_failed &&
           info->position < min_u64(info->section.size, READ_AHEAD_SIZE)) {
        struct range unit;
        if (begin_unit(info, &unit) && advance(info, unit.end, true))
            VECTOR_PUSH(&info->read_ahead, unit);
        else
            info->has_failed = true;
    }
}

struct load {
    struct sparse_info *info;
    struct map unwanted; /* The units that are listed, and for none of the addresses. */
    address_set listed;  /* Where all the listed ones start. */
};

static void choose_units(struct load *load, const struct dwarf_targets *targets)
{
    const struct elf_image *image = load->info->image;
    AUTO_FREE uint64_t *units = NEW_ARRAY(uint64_t, targets->count);
    dwarf_read_aranges(elf_image_contents(image, ".debug_aranges"), image->big_endian, targets,
                       units, &load->unwanted);
    for (size_t i = 0; i < load->unwanted.count; i++)
        VECTOR_PUSH(&load->listed, load->unwanted.entries[i].key);
    address_set_finish(&load->listed);
    for (size_t i = 0; i < targets->count; i++)
        map_remove(&load->unwanted, units[i]);
}

/* Page faults are a quarter of the time of inflating, so another thread takes them beforehand. */
static void populate_wanted(const struct load *load)
{
    uint64_t size = load->info->section.size;
    VECTOR_EACH (start, &load->listed) {
        if (map_find(&load->unwanted, *start))
            continue;
        uint64_t end = start == &VECTOR_LAST(&load->listed) ? size : min_u64(start[1], size);
        for (uint64_t at = *start; at < end && !load->info->has_failed; at += PIECE_SIZE)
            pages_populate(load->info->data + at, min_u64(end - at, PIECE_SIZE));
    }
}

static bool read_rest(struct sparse_info *info, const struct map *unwanted)
{
    VECTOR_EACH (unit, &info->read_ahead) {
        if (!map_find(unwanted, unit->start))
            continue;
        uint64_t body = min_u64(unit->start + MAX_UNIT_HEADER_SIZE, unit->end);
        pages_drop(info->data + body, unit->end - body);
        VECTOR_PUSH(&info->left_out, *unit);
    }
    AUTO_FREE uint8_t *scratch = mem_resize(NULL, PIECE_SIZE, 1);
    info->scratch = scratch;
    for (struct range unit; info->position < info->section.size;) {
        bool keep = !map_find(unwanted, info->position);
        if (!begin_unit(info, &unit) || !advance(info, unit.end, keep))
            return false;
        if (!keep)
            VECTOR_PUSH(&info->left_out, unit);
    }
    return section_stream_finish(info->stream);
}

static void inflate_wanted(const struct load *load)
{
    struct sparse_info *info = load->info;
    SCOPED_LOCK(&info->lock);
    if (info->stream && !info->has_failed) {
        info->has_failed = !read_rest(info, &load->unwanted);
        section_stream_close(TAKE(info->stream));
        elf_image_evict(info->image, info->section.stream);
    }
    VECTOR_EACH (unit, &info->left_out)
        if (!map_find(&load->unwanted, unit->start))
            info->has_failed = true;
}

static void load_part(void *load, size_t part)
{
    (part ? populate_wanted : inflate_wanted)(load);
}

bool sparse_info_load(struct sparse_info *info, const struct dwarf_targets *targets,
                      unsigned threads, struct bytes *contents)
{
    bool is_first = !atomic_exchange(&info->is_wanted, true);
    if (info->has_failed)
        return false;
    struct load load = {.info = info};
    choose_units(&load, targets);
    parallel_for(threads, is_first && threads > 1 ? 2 : 1, load_part, &load);
    map_free(&load.unwanted);
    VECTOR_FREE(&load.listed);
    *contents = (struct bytes){info->data, info->section.size};
    return !info->has_failed;
}

bool sparse_info_holds(struct sparse_info *info, const void *entry)
{
    uint64_t offset = (uintptr_t)entry - (uintptr_t)info->data;
    size_t begun = COUNT_UP_TO(&info->left_out, offset);
    bool is_left_out = begun && offset < info->left_out.items[begun - 1].end;
    if (is_left_out)
        info->has_failed = info->has_missed = true;
    return !is_left_out;
}

bool sparse_info_take_miss(struct sparse_info *info)
{
    return atomic_exchange(&info->has_missed, false);
}
