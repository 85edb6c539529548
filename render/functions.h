/* The functions that a view's locations are in: what tables and exports count by. */
#pragma once

#include "render/view.h"

/* Functions of one name are apart if they are in different objects. */
struct function_id {
    string_id name;      /* As shown, in the table's pool. It may hold any bytes. */
    string_id bare_name; /* Likewise, without a line or tag: what expressions are matched with. */
    string_id object;    /* The path. This and `file` are in the profile's pool, and may be "". */
    string_id file;
    uint32_t line;
    uint32_t kind; /* enum frame_kind */
};

enum grouping {
    GROUP_BY_FUNCTION, /* With no file or line. */
    GROUP_BY_FILE,     /* A function's code in each source file is apart. */
    GROUP_BY_LINE,     /* Each line of a function is apart, and its name says which it is. */
    GROUP_BY_OBJECT,   /* All the code of an object is one, named by the file's base name. */
};

/* Zeroed is empty. */
struct function_list {
    VECTOR(struct function_id) functions;
    struct string_pool names;
    struct id_index index;
    /* NO_ID for a location that is on no stack of the view. */
    uint32_t *of_location;
};

void function_list_build(struct function_list *list, const struct view *view,
                         enum grouping grouping);
void function_list_free(struct function_list *list);

/* The id of an equal function, which is added if there is none. */
uint32_t function_list_add(struct function_list *list, struct function_id function);

static inline const char *function_list_name(const struct function_list *list, uint32_t function)
{
    return string_pool_get(&list->names, list->functions.items[function].name).text;
}

/* By stack, the function of its innermost frame, or NO_ID if no sample has that stack. The caller
 * frees it. */
uint32_t *function_list_by_stack(const struct function_list *list, const struct profile *profile);

/* The function of the innermost frame of a stack that is not empty. */
static inline uint32_t function_of_stack(const struct function_list *list,
                                         const struct profile *profile, stack_id stack)
{
    return list->of_location[stack_tree_node(&profile->stacks, stack).frame];
}
