#include "writer.h"

#include <stdarg.h>
#include <string.h>

enum {
    INDENT = 4
};

static void write_origin_name(struct writer *out)
{
    for (const unsigned char *each = (const unsigned char *)out->origin; *each; each++) {
        /* A question mark could start a trigraph. */
        if (*each < ' ' || strchr("\"\\?", *each))
            fprintf(out->file, "\\%03o", *each);
        else
            fputc(*each, out->file);
    }
}

void write_origin(struct writer *out, const char *path)
{
    out->origin = path;
    fputs("#line 1 \"", out->file);
    write_origin_name(out);
    fputs("\"\n", out->file);
}

void write_code(struct writer *out, int line, const char *format, ...)
{
    va_list arguments;

    if (format[0] == '}')
        out->depth--;
    fprintf(out->file, "#line %d\n%*s", line, INDENT * out->depth, "");
    va_start(arguments, format);
    vfprintf(out->file, format, arguments);
    va_end(arguments);
    fputc('\n', out->file);
    if (format[strlen(format) - 1] == '{')
        out->depth++;
}

void write_begin(struct writer *out, const char *level, const char *name)
{
    fprintf(out->file, "#pragma tagprof begin(%s, \"%s\")\n", level, name);
}

void write_end(struct writer *out, const char *level)
{
    fprintf(out->file, "#pragma tagprof end(%s)\n", level);
}

void write_task(struct writer *out, const char *name, int id)
{
    fprintf(out->file, "#pragma tagprof begin(task, \"%s\", id=%d)\n", name, id);
}

static void write_operator(struct writer *out, const char *name, int line)
{
    fprintf(out->file, ", \"%s\", at=\"", name);
    write_origin_name(out);
    fprintf(out->file, ":%d\"", line);
}

void write_link(struct writer *out, const char *task, int id, const char *operator_name, int line)
{
    fprintf(out->file, "#pragma tagprof link(task, \"%s\", id=%d, operator", task, id);
    write_operator(out, operator_name, line);
    fputs(")\n", out->file);
}

void write_flow(struct writer *out, const char *from_name, int from, const char *to_name, int to)
{
    fputs("#pragma tagprof flow(operator", out->file);
    write_operator(out, from_name, from);
    write_operator(out, to_name, to);
    fputs(")\n", out->file);
}
