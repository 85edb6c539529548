#include "tools/manual/manual.h"
#include "tools/manual/reference.h"

static void write_heading(struct writer *out, unsigned level, const char *text)
{
    write_format(out, "\n#%s %s\n", level > 1 ? "##" : "#", text);
}

static void write_paragraph(struct writer *out, const char *text)
{
    write_format(out, "\n%s\n", text);
}

static void begin_table(struct writer *out, const char *terms)
{
    write_format(out, "\n| %s | Meaning |\n|---|---|\n", terms);
}

static void write_cell(struct writer *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '|')
            write_char(out, '\\');
        write_char(out, *text == '\n' ? ' ' : *text);
    }
}

static void write_row(struct writer *out, const char *term, const char *text)
{
    write_text(out, "| `");
    write_cell(out, term);
    write_text(out, "` | ");
    write_cell(out, text);
    write_text(out, " |\n");
}

void write_markdown(struct writer *out)
{
    write_text(out, "# Command reference\n\n"
                    "<!-- `make docs` writes this page from the tables in tools/reflame/. -->\n");
    write_reference(out,
                    &(struct page_style){write_heading, write_paragraph, begin_table, write_row});
}
