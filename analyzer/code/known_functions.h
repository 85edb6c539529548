/* The function bounds that symbols and unwind tables give, which code analysis starts from. */
#pragma once

#include "base/common.h"

/* Zeroed, it knows of no function. */
struct known_functions {
    /* Finds the function that covers the address. */
    bool (*function_at)(void *context, uint64_t address, struct range *function);
    /* Reports every known function, in any order, perhaps more than once. */
    void (*each_function)(void *context, void (*found)(void *sink, struct range function),
                          void *sink);
    void *context;
};
