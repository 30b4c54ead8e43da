/* Work that makes an exact number of samples: with page-faults:period=1, one for each page.  */
#ifndef FAULTS_H
#define FAULTS_H

#include <sys/mman.h>
#include <unistd.h>

/* By this name in C++ too.  */
static inline void touch_page(volatile char *page) __asm__("touch_page");

static inline __attribute__((always_inline)) void touch_page(volatile char *page)
{
    *page = 1;
}

static inline __attribute__((always_inline)) void inlined_faults(int count)
{
    for (int i = 0; i < count; i++) {
        char *page = (char *)mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        touch_page(page);
        munmap(page, 4096);
        /* A ring holds under 500 samples, so a recorder on a busy machine needs its turn.  */
        if (i % 32 == 31)
            usleep(1000);
    }
}

static __attribute__((noinline, unused)) void faults(int count)
{
    inlined_faults(count);
}

/* Puts more stack between the faults and their caller than a sample copies, and no frame pointer,
   so that only the tag register can tell who called.  */
static __attribute__((noinline, unused, optimize("omit-frame-pointer"))) void
distant_faults(int count)
{
    volatile char distance[70000];

    distance[0] = 0;
    faults(count + distance[0]);
    distance[0] = 1;
}

#endif
