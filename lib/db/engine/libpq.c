#include "lib/db/engine/libpq.h"

#include "lib/base/memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_TRIES = 600,
    PAUSE_US = 500000
};

bool libpq_load(struct libpq *pq, struct failure *failure)
{
    void *library = dlopen("libpq.so.5", RTLD_NOW);
    bool is_whole = library;

#define FIND(name) is_whole = is_whole && (pq->name = dlsym(library, "PQ" #name));
    LIBPQ_FUNCTIONS(FIND)
#undef FIND
    return is_whole ||
           FAIL(failure, "PostgreSQL's client library is needed (on Debian, libpq5): %s",
                dlerror());
}

bool libpq_fail(const struct libpq *pq, const PGconn *server, const PGresult *result,
                struct failure *failure)
{
    const char *said = pq->resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    said = said ? said : pq->errorMessage(server);
    return FAIL(failure, "%.*s", (int)strcspn(said, "\n"), said);
}

static const char *option_value(const PQconninfoOption *options, const char *keyword)
{
    while (options->keyword && strcmp(options->keyword, keyword) != 0)
        options++;
    return options->val ? options->val : "";
}

/* A password with a bare @ or / in it spills into the host, the port or the database's name, and
   the last @ with it.  Messages quote those.  Only a user given as a parameter may have one.  */
static bool has_spilled_password(const PQconninfoOption *options, const char *url)
{
    const char *rest = strstr(url, "://") + strlen("://");
    const char *after_user = rest + strcspn(rest, "@/");

    if (*after_user == '@')
        after_user++;

    const char *stray = strchr(after_user, '@');
    return stray &&
           (stray < strchrnul(after_user, '?') || !strchr(option_value(options, "user"), '@'));
}

/* Null if URL is malformed.  What libpq says of that quotes it.  */
static char *public_name(const struct libpq *pq, const char *url)
{
    PQconninfoOption *options = pq->conninfoParse(url, NULL);
    char *name = NULL;

    if (options && !has_spilled_password(options, url)) {
        const char *port = option_value(options, "port");
        name = memory_format("postgresql://%s%s%s/%s", option_value(options, "host"),
                             *port ? ":" : "", port, option_value(options, "dbname"));
    }
    pq->conninfoFree(options);
    return name;
}

/* libpq gives no code for a refused connection.  */
static bool may_have_room_later(const char *message)
{
    return strstr(message, "too many clients") || strstr(message, "too many connections") ||
           strstr(message, "connection slots") || strstr(message, "is starting up");
}

static void ignore_notice(void *state, const char *notice)
{
    (void)state;
    (void)notice;
}

PGconn *libpq_connect(const struct libpq *pq, const char *url, char **name, struct failure *failure)
{
    static const char *const keywords[] = {"dbname", "client_encoding", "fallback_application_name",
                                           NULL};
    const char *const values[] = {url, "UTF8", "tagprof", NULL};

    *name = public_name(pq, url);
    if (!*name) {
        failure_set(failure, "the URL is not like postgresql://USER:PASSWORD@HOST:PORT/DATABASE; "
                             "in a password, write @ as %%40, / as %%2F and %% as %%25");
        return NULL;
    }
    for (int tries = 1;; tries++) {
        PGconn *server = pq->connectdbParams(keywords, values, true);
        if (pq->status(server) == CONNECTION_OK) {
            pq->setNoticeProcessor(server, ignore_notice, NULL);
            return server;
        }
        libpq_fail(pq, server, NULL, failure);
        pq->finish(server);
        if (tries == MOST_TRIES || !may_have_room_later(failure->message))
            return NULL;
        usleep(PAUSE_US);
    }
}
