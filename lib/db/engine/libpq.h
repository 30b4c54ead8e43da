/* PostgreSQL's client library.  It is loaded when it is first needed, since it and the twenty
   libraries behind it would slow the start of every command.  */
#ifndef TAGPROF_DB_ENGINE_LIBPQ_H
#define TAGPROF_DB_ENGINE_LIBPQ_H

#include "lib/base/failure.h"

#include <postgresql/libpq-fe.h>

/* clang-format off */
#define LIBPQ_FUNCTIONS(F) \
    F(clear) F(connectdbParams) F(conninfoFree) F(conninfoParse) F(errorMessage) F(exec) \
    F(finish) F(ftype) F(getResult) F(getisnull) F(getlength) F(getvalue) F(nfields) \
    F(putCopyData) F(putCopyEnd) F(resultErrorField) F(resultStatus) F(sendQueryParams) \
    F(setNoticeProcessor) F(setSingleRowMode) F(status)
/* clang-format on */

/* Each member is the function with PQ before its name.  */
struct libpq {
#define DECLARE(name) __typeof__(PQ##name) *(name);
    LIBPQ_FUNCTIONS(DECLARE)
#undef DECLARE
};

bool libpq_load(struct libpq *pq, struct failure *failure);

/* Connects to the server at URL, and waits a while for one that has no room.  Neither *NAME, which
   is to be freed, nor FAILURE has any part of a password.  */
PGconn *libpq_connect(const struct libpq *pq, const char *url, char **name,
                      struct failure *failure);

/* Describes the last error of SERVER in one line, and is false.  RESULT may be null.  */
bool libpq_fail(const struct libpq *pq, const PGconn *server, const PGresult *result,
                struct failure *failure);

#endif
