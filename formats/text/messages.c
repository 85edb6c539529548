#include "formats/text/messages.h"

static const struct message {
    const char *start, *end;
    bool is_distinct; /* No name or tracepoint holds it, so it is also sought inside lines. */
} messages[] = {
    {"Failed to open ", "continuing without symbols", true},
    {"no symbols found in ", "debug package?", true},
    {"addr2line: DWARF error", "", true},
    {"BFD: Dwarf Error", "", true},
    {"BFD: DWARF error", "", true},
    {"[ perf record: ", "]", true},
    {"Warning:", ""},
    {"WARNING: ", ""},
    {"warning: ", ""},
    {"Error:", ""},
    {"addr2line: ", ""},
    {"addr2line_subprocess_init failed", ""},
    {"BFD: ", ""},
    {"libbpf: ", ""},
    {"unwind: ", ""},
    {"reflame: ", ""},
    {"Failed to ", ""},
    {"Can't ", ""},
    {"Couldn't ", ""},
    {"Processed ", "!"},
    {"Check IO/CPU overload", ""},
    {"Kernel address maps", ""},
    {"Check /proc/sys/kernel/", ""},
    {"As no suitable kallsyms", ""},
    {"Samples in kernel ", ""},
    {"Filtering for events of type", ""},
    {"Unrecognized line", ""},
    {"Ignored ", "invalid format"},
    {"", "be resolved."},
    {"", "continuing without symbols"},
    {"", "events recorded."},
};

bool is_tool_message(struct span line)
{
    /* A function may have any name, but its stack has a semicolon. */
    bool may_be_stack = !span_is_empty(line) && is_digit(line.end[-1]) && span_find(line, ";");
    for (size_t i = 0; i < COUNT_OF(messages) && !may_be_stack; i++) {
        if (span_starts_with(line, messages[i].start) && span_ends_with(line, messages[i].end))
            return true;
    }
    return false;
}

const char *find_tool_message(struct span line)
{
    static const char warning[] = "Warning:";
    for (size_t i = 0; i < COUNT_OF(messages) && messages[i].is_distinct; i++) {
        const char *start =
            span_ends_with(line, messages[i].end) ? span_find(line, messages[i].start) : NULL;
        if (start)
            return start;
    }
    return span_ends_with(line, warning) ? line.end - strlen(warning) : NULL;
}
