/* Changing code that other threads may be running.  A patched copy replaces the original in one
   mremap, so no thread sees half an instruction and no page is ever writable and executable.  */
#include "runtime/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    POPULATE_WRITE = 23 /* Since Linux 5.14.  */
};

static long map_file(const struct message *message, const char *path)
{
    long file = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    long copy = -ENOENT;
    struct stat status;

    if (failed(file))
        return file;
    status.st_ino = status.st_size = 0;
    SYSTEM(fstat, file, &status);
    if (status.st_ino == message->inode &&
        status.st_size > (long)(message->offset + message->size - SMALLEST_PAGE))
        copy = SYSTEM(mmap, 0, message->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file,
                      message->offset);
    SYSTEM(close, file);
    return copy;
}

/* From the module's file if possible, so that debuggers and sanitizers can still name it.  */
static long map_copy(const struct message *message, bool *is_blank)
{
    long copy = map_file(message, message->path);

    if (failed(copy))
        copy = map_file(message, "/proc/self/exe");
    *is_blank = failed(copy);
    if (failed(copy))
        copy =
            SYSTEM(mmap, 0, message->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return copy;
}

/* Carries over relocations and earlier patches, and leaves the other pages shared.  Returns
   whether there were any.  */
static bool copy_changes(uint64_t *copy, const uint64_t *code, size_t size)
{
    bool any = false;

    for (size_t i = 0; i < size / sizeof *code; i++) {
        if (copy[i] != code[i]) {
            copy[i] = code[i];
            any = true;
        }
    }
    return any;
}

/* For a process that may not make written memory executable, as under MemoryDenyWriteExecute.  */
static long map_through_file(uintptr_t address, size_t size, long copy, uint64_t guard)
{
    const long file = SYSTEM(memfd_create, PATCHED_CODE_NAME, MFD_CLOEXEC);
    long result = failed(file) ? file : SYSTEM(write, file, copy, size);

    if (!failed(result))
        result = (size_t)result != size ? -ENOMEM
                                        : SYSTEM(mmap, address, size, PROT_READ | PROT_EXEC | guard,
                                                 MAP_PRIVATE | MAP_FIXED, file);
    if (!failed(file))
        SYSTEM(close, file);
    return failed(result) ? result : 0;
}

/* The kernel brings the instruction cache up to date, as it does for any fresh page.  */
static bool make_executable(long code, size_t size, uint64_t guard)
{
    return !failed(SYSTEM(mprotect, code, size, PROT_READ | PROT_EXEC | guard));
}

long replace_code(uintptr_t address, size_t size, long copy, uint64_t guard)
{
    const bool moves = make_executable(copy, size, guard);
    const long result =
        moves ? SYSTEM(mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, address)
              : map_through_file(address, size, copy, guard);

    if (!moves || failed(result))
        SYSTEM(munmap, copy, size);
    return failed(result) ? result : 0;
}

long patch_code(const struct message *message)
{
    const uint64_t *code = (const uint64_t *)message->address;
    bool has_changes = true;
    bool is_blank;

    if (!message->undoes) {
        long original = map_copy(message, &is_blank);
        if (failed(original))
            return original;
        has_changes = copy_changes((uint64_t *)original, code, message->size);
        note_original(message, original);
    }

    long copy = map_copy(message, &is_blank);
    if (failed(copy))
        return copy;
    /* One call is cheaper than a fault for nearly every page.  */
    if (message->count > 8 * message->size / SMALLEST_PAGE)
        SYSTEM(madvise, copy, message->size, POPULATE_WRITE);
    if (has_changes || is_blank)
        copy_changes((uint64_t *)copy, code, message->size);
    for (const struct patch *patch = message->patches; patch < message->patches + message->count;
         patch++)
        copy_bytes((char *)copy + patch->offset, patch->bytes, patch->size);

    long result = replace_code(message->address, message->size, copy, message->guard);
    drop_needless_originals();
    return result;
}

long map_code(const struct message *message)
{
    long page = SYSTEM(mmap, message->address, message->size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1);

    if (failed(page))
        return page;
    copy_bytes((void *)page, message->code, message->size);

    long result = (uintptr_t)page == message->address
                      ? (make_executable(page, message->size, 0)
                             ? 0
                             : map_through_file(message->address, message->size, page, 0))
                      : -EEXIST;
    if (failed(result))
        SYSTEM(munmap, page, message->size);
    else
        note_added_code(message->address, message->size);
    return result;
}
