#include "analyzer/unwind/rules/runtime_source.h"

#include "analyzer/unwind/runtimes/runtimes.h"

static bool find(const struct rule_query *query, struct unwind_rule *rule)
{
    const struct generated_function *function = query->generated;
    const struct runtime *runtime = function ? runtime_of_generated(function->name).runtime : NULL;
    return runtime && runtime->find_rule &&
           runtime->find_rule(query->arch, function, query->address - function->runtime_start,
                              query->in_call, rule);
}

const struct rule_source runtime_source = {.find = find};
