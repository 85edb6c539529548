#include "formats/identify.h"

#include "formats/pprof/tables.h"
#include "formats/text/folded.h"
#include "formats/text/script_heading.h"
#include "formats/text/transcoder.h"

enum {
    TAR_MAGIC_AT = 257,
    TEXT_PROBE = 4096,      /* Enough bytes to tell text from binary data by their control codes. */
    BYTES_PER_CONTROL = 16, /* Text with more control codes than this is binary. */
};

#define MAGIC(text) text, sizeof(text) - 1
#define UNPACK "unpack it first"
#define RECORD_IT "record it with `perf record` first"
#define NAME_THE_RECORDING "it is found through the recording, so name that"

static const struct signature {
    size_t offset;
    const char *magic;
    size_t size;
    struct identity identity;
} signatures[] = {
    {0, MAGIC("PERFILE2"), {INPUT_RECORDING, "a recording"}},
    {0, MAGIC("2ELIFREP"), {INPUT_RECORDING, "a recording"}},
    {0, MAGIC("PERFFILE"), {INPUT_RECORDING, "a recording"}},
    {0, MAGIC("ELIFFREP"), {INPUT_RECORDING, "a recording"}},
    {TAR_MAGIC_AT, MAGIC("ustar"), {INPUT_TAR, "a tar archive", UNPACK}},
    {0, MAGIC("\177ELF"), {INPUT_FOREIGN, "an ELF file", RECORD_IT}},
    {0, MAGIC("DTiJ"), {INPUT_FOREIGN, "a jitdump file", NAME_THE_RECORDING}},
    {0, MAGIC("JiTD"), {INPUT_FOREIGN, "a jitdump file", NAME_THE_RECORDING}},
    {0, MAGIC("BZh9"), {INPUT_FOREIGN, "bzip2 data", UNPACK}},
    {0, MAGIC("\x04\x22\x4d\x18"), {INPUT_FOREIGN, "LZ4 data", UNPACK}},
    {0, MAGIC("PK\3\4"), {INPUT_FOREIGN, "a zip archive", UNPACK}},
    {0, MAGIC("7z\xbc\xaf"), {INPUT_FOREIGN, "a 7-Zip archive", UNPACK}},
    {0, MAGIC("\x89PNG"), {INPUT_FOREIGN, "a PNG image"}},
    {0, MAGIC("\xff\xd8\xff"), {INPUT_FOREIGN, "a JPEG image"}},
    {0, MAGIC("%PDF"), {INPUT_FOREIGN, "a PDF document"}},
    {0, MAGIC("SQLite format"), {INPUT_FOREIGN, "an SQLite database"}},
    {0, MAGIC("FLR\0"), {INPUT_FOREIGN, "a Java Flight Recorder file"}},
    {0, MAGIC("gmon\1\0"), {INPUT_FOREIGN, "a gprof profile"}},
    {0, MAGIC("\x17\x08\x44tracing"), {INPUT_FOREIGN, "a trace-cmd recording"}},
    {0, MAGIC("# tracer: "), {INPUT_FOREIGN, "the text of ftrace"}},
    {0, MAGIC("# callgrind format"), {INPUT_FOREIGN, "a callgrind profile"}},
    {0,
     MAGIC("version https://git-lfs"),
     {INPUT_FOREIGN, "a Git LFS pointer", "run `git lfs pull`"}},
};

static bool has_at(struct bytes head, size_t offset, const char *magic, size_t size)
{
    struct bytes part = bytes_slice(head, offset, size);
    return part.data && memcmp(part.data, magic, size) == 0;
}

static bool is_control(unsigned code)
{
    return code < ' ' && !(code && strchr("\t\n\v\f\r\033", (int)code));
}

static bool is_text(struct bytes head)
{
    size_t size = min_u64(head.size, TEXT_PROBE), controls = 0;
    for (size_t i = 0; i < size; i++)
        controls += is_control(head.data[i]);
    return controls <= size / BYTES_PER_CONTROL + (size > 3);
}

