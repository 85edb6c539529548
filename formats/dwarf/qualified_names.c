#include "formats/dwarf/qualified_names.h"

#include <ctype.h>

#include "base/text.h"
#include "formats/names/demangle.h"

enum {
    /* Entries read for one name. A real one needs dozens; a damaged file may hold a cycle. */
    MAX_ENTRIES = 512,
};

struct name_builder {
    const struct dwarf_handle *handle;
    struct dwarf_parents *parents;
    int entries_left;
};

/* Fortran's symbols (__module_MOD_name) are shown as they are, so its inlines must match them. */
static bool is_fortran(uint64_t language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static bool is_identifier_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* GCC and the demangler have different words for the integer types in "Table<long int>". */
static void write_respelled(struct writer *out, const char *name)
{
    static const struct {
        const char *gcc, *demangler;
    } types[] = {
        {"long long unsigned int", "unsigned long long"}, {"long long int", "long long"},
        {"long unsigned int", "unsigned long"},           {"long int", "long"},
        {"short unsigned int", "unsigned short"},         {"short int", "short"},
        {"__int128 unsigned", "unsigned __int128"},
    };
    for (const char *at = name; *at;) {
        size_t i = at > name && is_identifier_byte(at[-1]) ? COUNT_OF(types) : 0;
        while (i < COUNT_OF(types) && !(text_starts_with(at, types[i].gcc) &&
                                        !is_identifier_byte(at[strlen(types[i].gcc)])))
            i++;
        if (i < COUNT_OF(types)) {
            write_text(out, types[i].demangler);
            at += strlen(types[i].gcc);
        } else {
            write_char(out, *at++);
        }
    }
}

static void write_stand_in(struct name_builder *builder, struct writer *out, Dwarf_Die *unnamed)
{
    unsigned lambda = dwarf_lambda_number(builder->parents, builder->handle, unnamed);
    if (lambda)
        write_format(out, "{lambda#%u}", lambda);
    else if (dwarf_tag(unnamed) == DW_TAG_namespace)
        write_text(out, "(anonymous namespace)");
    else
        write_text(out, "{unnamed type}");
}

static bool write_qualified(struct name_builder *builder, struct writer *out, Dwarf_Die *die)
{
    struct dwarf_declaration declared;
    if (builder->entries_left-- <= 0 || !dwarf_declaration_of(builder->handle, die, &declared))
        return false;
    int tag = dwarf_tag(&declared.die);
    bool is_type = dwarf_tag_is_type(tag), is_function = !is_type && tag != DW_TAG_namespace;
    const char *linkage_name = declared.linkage_name;
    if (!is_type && write_if_mangled(out, linkage_name, strlen(linkage_name), false))
        return true;
    uint64_t language = dwarf_language_of(&declared.die);
    if ((is_function && !*declared.name) || (*linkage_name && is_fortran(language))) {
        write_text(out, linkage_name);
        return true;
    }
    /* Names in C have no scopes, and those in Go have theirs already. A function that is declared
     * directly inside another is not a member of it. */
    Dwarf_Die scope;
    if (!dwarf_language_is_c(language) && language != DW_LANG_Go &&
        dwarf_enclosing_scope(builder->parents, &declared.die, &scope) &&
        (is_type || dwarf_tag(&scope) != DW_TAG_subprogram)) {
        if (!write_qualified(builder, out, &scope))
            return false;
        write_text(out, "::");
    }
    if (!*declared.name)
        write_stand_in(builder, out, &declared.die);
    else if (strchr(declared.name, ' '))
        write_respelled(out, declared.name);
    else
        write_text(out, declared.name);
    return true;
}

static bool write_parameters(struct name_builder *builder, struct writer *out, Dwarf_Die *function);

/* Moves to the entry's type, past typedefs, and past qualifiers too if it is a parameter's: those
 * are no part of a signature. Returns as die_follow does, so 1 stands for void. */
static int follow_type(struct name_builder *builder, Dwarf_Die *die)
{
    bool unqualified = dwarf_tag(die) == DW_TAG_formal_parameter;
    while (builder->entries_left-- > 0) {
        int status = die_follow(builder->handle, die, DW_AT_type), tag = dwarf_tag(die);
        bool is_qualifier = tag == DW_TAG_const_type || tag == DW_TAG_volatile_type;
        if (status || !(tag == DW_TAG_typedef || tag == DW_TAG_restrict_type ||
                        (unqualified && is_qualifier)))
            return status;
    }
    return -1;
}

/* Writes the type that an entry refers to, with qualifiers after what they qualify, as the
 * demangler does. */
static bool write_type_of(struct name_builder *builder, struct writer *out, Dwarf_Die type)
{
    static const char *const suffixes[] = {
        [DW_TAG_const_type] = " const",        [DW_TAG_volatile_type] = " volatile",
        [DW_TAG_pointer_type] = "*",           [DW_TAG_reference_type] = "&",
        [DW_TAG_rvalue_reference_type] = "&&", [DW_TAG_array_type] = " []",
        [DW_TAG_ptr_to_member_type] = "::*",   [DW_TAG_subroutine_type] = " ",
    };
    int status = follow_type(builder, &type);
    if (status) {
        write_text(out, "void");
        return status > 0;
    }
    size_t tag = dwarf_tag(&type);
    if (tag >= COUNT_OF(suffixes) || !suffixes[tag])
        return write_qualified(builder, out, &type);
    if (!write_type_of(builder, out, type))
        return false;
    write_text(out, suffixes[tag]);
    return tag != DW_TAG_subroutine_type || write_parameters(builder, out, &type);
}

/* `this` points to a const type in a const member function. */
static bool points_to_const(struct name_builder *builder, Dwarf_Die parameter)
{
    if (follow_type(builder, &parameter))
        return false;
    return !follow_type(builder, &parameter) && dwarf_tag(&parameter) == DW_TAG_const_type;
}

/* `list` is a function or a parameter pack. `start` is the size of `out` before any parameter. */
static bool write_each_parameter(struct name_builder *builder, struct writer *out, Dwarf_Die *list,
                                 size_t start, bool *is_const)
{
    Dwarf_Die child;
    for (int status = dwarf_child(list, &child); !status;
         status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_formal_parameter_pack) {
            if (builder->entries_left-- <= 0 ||
                !write_each_parameter(builder, out, &child, start, is_const))
                return false;
        } else if (tag == DW_TAG_formal_parameter && dwarf_hasattr(&child, DW_AT_artificial)) {
            *is_const |= points_to_const(builder, child);
        } else if (tag == DW_TAG_formal_parameter || tag == DW_TAG_unspecified_parameters) {
            write_text(out, out->size > start ? ", " : "");
            if (tag == DW_TAG_unspecified_parameters)
                write_text(out, "...");
            else if (!write_type_of(builder, out, child))
                return false;
        }
    }
    return true;
}

