/* A photo filter, from an image library that knows nothing of pipelines.  The split type below cuts
   its images into bands of rows.  */
#include "timing.h"

#include <stdint.h>
#include <tagprof-split.h>

enum {
    ROUNDS = 5,
    CHANNELS = 3
};

/* The library.  */

struct image {
    int width, height;
    float *pixels; /* Red, green and blue, from 0 to 1.  */
};

static size_t image_length(const struct image *image)
{
    return (size_t)image->width * image->height * CHANNELS;
}

static struct image image_new(int width, int height)
{
    struct image image = {width, height, NULL};

    image.pixels = allocate(image_length(&image), sizeof *image.pixels);
    return image;
}

void image_copy(struct image to, struct image from)
{
    memcpy(to.pixels, from.pixels, image_length(&from) * sizeof *from.pixels);
}

void image_tint(struct image image, float red, float green, float blue)
{
    for (float *pixel = image.pixels; pixel < image.pixels + image_length(&image);
         pixel += CHANNELS) {
        pixel[0] *= red;
        pixel[1] *= green;
        pixel[2] *= blue;
    }
}

void image_contrast(struct image image, float factor)
{
    for (size_t i = 0; i < image_length(&image); i++)
        image.pixels[i] = (image.pixels[i] - 0.5F) * factor + 0.5F;
}

void image_blend(struct image image, struct image other, float share)
{
    for (size_t i = 0; i < image_length(&image); i++)
        image.pixels[i] += (other.pixels[i] - image.pixels[i]) * share;
}

/* Returns how many values were out of range.  */
long image_clip(struct image image)
{
    long clipped = 0;

    for (size_t i = 0; i < image_length(&image); i++) {
        const float value = image.pixels[i];
        const float raised = value < 0 ? 0 : value;
        image.pixels[i] = raised > 1 ? 1 : raised;
        clipped += (value < 0) | (value > 1);
    }
    return clipped;
}

/* Its annotations.  A band is a view, so nothing has to be copied back, or merged.  */

static void count_rows(const void *value, const int64_t *parameters,
                       struct tagprof_split_size *size)
{
    const struct image *image = value;

    (void)parameters;
    size->elements = image->height;
    size->element_size = (size_t)image->width * CHANNELS * sizeof *image->pixels;
    size->memory = image->pixels;
    size->bytes = size->elements * size->element_size;
}

static void cut_band(const void *value, const int64_t *parameters, size_t start, size_t end,
                     void *piece)
{
    const struct image *image = value;

    (void)parameters;
    *(struct image *)piece = (struct image){image->width, (int)(end - start),
                                            image->pixels + start * image->width * CHANNELS};
}

TAGPROF_SPLIT_TYPE(Bands) = {.size = count_rows, .split = cut_band};

/* clang-format off */
#pragma tagprof splittable(mut to: Bands(), from: Bands()) for image_copy
#pragma tagprof splittable(mut image: S, red: _, green: _, blue: _) for image_tint
#pragma tagprof splittable(mut image: S, factor: _) for image_contrast
#pragma tagprof splittable(mut image: S, other: S, share: _) for image_blend
#pragma tagprof splittable(mut image: S) -> ReduceSplit(sum) for image_clip
/* clang-format on */

/* The program.  */

static long warm_fade(struct image out, struct image photo)
{
#pragma tagprof pipeline begin
    image_copy(out, photo);
    image_tint(out, 1.2F, 1, 0.7F);
    image_contrast(out, 1.6F);
    image_blend(out, photo, 0.3F);
    image_contrast(out, 0.9F);
    image_tint(out, 1, 0.97F, 1.05F);
    const long clipped = image_clip(out);
#pragma tagprof pipeline end
    return clipped;
}

int main(int argc, char **argv)
{
    const int height = size_argument(argc, argv, 40000);
    const struct image photo = image_new(512, height);
    const struct image out = image_new(512, height);
    long clipped = 0;
    double total = 0;

    for (size_t i = 0; i < image_length(&photo); i++)
        photo.pixels[i] = (float)(i * 7 % 256) / 255;

    const double start = now();
    for (int round = 0; round < ROUNDS; round++)
        clipped = warm_fade(out, photo);
    print_time(start);

    for (size_t i = 0; i < image_length(&out); i++)
        total += out.pixels[i];
    printf("%ld values clipped\nbrightness %.9f\n", clipped, total / (double)image_length(&out));
    free(photo.pixels);
    free(out.pixels);
    return 0;
}
