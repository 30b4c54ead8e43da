/* Two threads compress and decompress text with stb's zlib. They share all their code and none of
   their data, so counters are the only thing that they could contend for. */

#include "arena.h"
#include "workload.h"

#include <pthread.h>
#include <stb/stb_image.h>
#include <string.h>

/* stb_image_write exports this without declaring it in its header. */
unsigned char *stbi_zlib_compress(unsigned char *data, int size, int *packed_size, int quality);

enum {
    THREADS = 2,
    TEXT_SIZE = 32 << 10,
    QUALITY = 8
};

struct worker {
    _Alignas(64) char memory[16 << 20];
    unsigned char text[TEXT_SIZE];
    pthread_t thread;
    long rounds;
    uint64_t random;
    uint64_t checksum;
};

static struct worker workers[THREADS];

static void write_text(struct worker *worker)
{
    static const char *const words[] = {
        "the ",   "a ",  "counter ", "edge ", "block ", "tree ", "spans ",    "graph ",
        "every ", "of ", "sample ",  "tag ",  "level ", "runs ", "thread.\n", "in ",
    };
    const char *next = "";

    for (int i = 0; i < TEXT_SIZE; i++) {
        if (*next == '\0')
            next = words[workload_random(&worker->random) % (sizeof words / sizeof *words)];
        worker->text[i] = *next++;
    }
}

static void round_trip(struct worker *worker)
{
    int packed_size;
    unsigned char *packed = stbi_zlib_compress(worker->text, TEXT_SIZE, &packed_size, QUALITY);
    if (!packed)
        workload_fail("cannot compress");

    int size;
    char *text = stbi_zlib_decode_malloc((char *)packed, packed_size, &size);
    if (!text || size != TEXT_SIZE || memcmp(text, worker->text, TEXT_SIZE) != 0)
        workload_fail("the text changed in a round trip");

    worker->checksum = workload_mix(worker->checksum, packed_size);
    arena_release(text);
    arena_release(packed);
}

static void *work(void *argument)
{
    struct worker *worker = argument;

    arena_use(worker->memory, sizeof worker->memory);
    for (long round = 0; round < worker->rounds; round++) {
        write_text(worker);
        round_trip(worker);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    long amount = workload_amount(argc, argv);
    uint64_t checksum = 0;
    double start = workload_clock();

    for (int i = 0; i < THREADS; i++) {
        workers[i].rounds = amount;
        workers[i].random = i;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            workload_fail("cannot create a thread");
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        checksum = workload_mix(checksum, workers[i].checksum);
    }
    workload_report(start, checksum);
    return 0;
}
