/* The text of source lines, for reports.  */
#ifndef TAGPROF_REPORT_SOURCE_H
#define TAGPROF_REPORT_SOURCE_H

#include "lib/profile/query.h"

struct source_shelf {
    struct profile *profile;
    string_array maps;     /* See source_locate.  */
    struct table files;    /* Those that the profile's code names; no other is read.  */
    const char *changed;   /* One that was passed over, since it is newer than the recording.  */
    const char *too_large; /* The last that was passed over for its size.  */
    byte_array line;       /* The last that was asked for.  */
};

/* The text of a line of the file with that path or label, with spaces for tabs; or null.  It lasts
   until the shelf is asked for another.  */
char *source_line(struct source_shelf *shelf, const char *name, size_t line);

/* Where the file PATH is now, if the user's maps say so or the run's folder does.  To be freed.  */
char *source_whereabouts(const struct source_shelf *shelf, uint32_t path);

/* If POSITION is FILE:LINE, its file, to be freed; or else null.  */
char *split_position(const char *position, size_t *line);

/* The text of ROW's line, or else of the line that its last key's tag is at or is named after;
   without its indentation, and lasting as source_line's does.  Null if there is none to be found.
 */
char *source_of_row(struct source_shelf *shelf, const struct answer *answer, const struct row *row);
void source_shelf_free(struct source_shelf *shelf);

#endif
