#include <ctype.h>

#include "base/version.h"
#include "tools/manual/manual.h"
#include "tools/manual/reference.h"
#include "tools/reflame/help.h"

/* One line. What is typed is bold, and keeps the ASCII forms that troff would otherwise replace. */
static void write_roff(struct writer *out, const char *text, bool typed)
{
    static const char special[] = "\\-'^~\"";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ha", "\\(ti", "\\(dq"};
    write_text(out, typed ? "\\fB" : *text == '.' || *text == '\'' ? "\\&" : "");
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (*text == '`') {
            typed = !typed;
            write_text(out, typed ? "\\fB" : "\\fR");
        } else if (found && (typed || *text == '\\')) {
            write_text(out, escapes[found - special]);
        } else {
            write_char(out, *text == '\n' ? ' ' : *text);
        }
    }
    write_text(out, typed ? "\\fR\n" : "\n");
}

static void write_heading(struct writer *out, unsigned level, const char *text)
{
    write_text(out, level > 1 ? ".SS " : ".SH ");
    for (; *text; text++)
        write_char(out, level > 1 ? *text : (char)toupper((unsigned char)*text));
    write_char(out, '\n');
}

static void write_paragraph(struct writer *out, const char *text)
{
    write_text(out, ".PP\n");
    write_roff(out, text, false);
}

static void begin_list(struct writer *out, const char *terms)
{
    (void)out;
    (void)terms;
}

static void write_item(struct writer *out, const char *term, const char *text)
{
    write_text(out, ".TP\n");
    write_roff(out, term, true);
    write_roff(out, text, false);
}

void write_man_page(struct writer *out)
{
    write_text(out, ".TH REFLAME 1 \"\" \"reflame " REFLAME_VERSION "\" \"User Commands\"\n"
                    ".nh\n.ad l\n"
                    ".SH NAME\nreflame \\- " PROGRAM_SUMMARY "\n"
                    ".SH SYNOPSIS\n.B reflame\n"
                    "[\\fICOMMAND\\fR] [\\fIOPTION\\fR...] [\\fIINPUT\\fR...]\n"
                    ".SH DESCRIPTION\n");
    write_reference(out,
                    &(struct page_style){write_heading, write_paragraph, begin_list, write_item});
    write_text(out, ".SH SEE ALSO\n.BR perf\\-record (1),\n.BR perf\\-script (1)\n");
}
