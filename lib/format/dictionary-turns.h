/* The dictionary's tables for counting by tag: the turns, and what each site needs.  */
#ifndef TAGPROF_FORMAT_DICTIONARY_TURNS_H
#define TAGPROF_FORMAT_DICTIONARY_TURNS_H

#include "lib/format/dictionary.h"

void dictionary_write_site_needs(struct dictionary_sink *sink,
                                 const struct dictionary_function *function);
void dictionary_write_turns(struct dictionary_sink *sink,
                            const struct dictionary_function *function);

/* After the sites.  In a dictionary without the table, each has no scratch register.  */
void dictionary_read_site_needs(struct cursor *in, const struct dictionary_unit *unit,
                                struct dictionary_function *function);

/* START is the address of FUNCTION's first range.  */
void dictionary_read_turns(struct cursor *in, const struct dictionary_unit *unit, uint64_t start,
                           struct dictionary_function *function);

#endif
