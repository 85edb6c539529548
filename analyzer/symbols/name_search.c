#include "analyzer/symbols/name_search.h"

#include <fnmatch.h>

#include "formats/elf/symbols.h"
#include "formats/names/demangle.h"

struct name_search {
    const char *name;
    const char *version; /* NULL if the query has none. */
    bool default_only, as_glob;
    struct writer text;
    function_list *found;
};

static bool text_matches(const struct name_search *search, const char *pattern, const char *text)
{
    return (search->as_glob ? fnmatch(pattern, text, 0) : strcmp(pattern, text)) == 0;
}

static bool version_matches(const struct name_search *search, const struct function *function)
{
    bool is_stub = function->source == SOURCE_PLT;
    if (!search->version)
        return search->as_glob || !(function->alias.old_version || is_stub);
    if (search->default_only && (function->alias.old_version || !function->version))
        return false;
    const char *version = is_stub ? "plt" : function->version;
    return text_matches(search, search->version, version ? version : "");
}

static bool name_matches(struct name_search *search, const struct alias *alias)
{
    search->text.size = 0;
    write_bytes(&search->text, alias->name, alias->length);
    if (text_matches(search, search->name, writer_text(&search->text)))
        return true;
    search->text.size = 0;
    if (!write_if_mangled(&search->text, alias->name, alias->length, false))
        return false;
    if (text_matches(search, search->name, writer_text(&search->text)))
        return true;
    search->text.size = 0;
    return strchr(search->name, '(') &&
           write_if_mangled(&search->text, alias->name, alias->length, true) &&
           text_matches(search, search->name, writer_text(&search->text));
}

/* .symtab repeats what .dynsym has, but may leave out the default version. */
static bool is_duplicate(const struct function *earlier, const struct function *later)
{
    return earlier->alias.length == later->alias.length &&
           memcmp(earlier->alias.name, later->alias.name, later->alias.length) == 0 &&
           (!later->version || (earlier->version && strcmp(earlier->version, later->version) == 0));
}

static bool visit(void *context, const struct function *function)
{
    struct name_search *search = context;
    if (!version_matches(search, function) || !name_matches(search, &function->alias))
        return true;
    function_list *found = search->found;
    for (size_t i = found->count; i-- && found->items[i].range.start == function->range.start;)
        if (is_duplicate(&found->items[i], function))
            return true;
    VECTOR_PUSH(found, *function);
    return true;
}

void find_functions_named(const struct function_table *table, const char *query,
                          function_list *found)
{
    AUTO_FREE char *name = mem_strdup(query);
    struct name_search search = {.name = name, .found = found};
    char *suffix = (char *)elf_version_suffix(name);
    if (suffix) {
        search.default_only = suffix[1] == '@';
        search.version = suffix + 1 + search.default_only;
        *suffix = '\0';
    }
    size_t count = found->count;
    function_table_each_alias(table, visit, &search);
    if (found->count == count && strpbrk(query, "*?[\\")) {
        search.as_glob = true;
        function_table_each_alias(table, visit, &search);
    }
    writer_free(&search.text);
}
