/* Changing code that other threads may be running.  A patched copy replaces the original in one
   mremap, so no thread sees half an instruction and no page is ever writable and executable.  */
#include "runtime/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* From the module's file if possible, so that debuggers and sanitizers can still name it.  */
static long map_copy(const struct message *message)
{
    long file = SYSTEM(openat, AT_FDCWD, message->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    long copy = -ENOENT;

    if (!failed(file)) {
        if (SYSTEM(lseek, file, 0, SEEK_END) >
            (long)(message->offset + message->size - SMALLEST_PAGE))
            copy = SYSTEM(mmap, 0, message->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file,
                          message->offset);
        SYSTEM(close, file);
    }
    if (failed(copy))
        copy =
            SYSTEM(mmap, 0, message->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return copy;
}

/* Carries over relocations and earlier patches, and leaves the other pages shared.  */
static void copy_changes(uint64_t *copy, const uint64_t *code, size_t size)
{
    for (size_t i = 0; i < size / sizeof *code; i++)
        if (copy[i] != code[i])
            copy[i] = code[i];
}

static long make_executable(long code, size_t size)
{
    machine_sync_code((uintptr_t)code, size);
    return SYSTEM(mprotect, code, size, PROT_READ | PROT_EXEC);
}

long patch_code(const struct message *message)
{
    long copy = map_copy(message);

    if (failed(copy))
        return copy;
    copy_changes((uint64_t *)copy, (const uint64_t *)message->address, message->size);
    for (const struct patch *patch = message->patches; patch < message->patches + message->count;
         patch++)
        copy_bytes((char *)copy + patch->offset, patch->bytes, patch->size);

    long result = make_executable(copy, message->size);
    if (!failed(result))
        result = SYSTEM(mremap, copy, message->size, message->size, MREMAP_MAYMOVE | MREMAP_FIXED,
                        message->address);
    if (!failed(result))
        return 0;
    SYSTEM(munmap, copy, message->size);
    return result;
}

long map_code(const struct message *message)
{
    long page = SYSTEM(mmap, message->address, message->size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1);

    if (failed(page))
        return page;
    copy_bytes((void *)page, message->code, message->size);

    long result =
        (uintptr_t)page == message->address ? make_executable(page, message->size) : -EEXIST;
    if (failed(result))
        SYSTEM(munmap, page, message->size);
    return result;
}
