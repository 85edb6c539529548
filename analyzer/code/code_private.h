/* Shared by code.c and call_graph.c, which together implement code.h. */
#pragma once

#include "analyzer/code/atlas.h"
#include "analyzer/code/code.h"

/* What has been learned of calls and tail calls. */
struct call_graph {
    struct memo targets; /* By address, where the others are by function. */
    struct memo skimmed_exits, followed_exits, calls;
};

void call_graph_init(struct call_graph *graph);
void call_graph_free(struct call_graph *graph);

struct code {
    struct machine_code text;
    struct atlas atlas;
    struct call_graph graph;
};

struct call code_describe_call(struct code *code, const struct instruction *instruction);
