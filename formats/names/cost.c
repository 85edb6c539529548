#include "formats/names/cost.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "base/memory.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum {
    LETTER_COUNT = 26,
    MAX_D_ESTIMATE = 1 << 26, /* The estimate is far above the truth for real names. */
    SMALL_BINDER_DIGITS = 1,
};

struct component_graph {
    const struct demangle_component *components;
    size_t count;
    uint32_t *sizes; /* Of the tree that each component stands for; 0 if not yet known. */
};

static uint32_t tree_size(const struct component_graph *graph,
                          const struct demangle_component *node)
{
    /* A later libiberty may have leaves that are not listed here. */
    size_t index = ((uintptr_t)node - (uintptr_t)graph->components) / sizeof *node;
    if (index >= graph->count)
        return 0;
    uint32_t *size = &graph->sizes[index];
    if (*size)
        return *size;
    *size = 1;
    switch (node->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
        return 1;
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return *size += tree_size(graph, node->u.s_unary_num.sub);
    case DEMANGLE_COMPONENT_CTOR:
        return *size += tree_size(graph, node->u.s_ctor.name);
    case DEMANGLE_COMPONENT_DTOR:
        return *size += tree_size(graph, node->u.s_dtor.name);
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        return *size += tree_size(graph, node->u.s_extended_operator.name);
    default:
        return *size = min_u64(MAX_DEMANGLED_LENGTH, 1 + tree_size(graph, node->u.s_binary.left) +
                                                         tree_size(graph, node->u.s_binary.right));
    }
}

/* Before it prints the expansion of a parameter pack, libiberty searches its whole tree. */
bool cpp_name_is_costly(const char *name, int options)
{
    if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ"))
        return false;
    void *memory = NULL;
    const struct demangle_component *root = cplus_demangle_v3_components(name, options, &memory);
    if (!root)
        return false;
    size_t count = 2 * strlen(name); /* What libiberty makes room for. */
    AUTO_FREE uint32_t *sizes = NEW_ARRAY(uint32_t, count);
    uint32_t size = tree_size(&(struct component_graph){memory, count, sizes}, root);
    free(memory);
    return size >= MAX_DEMANGLED_LENGTH;
}

/* The number after "Q": in base 26, with the last digit in lower case. 0 if there is none. */
static size_t back_reference_distance(const char *text)
{
    size_t distance = 0;
    for (; *text >= 'A' && *text <= 'Z' && distance < MAX_MANGLED_LENGTH; text++)
        distance = distance * LETTER_COUNT + (*text - 'A');
    return *text >= 'a' && *text <= 'z' ? distance * LETTER_COUNT + (*text - 'a') : 0;
}

/* A reference to a type stands for at most all that lies between its target and itself. */
bool d_name_is_costly(const char *name)
{
    size_t length = strlen(name);
    AUTO_FREE uint32_t *size_before = NEW_ARRAY(uint32_t, length + 1);
    for (size_t at = 0; at < length; at++) {
        size_t distance = name[at] == 'Q' ? back_reference_distance(name + at + 1) : 0;
        uint32_t size = 1;
        if (distance && distance <= at)
            size += strchr(DIGITS, name[at - distance])
                        ? distance
                        : size_before[at] - size_before[at - distance];
        size_before[at + 1] = size_before[at] + size;
        if (size_before[at + 1] > MAX_D_ESTIMATE)
            return true;
    }
    return false;
}

bool rust_name_spoil_large_binders(char *name)
{
    bool spoiled = false;
    for (char *at = name + 1; (at = strchr(at, 'G')); at++) {
        if (strchr("FD", at[-1]) && strspn(at + 1, DIGITS LOWER UPPER) > SMALL_BINDER_DIGITS) {
            *at = 'g';
            spoiled = true;
        }
    }
    return spoiled;
}
