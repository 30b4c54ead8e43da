/* Runs duktape-workload.js in the Duktape interpreter: a huge dispatch function, longjmp, and
   many small calls. */

#include "arena.h"
#include "workload.h"

#include <duktape.h>
#include <sys/mman.h>

enum {
    ARENA_SIZE = 64 << 20
};

/* The text of duktape-workload.js, which programs.sh turns into an array. */
extern const char duktape_workload[];

/* Duktape's source of random numbers, by way of duktape-config.h. */
double repeatable_random(void)
{
    static uint64_t state;

    return workload_random(&state) / 0x1p31;
}

/* Duktape seeds its string hash with the low 32 bits of its heap's address, so the arena starts
   at a multiple of 2^32. That works wherever the kernel, valgrind or a sanitizer has room. */
static void *map_arena(void)
{
    const uintptr_t alignment = (uintptr_t)1 << 32;
    void *reserved = mmap(NULL, alignment + ARENA_SIZE, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        workload_fail("cannot reserve 4 GB of address space");

    void *start = (void *)(((uintptr_t)reserved + alignment - 1) & -alignment);
    if (mprotect(start, ARENA_SIZE, PROT_READ | PROT_WRITE) != 0)
        workload_fail("cannot map the arena");
    return start;
}

static void *allocate(void *unused, duk_size_t size)
{
    (void)unused;
    return arena_allocate(size);
}

static void *resize(void *unused, void *memory, duk_size_t size)
{
    (void)unused;
    return arena_resize(memory, size);
}

static void release(void *unused, void *memory)
{
    (void)unused;
    arena_release(memory);
}

static uint32_t run_round(duk_context *context, long round)
{
    duk_get_global_string(context, "runRound");
    duk_push_number(context, (double)round);
    if (duk_pcall(context, 1) != DUK_EXEC_SUCCESS)
        workload_fail(duk_safe_to_string(context, -1));

    uint32_t result = duk_get_uint(context, -1);
    duk_pop(context);
    return result;
}

int main(int argc, char **argv)
{
    long amount = workload_amount(argc, argv);

    arena_use(map_arena(), ARENA_SIZE);
    duk_context *context = duk_create_heap(allocate, resize, release, NULL, NULL);
    if (!context)
        workload_fail("cannot create Duktape's heap");
    if (duk_peval_string(context, duktape_workload) != 0)
        workload_fail(duk_safe_to_string(context, -1));

    uint64_t checksum = 0;
    double start = workload_clock();
    for (long round = 0; round < amount; round++)
        checksum = workload_mix(checksum, run_round(context, round));
    workload_report(start, checksum);

    duk_destroy_heap(context);
    return 0;
}