static bool write_parameters(struct name_builder *builder, struct writer *out, Dwarf_Die *function)
{
    bool is_const = false;
    write_char(out, '(');
    bool sound = write_each_parameter(builder, out, function, out->size, &is_const);
    write_text(out, is_const ? ") const" : ")");
    return sound;
}

bool dwarf_write_function_name(struct writer *out, const struct dwarf_handle *handle,
                               struct dwarf_parents *parents, Dwarf_Die *function, bool signature)
{
    struct name_builder builder = {
        .handle = handle, .parents = parents, .entries_left = MAX_ENTRIES};
    struct dwarf_declaration declared;
    if (!signature)
        return write_qualified(&builder, out, function);
    if (!dwarf_declaration_of(handle, function, &declared))
        return false;
    if (write_if_mangled(out, declared.linkage_name, strlen(declared.linkage_name), true))
        return true;
    if (!write_qualified(&builder, out, function))
        return false;
    /* An external function of C++ that has no mangled name has C linkage, or is main(). */
    bool is_c = dwarf_hasattr(&declared.die, DW_AT_external) && !strchr(writer_text(out), ':');
    if (is_c || !*declared.name || !dwarf_language_is_cpp(dwarf_language_of(&declared.die)))
        return true;
    return write_parameters(&builder, out, &declared.die);
}
