/* For host.c, built with -DNAME=... to make several.  */
#include "faults.h"

#ifndef NAME
#define NAME unnamed
#endif
#define TEXT_(name) #name
#define TEXT(name) TEXT_(name)

__attribute__((noipa)) void NAME(void)
{
    __asm__ volatile("");
}

#pragma tagprof tag(query, TEXT(NAME))
void library_main(void)
{
    distant_faults(1);
#pragma tagprof tag(operator, "Shared")
    distant_faults(10);
    for (int i = 0; i < 5000000; i++)
        NAME();
}
