/* The anchor belongs to no module, so that tags and the agent outlast any dlclose.  */
#include "runtime/stub/stub.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    QUIETLY = O_CLOEXEC | O_NONBLOCK | O_NOCTTY
};

static long open_file(const char *path, int access)
{
    return SYSTEM(openat, AT_FDCWD, path, access | QUIETLY);
}

/* The start of the line of MAPS that names a label, or 0.  The two differ only in their last digit.
 */
static uintptr_t find_label(long maps)
{
    static const char label[] = "/memfd:" ANCHOR_LABEL;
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
            if (matched == sizeof label - 2)
                return start;
            if (c == '\n') {
                start = 0;
                in_start = true;
            }
        }
    }
    return 0;
}

static uintptr_t make_label(bool is_small)
{
    const size_t size = STUB_PAGE + (is_small ? NAME_CHUNK_SIZE : STUB_PAGE + REGISTRY_SIZE);
    long file = SYSTEM(memfd_create, is_small ? SMALL_ANCHOR_LABEL : ANCHOR_LABEL, MFD_CLOEXEC);

    if (failed(file))
        return 0;

    long start = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (!failed(start) && is_small) {
        struct anchor *anchor = (struct anchor *)(start + STUB_PAGE);

        anchor->names.chunk = (struct name_chunk *)(anchor + 1);
        anchor->names.chunk->size = NAME_CHUNK_SIZE - sizeof *anchor - sizeof(struct name_chunk);
    }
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

/* Writes TEXT and then NUMBER at AT, and returns their end.  */
static char *put_numbered(char *at, const char *text, uint32_t number)
{
    uint32_t place = 1;

    while (*text)
        *at++ = *text++;
    while (number / place >= 10)
        place *= 10;
    for (; place; place /= 10)
        *at++ = (char)('0' + number / place % 10);
    return at;
}

void name_session(struct session_name *name, const char *value)
{
    uint64_t limits[2] = {0, 0};

    name->path = NULL;
    if (value && text_length(value) > SESSION_TOKEN_SIZE) {
        name->path = value + SESSION_TOKEN_SIZE + 1;
        name->token_size = SESSION_TOKEN_SIZE;
        copy_bytes(name->token, value, SESSION_TOKEN_SIZE);
    }
    if (!value)
        SYSTEM(prlimit64, 0, SESSION_LIMIT, 0, limits);
    if (limits[0] >> LIMIT_MARK_SHIFT != LIMIT_MARK)
        return;

    char *end = put_numbered(name->room, "/proc/", limits[0] % (1 << LIMIT_DESCRIPTOR_SHIFT));
    *put_numbered(end, "/fd/", (uint32_t)limits[0] >> LIMIT_DESCRIPTOR_SHIFT) = '\0';
    name->path = name->room;
    name->token_size = LIMIT_TOKEN_DIGITS;
    for (unsigned i = 0; i < LIMIT_TOKEN_DIGITS; i++)
        name->token[i] = "0123456789abcdef"[limits[0] >> (LIMIT_MARK_SHIFT - 4 - 4 * i) & 15];
}

/* Anyone can read a process's limits, and make a file with those digits once the recorder has gone.
 */
static bool may_trust_file(const struct session_name *session, long file)
{
    struct stat status;

    status.st_uid = (uid_t)-1;
    return session->token_size == SESSION_TOKEN_SIZE ||
           (SYSTEM(fstat, file, &status) == 0 && status.st_uid == SYSTEM(geteuid));
}

void load_agent(struct anchor *anchor, const struct session_name *session)
{
    struct session_header header;

    if (!session->path || !may_trust_environment())
        return;

    long file = open_file(session->path, O_RDWR);
    if (failed(file))
        return;
    /* The recorder may be long gone, and the path name something else.  */
    if (SYSTEM(pread64, file, &header, sizeof header) == sizeof header &&
        same_bytes(header.token, session->token, session->token_size) &&
        may_trust_file(session, file)) {
        long agent = SYSTEM(mmap, 0, header.agent_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file,
                            header.agent_offset);
        if (!failed(agent))
            ((agent_entry *)agent)(anchor, (int)file);
    }
    SYSTEM(close, file);
}

struct anchor *find_anchor(const struct session_name *session)
{
    long maps = open_file("/proc/self/maps", O_RDONLY);

    if (failed(maps))
        return NULL;

    uintptr_t label = find_label(maps);
    SYSTEM(close, maps);
    if (!label) {
        label = make_label(!session);
        if (label && session)
            load_agent((struct anchor *)(label + STUB_PAGE), session);
    }
    return label ? (struct anchor *)(label + STUB_PAGE) : NULL;
}
