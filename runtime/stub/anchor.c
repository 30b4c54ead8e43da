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

/* How much of TEXT has been MATCHED after the character C.  No two matches overlap.  */
static size_t match(const char *text, size_t matched, char c)
{
    return c == text[matched] ? matched + 1 : c == text[0];
}

/* The start of the line of MAPS that has a label, or 0.  */
static uintptr_t find_label(long maps)
{
    static const char large[] = "/memfd:" ANCHOR_LABEL;
    static const char small[] = " ---p " SMALL_LABEL_DIGITS " ";
    char buffer[1024];
    uintptr_t start = 0;
    bool in_start = true;
    size_t of_large = 0;
    size_t of_small = 0;

    for (long size; (size = SYSTEM(read, maps, buffer, sizeof buffer)) > 0;) {
        for (long i = 0; i < size; i++) {
            char c = buffer[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign): just read */
            in_start = in_start && c != '-';
            if (in_start)
                start = start * 16 + (uintptr_t)hex_digit(c);
            of_large = match(large, of_large, c);
            of_small = match(small, of_small, c);
            if (!large[of_large] || !small[of_small])
                return start;
            if (c == '\n') {
                start = 0;
                in_start = true;
            }
        }
    }
    return 0;
}

/* Maps SIZE bytes after a label, which is FILE from OFFSET on; and closes that.  */
static uintptr_t make_label(long file, uint64_t offset, size_t size)
{
    if (failed(file))
        return 0;

    long start = SYSTEM(mmap, 0, STUB_PAGE + size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (!failed(start) &&
        failed(SYSTEM(mmap, start, STUB_PAGE, PROT_NONE, MAP_PRIVATE | MAP_FIXED, file, offset))) {
        SYSTEM(munmap, start, STUB_PAGE + size);
        start = -1;
    }
    SYSTEM(close, file);
    return failed(start) ? 0 : (uintptr_t)start;
}

static uintptr_t make_small_label(void)
{
    /* A program may be executable, and yet not readable.  */
    const long program = open_file("/proc/self/exe", O_RDONLY);
    const uintptr_t label = make_label(failed(program) ? open_file("/dev/zero", O_RDONLY) : program,
                                       SMALL_LABEL_OFFSET, NAME_CHUNK_SIZE);
    struct anchor *anchor = (struct anchor *)(label + STUB_PAGE);

    if (label) {
        anchor->names.chunk = (struct name_chunk *)(anchor + 1);
        anchor->names.chunk->size = NAME_CHUNK_SIZE - sizeof *anchor - sizeof(struct name_chunk);
    }
    return label;
}

/* See struct session_header.  */
static uint32_t own_confinement(void)
{
    static const char name[] = "\nSeccomp";
    const long status = open_file("/proc/thread-self/status", O_RDONLY);
    char buffer[1024];
    size_t matched = 0;
    uint32_t number = 0;
    uint32_t sum = 0;

    if (failed(status))
        return 0;
    for (long size; (size = SYSTEM(read, status, buffer, sizeof buffer)) > 0;) {
        for (long i = 0; i < size; i++) {
            char c = buffer[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign): just read */
            if (name[matched] || c == '\n') {
                matched = match(name, matched, c);
                sum += number;
                number = 0;
            } else if (c >= '0' && c <= '9') {
                number = number * 10 + (uint32_t)(c - '0');
            }
        }
    }
    SYSTEM(close, status);
    return sum;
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

static void tell_of_confinement(long file)
{
    const long header = SYSTEM(mmap, 0, STUB_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file);

    if (!failed(header)) {
        ((struct session_header *)header)->has_confined_program = true;
        SYSTEM(munmap, header, STUB_PAGE);
    }
}

/* Returns SESSION's file and reads its HEADER, if its agent may run here.  Otherwise -1.  */
static long open_session(const struct session_name *session, struct session_header *header)
{
    const long file =
        session->path && may_trust_environment() ? open_file(session->path, O_RDWR) : -1;

    if (failed(file))
        return -1;
    /* The recorder may be long gone, and the path name something else.  */
    if (SYSTEM(pread64, file, header, sizeof *header) == sizeof *header &&
        same_bytes(header->token, session->token, session->token_size)) {
        if (own_confinement() > header->confinement)
            tell_of_confinement(file);
        else if (may_trust_file(session, file))
            return file;
    }
    SYSTEM(close, file);
    return -1;
}

/* Closes FILE.  There may be no ANCHOR to start it for.  */
static void start_agent(struct anchor *anchor, long file, const struct session_header *header)
{
    const long agent = anchor ? SYSTEM(mmap, 0, header->agent_size, PROT_READ | PROT_EXEC,
                                       MAP_PRIVATE, file, header->agent_offset)
                              : -1;

    if (!failed(agent))
        ((agent_entry *)agent)(anchor, (int)file);
    SYSTEM(close, file);
}

void load_agent(struct anchor *anchor, const struct session_name *session)
{
    struct session_header header;
    const long file = open_session(session, &header);

    if (!failed(file))
        start_agent(anchor, file, &header);
}

static struct anchor *anchor_after(uintptr_t label)
{
    return label ? (struct anchor *)(label + STUB_PAGE) : NULL;
}

static struct anchor *make_anchor(const struct session_name *session)
{
    struct session_header header;
    const long file = session ? open_session(session, &header) : -1;

    if (failed(file))
        return anchor_after(make_small_label());

    struct anchor *anchor = anchor_after(
        make_label(SYSTEM(memfd_create, ANCHOR_LABEL, MFD_CLOEXEC), 0, STUB_PAGE + REGISTRY_SIZE));
    start_agent(anchor, file, &header);
    return anchor;
}

struct anchor *find_anchor(const struct session_name *session)
{
    long maps = open_file("/proc/self/maps", O_RDONLY);

    if (failed(maps))
        return NULL;

    const uintptr_t label = find_label(maps);
    SYSTEM(close, maps);
    return label ? anchor_after(label) : make_anchor(session);
}
