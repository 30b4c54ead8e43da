/* The anchor belongs to no module, so that tags and the agent outlast any dlclose.  */
#include "runtime/stub/stub.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

enum {
    QUIETLY = O_CLOEXEC | O_NONBLOCK | O_NOCTTY
};

static long open_file(const char *path, int access)
{
    return SYSTEM(openat, AT_FDCWD, path, access | QUIETLY);
}

/* The start of the line of MAPS that names the label, or 0.  */
static uintptr_t find_label(long maps)
{
    static const char label[] = "/memfd:" ANCHOR_LABEL " ";
    char buffer[1024];
    uintptr_t start = 0;
    bool in_start = true;
    size_t matched = 0;

    for (long size; (size = SYSTEM(read, maps, buffer, sizeof buffer)) > 0;) {
        for (long i = 0; i < size; i++) {
            char c = buffer[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign): just read */
            in_start = in_start && c != '-';
            if (in_start)
                start = start * 16 + (uintptr_t)hex_digit(c);
            matched = c == label[matched] ? matched + 1 : 0;
            if (!label[matched])
                return start;
            if (c == '\n') {
                start = 0;
                in_start = true;
            }
        }
    }
    return 0;
}

static uintptr_t make_label(void)
{
    const size_t size = 2 * STUB_PAGE + REGISTRY_SIZE;
    long file = SYSTEM(memfd_create, ANCHOR_LABEL, MFD_CLOEXEC);

    if (failed(file))
        return 0;

    long start = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (!failed(start) &&
        failed(SYSTEM(mmap, start, STUB_PAGE, PROT_NONE, MAP_PRIVATE | MAP_FIXED, file))) {
        SYSTEM(munmap, start, size);
        start = -1;
    }
    SYSTEM(close, file);
    return failed(start) ? 0 : (uintptr_t)start;
}

/* A set-uid program must not run code that its environment names.  */
static bool may_trust_environment(void)
{
    long file = open_file("/proc/self/auxv", O_RDONLY);
    unsigned long entry[2] = {AT_NULL, 0};

    if (failed(file))
        return false;
    while (entry[0] != AT_SECURE && SYSTEM(read, file, entry, sizeof entry) == sizeof entry)
        continue;
    SYSTEM(close, file);
    return entry[0] == AT_SECURE && entry[1] == 0;
}

void load_agent(struct anchor *anchor, const char *session)
{
    struct session_header header;

    if (text_length(session) <= SESSION_TOKEN_SIZE || !may_trust_environment())
        return;

    long file = open_file(session + SESSION_TOKEN_SIZE + 1, O_RDWR);
    if (failed(file))
        return;
    /* The recorder may be long gone, and the path name something else.  */
    if (SYSTEM(pread64, file, &header, sizeof header) == sizeof header &&
        same_bytes(header.token, session, SESSION_TOKEN_SIZE)) {
        long agent = SYSTEM(mmap, 0, header.agent_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file,
                            header.agent_offset);
        if (!failed(agent))
            ((agent_entry *)agent)(anchor, (int)file);
    }
    SYSTEM(close, file);
}

struct anchor *find_anchor(const char *session)
{
    long maps = open_file("/proc/self/maps", O_RDONLY);

    if (failed(maps))
        return NULL;

    uintptr_t label = find_label(maps);
    SYSTEM(close, maps);
    if (!label) {
        label = make_label();
        if (label && session)
            load_agent((struct anchor *)(label + STUB_PAGE), session);
    }
    return label ? (struct anchor *)(label + STUB_PAGE) : NULL;
}
