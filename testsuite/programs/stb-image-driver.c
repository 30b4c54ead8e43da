/* Decodes PNG and JPEG images with stb_image: short, hot loops over bits and pixels. */

#include "arena.h"
#include "workload.h"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <string.h>

enum {
    WIDTH = 160,
    HEIGHT = 120,
    CHANNELS = 3,
    DECODES_PER_UNIT = 4
};

struct file {
    unsigned char *bytes;
    int size;
};

static _Alignas(16) char memory[16 << 20];
static unsigned char picture[HEIGHT][WIDTH][CHANNELS];

/* Mixes gradients, edges and noise, so that the encoders use several filters and code lengths. */
static void paint(void)
{
    uint64_t random = 1;

    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            int ring = ((x - 70) * (x - 70) + (y - 50) * (y - 50)) / 300 % 2;
            int noise = (int)workload_random(&random) % (1 + y / 12);

            picture[y][x][0] = x + noise;
            picture[y][x][1] = ring ? 200 - y : 40 + noise;
            picture[y][x][2] = (x / 16 + y / 16) % 2 ? x * y / 80 : 2 * y;
        }
    }
}

static void append(void *context, void *bytes, int size)
{
    struct file *file = context;

    file->bytes = arena_resize(file->bytes, file->size + size);
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

static uint64_t decode(const struct file *file, int wanted_channels, uint64_t checksum)
{
    int width;
    int height;
    unsigned char *pixels =
        stbi_load_from_memory(file->bytes, file->size, &width, &height, NULL, wanted_channels);
    if (!pixels)
        workload_fail(stbi_failure_reason());

    for (int i = 0; i < width * height * wanted_channels; i += 61)
        checksum = workload_mix(checksum, pixels[i]);
    stbi_image_free(pixels);
    return checksum;
}

int main(int argc, char **argv)
{
    long amount = workload_amount(argc, argv);
    struct file png = {0};
    struct file jpeg = {0};

    arena_use(memory, sizeof memory);
    paint();
    if (!stbi_write_png_to_func(append, &png, WIDTH, HEIGHT, CHANNELS, picture, 0) ||
        !stbi_write_jpg_to_func(append, &jpeg, WIDTH, HEIGHT, CHANNELS, picture, 90))
        workload_fail("cannot encode the picture");

    uint64_t checksum = 0;
    double start = workload_clock();
    for (long round = 0; round < amount * DECODES_PER_UNIT; round++) {
        int wanted_channels = round % 2 ? STBI_rgb_alpha : STBI_rgb;

        checksum = decode(&png, wanted_channels, checksum);
        checksum = decode(&jpeg, wanted_channels, checksum);
    }
    workload_report(start, checksum);
    return 0;
}
