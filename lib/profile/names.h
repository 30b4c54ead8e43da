/* What files and functions are, and what reports call them.

   A file is its normalised path, and a function is its module, its file and its name.  A report
   calls each by its *label*, which is its name as the source wrote it, unless another has that name
   too: then "util.c" becomes "net/util.c", and "compare" becomes "compare (dates.c)".  Labels hold
   for what has been loaded so far.  Everything here is a string of the profile, or NO_INDEX.  */
#ifndef TAGPROF_PROFILE_NAMES_H
#define TAGPROF_PROFILE_NAMES_H

#include "lib/profile/profile.h"

/* The path of the file that a compiler in DIRECTORY called NAME.  Either may be null.  */
uint32_t profile_file(struct profile *profile, const char *directory, const char *name);

/* These give and set the name that was written for PATH, if any.  Of several, the shortest is kept.
 */
uint32_t profile_file_name(const struct profile *profile, uint32_t path);
void profile_name_file(struct profile *profile, uint32_t path, uint32_t name);

/* The path of CODE's line, or failing that of its function.  */
uint32_t profile_file_of(const struct profile *profile, const struct code *code);

uint32_t profile_file_label(struct profile *profile, uint32_t path);

/* The shortest end of PATH that no other file has.  */
const char *profile_short_file(const struct profile *profile, uint32_t path);

/* The path of the file with that LABEL, or else LABEL itself.  */
uint32_t profile_labelled_file(struct profile *profile, uint32_t label);

/* The name that the source gives to what the linker calls NAME, and the other way round.  */
uint32_t profile_demangled(struct profile *profile, const char *name);
const char *profile_linkage_name(const struct profile *profile, uint32_t name);
void profile_set_linkage_name(struct profile *profile, uint32_t name, uint32_t linkage_name);

/* Makes a function known that may have no code, so that its namesakes' labels do not depend on
   whether it ran.  */
void profile_know_function(struct profile *profile, uint32_t name, uint32_t module, uint32_t home);

/* The labels of CODE's source function, and of the symbol that it was compiled into.  Code without
   a name has that of its module, as "[libz.so.1]".  */
uint32_t profile_function_label(struct profile *profile, const struct code *code);
uint32_t profile_symbol_label(struct profile *profile, const struct code *code);

/* The first as text; "[unknown]" for none, and for a null CODE.  */
const char *profile_function_text(struct profile *profile, const struct code *code);

/* Whether SPELLING is NAME with the end of CODE's module or file, as in "step (net/util.c)".  It
   need not be the label that CODE's function has in this profile.  */
bool profile_is_qualified_name(const struct profile *profile, const char *spelling, uint32_t name,
                               const struct code *code);

/* A label depends on what else a profile has, so it cannot be relied on to find a function in
   another.  These give functions of one name that name as their label.  The first does so wherever
   the two profiles' labels differ.  The second does so for all, and returns the names.  */
void profiles_align_labels(struct profile *one, struct profile *other);
const struct table *profile_merge_namesakes(struct profile *profile);

/* The first of CODE and its callers that is the user's own, and not from the system's headers or
   libraries; failing that, CODE.  */
uint32_t profile_user_code(const struct profile *profile, uint32_t code);

/* The function that CODE was inlined into, which may be itself.  */
const struct code *profile_outermost(const struct profile *profile, const struct code *code);

#endif
