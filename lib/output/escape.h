/* Names come from users' programs, and may hold any bytes.  The escape functions write those that
   are not safe as \xNN, and return text to be freed.  None of this depends on the locale.  */
#ifndef TAGPROF_OUTPUT_ESCAPE_H
#define TAGPROF_OUTPUT_ESCAPE_H

#include <stdio.h>

/* Escapes each byte that is not part of valid UTF-8.  */
char *escape_to_unicode(const char *text);

/* Escapes control characters too, so that TEXT cannot act on a terminal.  */
char *escape_for_terminal(const char *text);

/* As for a terminal, but keeps tabs and line ends, which a quoted field may hold.  */
char *escape_for_field(const char *text);

/* Writes TEXT as for a terminal, and escapes the SPECIALS of a format that has no quoting of its
   own.  */
void print_escaped(FILE *out, const char *text, const char *specials);

/* As for a terminal, and escapes the characters that XML forbids.  Markup becomes references.  */
char *escape_for_xml(const char *text);

/* The columns of a terminal that escaped TEXT takes: two for a wide character, and none for a
   combining one.  */
size_t terminal_width(const char *text);

#endif
