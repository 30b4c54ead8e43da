/* Names come from users' programs, and may hold any bytes.  These return text to be freed.  */
#ifndef TAGPROF_OUTPUT_ESCAPE_H
#define TAGPROF_OUTPUT_ESCAPE_H

/* TEXT with each byte that is not part of valid UTF-8 written as \xNN.  */
char *escape_to_unicode(const char *text);

/* The same, and control characters too, so that TEXT cannot act on a terminal.  */
char *escape_for_terminal(const char *text);

/* The same, and the SPECIALS of a format that has no quoting of its own.  */
char *escape_for_line(const char *text, const char *specials);

#endif
