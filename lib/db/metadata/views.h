/* Named filters.  */
#ifndef TAGPROF_DB_METADATA_VIEWS_H
#define TAGPROF_DB_METADATA_VIEWS_H

#include "lib/db/engine/session.h"

/* The filter of the view NAME among all COUNT VIEWS.  If there is none, this fails.  */
const struct tagprof_db_filter *view_filter(struct tagprof_db *db, struct tagprof_db_view **views,
                                            size_t count, const char *name);

#endif
