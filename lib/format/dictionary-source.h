/* The tables of a function that tie its counts to its source: tallies, points and values.  */
#ifndef TAGPROF_FORMAT_DICTIONARY_SOURCE_H
#define TAGPROF_FORMAT_DICTIONARY_SOURCE_H

#include "lib/format/dictionary.h"

void dictionary_write_tallies(struct dictionary_sink *sink,
                              const struct dictionary_function *function);
bool dictionary_has_tally_contexts(const struct dictionary_function *function);
void dictionary_write_tally_contexts(struct dictionary_sink *sink,
                                     const struct dictionary_function *function);
void dictionary_write_points(struct dictionary_sink *sink,
                             const struct dictionary_function *function);
void dictionary_write_values(struct dictionary_sink *sink,
                             const struct dictionary_function *function);

/* These two need the graph, the steps and the frames.  The first returns how many counters the
   function has in all.  */
uint32_t dictionary_read_tallies(struct cursor *in, struct dictionary_function *function);
void dictionary_read_points(struct cursor *in, struct dictionary_function *function);

/* After the tallies.  */
void dictionary_read_tally_contexts(struct cursor *in, const struct dictionary_unit *unit,
                                    struct dictionary_function *function);

/* Values are read before those, and checked against them afterwards.  */
void dictionary_read_values(struct cursor *in, const struct dictionary_unit *unit,
                            struct dictionary_function *function);
bool dictionary_values_fit(const struct dictionary_function *function);

#endif
