/* stb_image's decoders, allocating from the arena. */

#include "arena.h"

#define STBI_MALLOC arena_allocate
#define STBI_REALLOC arena_resize
#define STBI_FREE arena_release
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>
