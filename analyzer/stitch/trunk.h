/* Bridges a call through a pointer near the root of a stack.
 *
 * The trunk of a thread is main() or the thread's start function. It is on the stack as long as the
 * thread runs, so a frame whose CFA is the trunk's stack pointer was called by it. One level
 * further in, the caller is the one function that the trunk calls whose frame ends at that CFA, and
 * that makes calls through pointers. */
#pragma once

#include "analyzer/stitch/bridge.h"

struct bridge trunk_search(struct bridge_query *query);