/* The first characters that are ASCII and no space, which leaves out a byte order mark. */
static void first_letters(struct bytes head, char *letters, size_t room)
{
    size_t count = 0;
    for (size_t i = 0; i < head.size && count + 1 < room; i++) {
        if (head.data[i] > ' ' && head.data[i] < 0x7f)
            letters[count++] = (char)head.data[i];
    }
    letters[count] = '\0';
}

static struct span first_line(struct bytes head)
{
    struct span line = {(const char *)head.data, (const char *)head.data + head.size};
    const char *end = span_find(line, "\n");
    line.end = end ? end : line.end;
    return line;
}

/* A thread's name may start with anything. */
static bool is_stack(struct span line)
{
    struct folded_line folded;
    struct script_heading heading;
    line = span_trim(line);
    return (parse_folded_line(line, &folded) && span_find(folded.stack, ";")) ||
           (parse_script_heading(line, &heading) && heading.has_time &&
            heading.tid != NOT_RECORDED);
}

/* "ffffffff81000000 T _stext" */
static bool is_symbol_list(struct span line)
{
    struct span address = span_take_first_word(&line), type = span_take_first_word(&line);
    uint64_t number;
    return span_length(address) >= strlen("81000000") && span_to_hex(address, &number) &&
           span_length(type) == 1 && !is_digit(*type.start) && !span_is_empty(line) &&
           !span_find(line, " ");
}

static struct identity identify_text(struct bytes head)
{
    static const struct {
        const char *start;
        struct identity identity;
    } starts[] = {
        {"<?xml", {INPUT_MARKUP, "an XML document"}},
        {"<svg", {INPUT_MARKUP, "an SVG image"}},
        {"<!", {INPUT_MARKUP, "an XML or HTML document"}},
        {"<html", {INPUT_MARKUP, "an HTML page"}},
        {"{\"", {INPUT_FOREIGN, "JSON"}},
        {"[{", {INPUT_FOREIGN, "JSON"}},
        {"#!/", {INPUT_FOREIGN, "a script", RECORD_IT}},
    };
    struct span line = first_line(head);
    if (head.size && !is_blank(*line.start) && !is_stack(line) && is_symbol_list(line))
        return (struct identity){.kind = INPUT_FOREIGN,
                                 .description = "a list of symbols",
                                 .advice = "if they are the kernel's, name it with --kallsyms"};
    char letters[8];
    first_letters(head, letters, sizeof letters);
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (strncasecmp(letters, starts[i].start, strlen(starts[i].start)) == 0 && !is_stack(line))
            return starts[i].identity;
    }
    return (struct identity){.kind = INPUT_TEXT, .description = "text"};
}

struct identity identify_input(struct bytes head)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (has_at(head, signatures[i].offset, signatures[i].magic, signatures[i].size))
            return signatures[i].identity;
    }
    if (pprof_is_profile(head))
        return (struct identity){.kind = INPUT_PPROF, .description = "a pprof profile"};
    CLEANUP(writer_free) struct writer decoded = {0};
    if (utf16_encoding(head)) {
        utf16_decode(utf16_encoding(head), &head, &decoded);
        head = written_bytes(&decoded);
    }
    if (is_text(head) || is_stack(first_line(head)))
        return identify_text(head);
    if (has_at(head, 0, MAGIC("\0\0\0\0\0\0\0\0")))
        return (struct identity){.kind = INPUT_FOREIGN,
                                 .description = "binary data that starts with zeros",
                                 .advice =
                                     "if perf wrote it, perf or the machine stopped too early"};
    return (struct identity){
        .kind = INPUT_FOREIGN,
        .description = "binary data of an unknown kind",
        .advice = "if it is UTF-16 text, save it with a byte order mark, or as UTF-8"};
}
