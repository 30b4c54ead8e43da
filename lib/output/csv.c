#include "lib/output/csv.h"

#include "lib/base/memory.h"
#include "lib/output/escape.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static FILE *start_field(struct csv_writer *writer)
{
    if (writer->is_within_row)
        putc(',', writer->out);
    writer->is_within_row = true;
    return writer->out;
}

void csv_add_text(struct csv_writer *writer, const char *text)
{
    char *safe = escape_for_field(text ? text : "");
    /* Quotes alone do not keep a spreadsheet from running a formula.  */
    const bool is_formula = strspn(safe + strspn(safe, " "), "=+-@\t\r") > 0;
    char *field = memory_format("%s%s", is_formula ? "'" : "", safe);
    const bool is_padded = *field && (*field == ' ' || strchr(field, 0)[-1] == ' ');

    if (is_formula || is_padded || strpbrk(field, ",;\t\"\r\n"))
        csv_fwrite(start_field(writer), field, strlen(field));
    else
        fputs(field, start_field(writer));
    free(field);
    free(safe);
}

void csv_add_headings(struct csv_writer *writer, const char *names)
{
    fputs(names, start_field(writer));
}

void csv_add_count(struct csv_writer *writer, bool is_known, uint64_t count)
{
    FILE *out = start_field(writer);

    if (is_known)
        fprintf(out, "%" PRIu64, count);
}

void csv_add_amount(struct csv_writer *writer, double amount)
{
    FILE *out = start_field(writer);

    if (!isnan(amount))
        fprintf(out, amount == floor(amount) && fabs(amount) < 0x1p63 ? "%.0f" : "%.15g", amount);
}

void csv_end_row(struct csv_writer *writer)
{
    putc('\n', writer->out);
    writer->is_within_row = false;
}
