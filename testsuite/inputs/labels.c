/* Calls labels.S under a run-time tag and a pragma's.  touch makes 30 page faults, and then 12.  */
#include <sys/mman.h>
#include <tagprof.h>

void touch(void *pages, long count);
void relay(void (*function)(void));

static void *fresh_pages(void)
{
    void *pages = mmap(0, 30 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise(pages, 30 << 16, MADV_NOHUGEPAGE);
    return pages;
}

static void called_back(void)
{
    touch(fresh_pages(), 12);
}

int main(void)
{
    const tagprof_tag request = tagprof_intern("request", "first");

    tagprof_enter(request);
#pragma tagprof tag(part, "direct")
    touch(fresh_pages(), 30);
#pragma tagprof tag(part, "relayed")
    relay(called_back);
    tagprof_leave(request);
    return 0;
}
