/* Metadata is text, which is compared as a number or a date where it reads as one.  */
#ifndef TAGPROF_DB_METADATA_QUANTITY_H
#define TAGPROF_DB_METADATA_QUANTITY_H

/* NAN unless TEXT is a decimal number.  Any 64-bit integer is exact.  */
long double number_in_text(const char *text);

/* In seconds since 1970.  A date without a time lasts a day, and any other has no length.  */
struct period {
    double start; /* NAN if the text is no date.  */
    double length;
};

/* Reads ISO 8601, and what date(1), git and mail write.  The zone is UTC unless TEXT gives one.  */
struct period date_in_text(const char *text);

/* The same, or a time before NOW: "now", "today", "yesterday", "30 days ago", "2h".  */
struct period date_or_age_in_text(const char *text, double now);

/* An order for all texts: numbers, then dates, then the others as versions, then null.  */
int compare_quantities(const char *left, const char *right);

#endif
