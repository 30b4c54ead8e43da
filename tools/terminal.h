/* Showing output to someone who is there: in a terminal's width, through a pager, or in a browser.
 */

#ifndef TAGPROF_TOOLS_TERMINAL_H
#define TAGPROF_TOOLS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* Has text fit OUT if that is a terminal.  COLUMNS overrides its width, and fits any output.  */
void fit_terminal(FILE *out);

/* A stream to be closed with pclose; or null, unless standard output is a terminal.  */
FILE *start_pager(void);

/* These two complain themselves.  The first gives the name of a new, empty file, or null.  */
const char *make_temporary_page(void);
bool show_in_browser(const char *path);

#endif
