/* Makes code at run time that stores to a fresh page, and so makes one fault, or that calls on.  */
#include "faults.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <tagprof.h>
#include <unistd.h>

#ifdef __x86_64__
static const unsigned char storing[] = {0xc6, 0x07, 0x01, 0xc3};
static const unsigned char calling[] = {0x50, 0xff, 0xd6, 0x58, 0xc3};
#else
static const unsigned storing[] = {0x39000000, 0xd65f03c0};
static const unsigned calling[] = {0xa9bf7bfd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#endif

static char *buffer;

static char *emit(size_t offset, const void *code, size_t size, const char *name)
{
    memcpy(buffer + offset, code, size);
    __builtin___clear_cache(buffer + offset, buffer + offset + size);
    if (name)
        tagprof_map_code(buffer + offset, size, tagprof_intern("script", name));
    return buffer + offset;
}

static void store(const char *code, int times)
{
    while (times--) {
        char *page = mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ((void (*)(char *))code)(page);
        munmap(page, 4096);
    }
}

static void with_tags(void)
{
    store(emit(0, storing, sizeof storing, "first"), 1);
    store(emit(64, storing, sizeof storing, "beside"), 2);
    store(emit(0, storing, sizeof storing, "in its place"), 4);
    store(buffer + 64, 8);
    /* Before the fork, after which its first write to the stack may fault too.  */
    ((void (*)(int, void (*)(int)))emit(128, calling, sizeof calling, "caller"))(64, faults);
    if (fork() == 0) {
        buffer[256] = 0; /* Or else running the code would fault too.  */
        store(buffer, 16);
        _exit(0);
    }
    wait(NULL);
    tagprof_map_code(buffer, 32, 0);
    store(buffer, 32);
}

static void with_map(void)
{
    char path[64];

    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    puts(path);

    FILE *map = fopen(path, "w");
    fprintf(map, "%lx 20 JS:*first one\nnonsense\n0x%lx 0x20 second\r\n", (long)buffer,
            (long)buffer + 64);
    fclose(map);
    store(emit(0, storing, sizeof storing, NULL), 3);
    store(emit(64, storing, sizeof storing, NULL), 5);
    store(emit(128, storing, sizeof storing, NULL), 7);
}

/* It sets its tags, says so, and then works once for each line of its input.  */
static void for_attaching(void)
{
    tagprof_set(tagprof_intern("session", "from before"));
    emit(0, storing, sizeof storing, "old");
    emit(0, storing, sizeof storing, "from before");
    for (puts("ready"), fflush(stdout); getchar() == '\n'; puts("done"), fflush(stdout))
        store(buffer, 9);
}

int main(int count, char **arguments)
{
    buffer = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                  MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    (count < 2 ? with_tags : strcmp(arguments[1], "map") == 0 ? with_map : for_attaching)();
    if (count > 2)
        usleep(150000);
    return 0;
}
