/* Writing CSV (RFC 4180) that is safe to open in a spreadsheet and to show on a terminal.  */
#ifndef TAGPROF_OUTPUT_CSV_H
#define TAGPROF_OUTPUT_CSV_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Only OUT needs to be set.  */
struct csv_writer {
    FILE *out;
    bool is_within_row;
};

/* Writes a field, quoted if it needs that.  One that a spreadsheet would run as a formula gets a '
   before it.  Bytes that are not UTF-8, and control characters other than tabs and line ends,
   become \xNN.  Null TEXT is an empty field.  */
void csv_add_text(struct csv_writer *writer, const char *text);

/* Writes a field for each of the comma-separated NAMES.  */
void csv_add_headings(struct csv_writer *writer, const char *names);

/* These write an empty field for what is not known, which for an AMOUNT is NAN.  */
void csv_add_count(struct csv_writer *writer, bool is_known, uint64_t count);
void csv_add_amount(struct csv_writer *writer, double amount);

void csv_end_row(struct csv_writer *writer);

#endif
