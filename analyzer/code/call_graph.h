/* Which functions call which, and where a call can lead through tail calls. Each function is read
 * when it is first asked about. Any thread may ask. code.h documents the questions. */
#pragma once

#include "analyzer/code/calls.h"
#include "analyzer/code/table_cache.h"

struct call_graph {
    const struct machine_code *text;
    struct table_cache *tables;
    struct memo targets;                            /* By address. */
    struct memo swept_exits, analyzed_exits, calls; /* By function. */
};

void call_graph_init(struct call_graph *graph, struct table_cache *tables);
void call_graph_free(struct call_graph *graph);

/* With `is_thorough`, dataflow analysis explains the indirect jumps on the way. Without it, each
 * of them makes the answer at least REACH_MAYBE. */
enum reach call_graph_reaches(struct call_graph *graph, uint64_t target, uint64_t address,
                              bool is_thorough);
void call_graph_each_callee(struct call_graph *graph, uint64_t address, unsigned kinds,
                            callee_found *found, void *sink);
uint64_t call_graph_last_call(struct call_graph *graph, uint64_t address);
bool call_graph_returns_soon(struct call_graph *graph, uint64_t address);
