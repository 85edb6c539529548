#include "render/naming.h"

#include "base/text.h"

string_id location_object_path(const struct profile *profile, const struct location *location)
{
    bool has_object = location_is_code(location) && location->object != NO_ID;
    return has_object ? profile->objects.items[location->object].path : 0;
}

bool location_is_unnamed(const struct profile *profile, const struct location *location)
{
    struct pooled_string name = string_pool_get(&profile->strings, location->name);
    return location_is_code(location) && name.text[0] == '[' && name.text[name.length - 1] == ']';
}

uint64_t location_shown_address(const struct profile *profile, const struct location *location)
{
    uint64_t address = location->address + location_return_step(location);
    if (location->object == NO_ID || location->kind == FRAME_KERNEL)
        return address;
    return address - profile->objects.items[location->object].load_bias;
}

/* The address takes the place of the function's start. */
static void write_with_address(struct writer *writer, struct pooled_string name, uint64_t address)
{
    const char *plus = memrchr(name.text, '+', name.length);
    bool has_start = plus && text_starts_with(plus, "+0x");
    write_bytes(writer, name.text, has_start ? (size_t)(plus - name.text) : name.length - 1);
    write_text(writer, " <");
    write_hex(writer, address, 0);
    write_text(writer, ">]");
}

static const char *tag_of(const struct naming *naming, const struct location *location)
{
    if (naming->tag_inline && location->inlined)
        return "_[i]";
    if (naming->tag_kernel && location->kind == FRAME_KERNEL)
        return "_[k]";
    return naming->tag_jit && location->kind == FRAME_JIT ? "_[j]" : NULL;
}

bool naming_may_change(const struct naming *naming, const struct location *location)
{
    return naming->addresses || (naming->lines && location->file) || tag_of(naming, location);
}

void write_frame_name(struct writer *writer, const struct naming *naming,
                      const struct profile *profile, const struct location *location)
{
    struct pooled_string name = string_pool_get(&profile->strings, location->name);
    if (naming->addresses && location->address && location_is_unnamed(profile, location))
        write_with_address(writer, name, location_shown_address(profile, location));
    else
        write_bytes(writer, name.text, name.length);
    if (naming->lines && location->file) {
        write_char(writer, ':');
        write_text(writer, path_base_name(profile_text(profile, location->file)));
        write_char(writer, ':');
        write_decimal(writer, location->line);
    }
    /* Folded input may be tagged already. */
    const char *tag = tag_of(naming, location);
    if (tag && !text_ends_with(name.text, tag))
        write_text(writer, tag);
}

static void write_id(struct writer *writer, char separator, int32_t id)
{
    if (id == NOT_RECORDED)
        write_format(writer, "%c?", separator);
    else
        write_format(writer, "%c%d", separator, id);
}

static void write_thread_name(struct writer *writer, const struct naming *naming,
                              const struct profile *profile, const struct profile_thread *thread)
{
    if (!thread->name)
        return;
    for (const char *at = profile_text(profile, thread->name); *at; at++)
        write_char(writer, *at == ' ' ? '_' : *at);
    if (naming->pid || naming->tid)
        write_id(writer, '-', thread->pid);
    if (naming->tid)
        write_id(writer, '/', thread->tid);
}

void write_root_name(struct writer *writer, const struct naming *naming,
                     const struct profile *profile, const struct profile_entry *entry,
                     enum root_frame root)
{
    const struct profile_thread *thread = &profile->threads.items[entry->thread];
    if (root == ROOT_THREAD) {
        write_thread_name(writer, naming, profile, thread);
    } else if (root == ROOT_EVENT && naming->label_events) {
        write_text(writer, profile_text(profile, profile->events.items[entry->event].name));
    } else if (root == ROOT_INPUT && naming->label_inputs) {
        /* No label depends on the other inputs, so that outputs made apart can be summed. */
        const struct profile_input *input = &profile->inputs.items[thread->input];
        write_text(writer, profile_text(profile, input->host ? input->host : input->name));
    }
}
