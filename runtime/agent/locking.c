/* mlockall, for the program's own memory.  The agent's is large and nearly all untouched: it would
   pass the limit on locked memory, or else be filled with pages.  */
#include "runtime/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

/* False if the limit is reached.  Filling in the pages fails where they cannot be read, which
   mlockall does not mind.  */
static bool lock_range(uintptr_t start, uintptr_t end, long flags)
{
    if ((intptr_t)start < 0 || is_agent_memory(start))
        return true;
    if (SYSTEM(mlock2, start, end - start, MLOCK_ONFAULT) == -ENOMEM)
        return false;
    if (!(flags & MCL_ONFAULT))
        SYSTEM(mlock, start, end - start);
    return true;
}

/* Each line of MAPS starts with "START-END ".  */
static bool lock_ranges(long maps, long flags)
{
    uintptr_t bounds[2] = {0, 0};
    size_t field = 0;
    char text[1024];

    for (long size; (size = SYSTEM(read, maps, text, sizeof text)) > 0;) {
        for (long i = 0; i < size; i++) {
            const char c =
                text[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign): just read */

            if (c == '\n' && !lock_range(bounds[0], bounds[1], flags))
                return false;
            if (c == '\n')
                bounds[0] = bounds[1] = field = 0;
            else if (c == '-' || c == ' ')
                field++;
            else if (field < 2)
                bounds[field] = bounds[field] * 16 + (uintptr_t)hex_digit(c);
        }
    }
    return true;
}

long lock_all(const long *arguments)
{
    const long flags = (int)arguments[0];
    const bool is_usual = (flags & MCL_CURRENT) &&
                          !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) &&
                          !failed(SYSTEM(mlock2, 0, 0, MLOCK_ONFAULT));
    const long maps =
        is_usual ? SYSTEM(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC) : -1;

    if (failed(maps))
        return program_system_call(SYS_mlockall, arguments);

    const bool is_locked = lock_ranges(maps, flags);
    SYSTEM(close, maps);
    if (!is_locked) {
        SYSTEM(munlockall);
        return -ENOMEM;
    }
    return flags & MCL_FUTURE ? system_call(SYS_mlockall, flags & ~MCL_CURRENT, 0, 0, 0, 0, 0) : 0;
}
