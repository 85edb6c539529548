#include "analyzer/code/survey.h"

#include "analyzer/code/sweep.h"
#include "base/sorted.h"

/* `next` is the first instruction after it that is no padding. */
struct seen_call {
    uint64_t target, next;
};

struct surveyor {
    const struct machine_code *text;
    const address_set *boundaries;
    struct survey *survey;
    VECTOR(struct seen_call) calls;
};

/* A small negative number among Thumb code reads as a call whose second half is all ones. */
static bool may_be_number(const struct sweep *sweep, const struct instruction *instruction)
{
    return sweep->decoder.is_thumb && instruction->size == 4 &&
           load_u16(sweep->decoder.code.data - 2, false) == 0xffff;
}

static void survey_range(struct surveyor *surveyor, struct range range)
{
    const struct machine_code *text = surveyor->text;
    struct survey *survey = surveyor->survey;
    struct range function;
    bool is_function = machine_code_function_at(text, range.start, &function), after_call = false;
    bool runs_on = false;
    struct sweep sweep;
    struct instruction instruction;
    for (sweep_begin(&sweep, text, range); sweep_next(&sweep, &instruction);) {
        if (after_call && !instruction.is_padding)
            VECTOR_LAST(&surveyor->calls).next = instruction.address;
        after_call &= instruction.is_padding;
        if (!runs_on && text->set->starts_function &&
            text->set->starts_function(text, &instruction))
            VECTOR_PUSH(&survey->called, instruction.address);
        runs_on = instruction.flow == FLOW_NEXT && !instruction.is_padding;
        if (!after_call && instruction.flow != FLOW_CALL)
            sweep_hurry(&sweep);
        uint64_t target = instruction.target;
        if ((instruction.flow != FLOW_CALL && instruction.flow != FLOW_JUMP) ||
            !instruction_is_direct(&instruction) || may_be_number(&sweep, &instruction))
            continue;
        after_call = instruction.flow == FLOW_CALL;
        if (after_call)
            VECTOR_PUSH(&surveyor->calls, (struct seen_call){target, range.end});
        else if (!is_function || !range_contains(function, target))
            VECTOR_PUSH(&survey->crossings, (struct crossing){target, instruction.address});
    }
}

static uint64_t function_of_target(const struct machine_code *text, uint64_t target)
{
    return text->set->function_of_target ? text->set->function_of_target(text, target) : target;
}

/* A call that returns is hardly ever a function's last instruction. */
static void judge_calls(struct surveyor *surveyor)
{
    enum {
        OFTEN = 32,
        MANY = 4,
    };
    struct survey *survey = surveyor->survey;
    const struct seen_call *calls = surveyor->calls.items;
    size_t count = surveyor->calls.count;
    VECTOR_SORT(&surveyor->calls, compare_leading_addresses);
    for (size_t i = 0; i < count; i++)
        if (!i || calls[i].target != calls[i - 1].target)
            VECTOR_PUSH(&survey->called, function_of_target(surveyor->text, calls[i].target));
    address_set_finish(&survey->called);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t last_instructions = 0;
        for (; end < count && calls[end].target == calls[first].target; end++)
            last_instructions += survey_is_called(survey, calls[end].next) ||
                                 address_set_has(surveyor->boundaries, calls[end].next);
        if (last_instructions * OFTEN >= end - first || last_instructions >= MANY)
            VECTOR_PUSH(&survey->never_return, calls[first].target);
    }
}

static void survey_section(void *sink, struct range section)
{
    struct surveyor *surveyor = sink;
    for (uint64_t at = section.start, end; at < section.end; at = end) {
        end = min_u64(address_set_around(surveyor->boundaries, at).end, section.end);
        survey_range(surveyor, (struct range){at, end});
    }
}

static int compare_crossings(const void *a, const void *b)
{
    const struct crossing *first = a, *second = b;
    return COMPARE(first->target, second->target) ?: COMPARE(first->source, second->source);
}

void survey_make(const struct machine_code *text, const address_set *boundaries,
                 struct survey *survey)
{
    struct surveyor surveyor = {text, boundaries, survey};
    machine_code_each_range(text, survey_section, &surveyor);
    judge_calls(&surveyor);
    VECTOR_FREE(&surveyor.calls);
    size_t kept = 0;
    struct range piece = {0};
    VECTOR_EACH (crossing, &survey->crossings) {
        if (!range_contains(piece, crossing->source))
            piece = survey_piece(survey, boundaries, crossing->source);
        if (!range_contains(piece, crossing->target) && !survey_is_called(survey, crossing->target))
            survey->crossings.items[kept++] = *crossing;
    }
    survey->crossings.count = kept;
    VECTOR_SORT(&survey->crossings, compare_crossings);
}

void survey_free(struct survey *survey)
{
    VECTOR_FREE(&survey->called);
    VECTOR_FREE(&survey->never_return);
    VECTOR_FREE(&survey->crossings);
}

bool survey_is_jumped_to(const struct survey *survey, uint64_t address)
{
    size_t count = COUNT_UP_TO(&survey->crossings, address);
    return count && survey->crossings.items[count - 1].target == address;
}

struct range survey_piece(const struct survey *survey, const address_set *boundaries,
                          uint64_t address)
{
    struct range gap = address_set_around(boundaries, address);
    struct range between_calls = address_set_around(&survey->called, address);
    return (struct range){max_u64(gap.start, between_calls.start),
                          min_u64(gap.end, between_calls.end)};
}
