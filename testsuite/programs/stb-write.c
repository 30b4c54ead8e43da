/* stb_image_write's encoders, allocating from the arena. */

#include "arena.h"

#define STBIW_MALLOC arena_allocate
#define STBIW_REALLOC arena_resize
#define STBIW_FREE arena_release
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>
