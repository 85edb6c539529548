/* A sorted set of addresses. Zeroed is empty. */
#pragma once

#include "base/vector.h"

typedef VECTOR(uint64_t) address_set;

/* Sorts it and removes repeats. The other functions need that done. */
void address_set_finish(address_set *set);
bool address_set_has(const address_set *set, uint64_t address);
/* From the last member that is at most the address to the first that is above it. */
struct range address_set_around(const address_set *set, uint64_t address);
