#include "tools/reflame/symbols_output.h"

#include <inttypes.h>

#include "base/text.h"

static void json_place(struct json *json, const struct object_frame *frame)
{
    json_string(json, "file", frame->file);
    if (frame->file)
        json_number(json, "line", frame->line);
    else
        json_null(json, "line");
}

static void write_address(const struct symbols_output *out, uint64_t address)
{
    write_format(out->text, "0x%0*" PRIx64, (int)out->address_digits, address);
}

static void end_with_place(struct writer *text, const struct object_frame *frame)
{
    if (frame && frame->file) {
        write_text(text, " at ");
        write_safe_text(text, frame->file);
        write_format(text, ":%" PRIu32, frame->line);
    }
    write_char(text, '\n');
}

static char *name_of(const struct symbols_output *out, const struct function *function)
{
    CLEANUP(writer_free) struct writer name = {0};
    write_function_name(&name, function, out->all_versions, out->signatures);
    return mem_strdup(writer_text(&name));
}

static const char *binding_of(const struct alias *alias)
{
    return alias->scope == ALIAS_LOCAL ? "local" : alias->weak ? "weak" : "global";
}

void print_function(const struct symbols_output *out, const struct function *function,
                    const struct object_frame *place)
{
    AUTO_FREE char *name = name_of(out, function);
    uint64_t size = function->range.end - function->range.start;
    struct json *json = out->json;
    if (!json) {
        write_address(out, function->range.start);
        write_format(out->text, " %7" PRIu64 " %-6s ", size, binding_of(&function->alias));
        write_safe_text(out->text, name);
        end_with_place(out->text, place);
        return;
    }
    json_begin_object(json, NULL);
    json_string(json, "name", name);
    json_address(json, "address", function->range.start);
    json_number(json, "size", size);
    json_string_bytes(json, "symbol", function->alias.name, function->alias.length);
    json_string(json, "version", function->version);
    json_bool(json, "default_version", !function->alias.old_version);
    json_string(json, "binding", binding_of(&function->alias));
    json_string(json, "source", function_source_name(function->source));
    if (place)
        json_place(json, place);
    json_end_object(json);
}

static void json_frames(struct json *json, uint64_t address,
                        const struct resolved_address *resolved, const char *stand_in)
{
    json_address(json, "address", address);
    if (resolved->frames->name)
        json_number(json, "offset", address - resolved->function_start);
    else
        json_null(json, "offset");
    json_begin_array(json, "frames");
    for (size_t i = resolved->frame_count; i--;) {
        const struct object_frame *frame = &resolved->frames[i];
        json_begin_object(json, NULL);
        json_string(json, "name", frame->name ? frame->name : stand_in);
        json_bool(json, "inlined", frame->inlined);
        json_place(json, frame);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_offset(struct writer *text, uint64_t address, uint64_t start)
{
    write_format(text, "%c0x%" PRIx64, address < start ? '-' : '+',
                 address < start ? start - address : address - start);
}

void print_address(const struct symbols_output *out, uint64_t address,
                   const struct resolved_address *resolved, const char *stand_in)
{
    if (out->json) {
        json_frames(out->json, address, resolved, stand_in);
        return;
    }
    for (size_t i = resolved->frame_count; i--;) {
        const struct object_frame *frame = &resolved->frames[i];
        write_address(out, address);
        write_char(out->text, ' ');
        write_safe_text(out->text, frame->name ? frame->name : stand_in);
        if (frame->inlined)
            write_text(out->text, " (inlined)");
        else if (frame->name)
            write_offset(out->text, address, resolved->function_start);
        end_with_place(out->text, frame);
    }
}

struct audit_part {
    const char *key, *title, *unchecked;
    const function_list *functions;
};

static void print_part(const struct symbols_output *out, struct audit_part part)
{
    if (out->json && part.unchecked)
        json_null(out->json, part.key);
    else if (out->json)
        json_begin_array(out->json, part.key);
    else
        write_format(out->text, "\n%s: %s", part.title,
                     part.unchecked ? "not checked: " : format_count(part.functions->count).text);
    if (!out->json) {
        write_safe_text(out->text, part.unchecked ? part.unchecked : "");
        write_char(out->text, '\n');
    }
    VECTOR_EACH (function, part.functions)
        print_function(out, function, NULL);
    if (out->json && !part.unchecked)
        json_end_array(out->json);
}

static void print_site(const struct symbols_output *out, const struct ftrace_site *site)
{
    AUTO_FREE char *name = site->function.alias.name ? name_of(out, &site->function) : NULL;
    if (!out->json) {
        write_address(out, site->address);
        write_char(out->text, ' ');
        write_safe_text(out->text, name ? name : "(in no function)");
        if (name)
            write_offset(out->text, site->address, site->function.range.start);
        write_char(out->text, '\n');
        return;
    }
    json_begin_object(out->json, NULL);
    json_address(out->json, "address", site->address);
    json_string(out->json, "table", site->table);
    json_string(out->json, "function", name);
    if (name)
        json_signed(out->json, "offset", (int64_t)(site->address - site->function.range.start));
    else
        json_null(out->json, "offset");
    json_end_object(out->json);
}

void print_audit(const struct symbols_output *out, const struct audit *audit)
{
    if (out->json) {
        json_number(out->json, "function_count", audit->function_count);
        json_string(out->json, "dwarf_unchecked", audit->dwarf_unchecked);
        json_string(out->json, "btf_unchecked", audit->btf_unchecked);
    } else {
        write_format(out->text, "Functions: %s\n", format_count(audit->function_count).text);
    }
    print_part(out, (struct audit_part){.key = "declared_only",
                                        .title = "Only declared in DWARF",
                                        .unchecked = audit->dwarf_unchecked,
                                        .functions = &audit->declared_only});
    print_part(out, (struct audit_part){.key = "missing_from_dwarf",
                                        .title = "Missing from DWARF",
                                        .unchecked = audit->dwarf_unchecked,
                                        .functions = &audit->without_dwarf});
    print_part(out, (struct audit_part){.key = "missing_from_btf",
                                        .title = "Global and missing from BTF",
                                        .unchecked = audit->btf_unchecked,
                                        .functions = &audit->without_btf});
    if (out->json)
        json_begin_array(out->json, "ftrace_sites");
    else
        write_format(out->text, "\nFtrace sites: %s\n", format_count(audit->sites.count).text);
    VECTOR_EACH (site, &audit->sites)
        print_site(out, site);
    if (out->json)
        json_end_array(out->json);
}
