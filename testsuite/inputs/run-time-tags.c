/* Tags that are named at run time.  The numbers of faults tell the cases apart.  */
#include "faults.h"

#include <pthread.h>
#include <stdio.h>
#include <tagprof.h>

static void *thread(void *tag)
{
    distant_faults(1);
    tagprof_enter(*(tagprof_tag *)tag);
    distant_faults(2);
    tagprof_leave(*(tagprof_tag *)tag);
    return NULL;
}

static void never_leaves(void)
{
    tagprof_enter(tagprof_intern("request", "unpaired"));
    distant_faults(4);
}

TAGPROF_PRAGMA(tag(request, "default"))
static void serve(int number)
{
    char name[16];

    snprintf(name, sizeof name, "GET /%d", number);

    tagprof_tag tag = tagprof_intern("request", name);
    tagprof_enter(tag);
    inlined_faults(10 * number);
    distant_faults(10 * number);
    TAGPROF_PRAGMA(tag(request, "static"))
    faults(8);
    tagprof_leave(tag);
    distant_faults(100);
}

int main(int count, char **arguments)
{
    tagprof_tag outer = tagprof_intern("request", "outer");
    tagprof_tag same = tagprof_intern("request", "static");
    tagprof_tag worker = tagprof_intern("request", "worker");
    pthread_t other;

    (void)arguments;
    serve(1);
    serve(2);

    if (count)
        tagprof_enter(outer);
    tagprof_enter(same);
    distant_faults(16);
    tagprof_leave(same);
    never_leaves();
    distant_faults(64);
    pthread_create(&other, NULL, thread, &worker);
    pthread_join(other, NULL);
    if (count)
        tagprof_leave(outer);
    distant_faults(128);
    return outer != tagprof_intern("request", "outer");
}
