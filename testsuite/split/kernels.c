/* Calls every function that the shipped headers annotate, plainly and in a pipeline.  kernels.awk
   writes the file that CASES names.  Reductions round differently, and are left to the check.  */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tagprof-split-cblas.h>
#include <tagprof-split-volk.h>

enum {
    LENGTH = 1003,
    SHORT_SIDE = 21,
    BLOCK = 4 * 1024 * (SHORT_SIDE + 3), /* In floats; a complex double takes four.  */
    BLOCKS = 6,
};

static _Alignas(64) float start[BLOCKS][BLOCK], memory[BLOCKS][BLOCK], plain[BLOCKS][BLOCK];
static int stride;
static int differences;

#define block(number) ((void *)(memory[number] + (stride - 1) * 8))

#define CASE(reduces, function, ...)                         \
    memcpy(memory, start, sizeof memory);                    \
    function(__VA_ARGS__);                                   \
    memcpy(plain, memory, sizeof memory);                    \
    memcpy(memory, start, sizeof memory);                    \
    _Pragma("tagprof pipeline begin") function(__VA_ARGS__); \
    _Pragma("tagprof pipeline end") compare(#function, reduces);

static void compare(const char *name, int reduces)
{
    if (!reduces && memcmp((char *)plain, (char *)memory, sizeof memory) != 0) {
        printf("%s differs, with stride %d\n", name, stride);
        differences++;
    }
}

int main(void)
{
    for (int i = 0; i < BLOCKS; i++)
        for (int j = 0; j < BLOCK; j++)
            start[i][j] = (float)(0.1 + 0.8 * drand48());
    /* The second round is also aligned to less.  */
    for (stride = 1; stride <= 2; stride++) {
#ifdef CASES
#include CASES
#endif
    }
    return differences != 0;
}
