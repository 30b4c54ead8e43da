#include "lib/format/names.h"

#include "lib/format/codec.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* A mangled name refers back to its own parts, so each few bytes can double what it stands for.  */
enum {
    LONGEST_NAME = 64 << 10
};

struct demangling {
    byte_array *text;
    jmp_buf too_long;
};

static void add_piece(const char *piece, size_t size, void *state)
{
    struct demangling *demangling = state;

    if (demangling->text->count + size > LONGEST_NAME)
        longjmp(demangling->too_long, 1);
    put_bytes(demangling->text, piece, size);
}

/* This form of the demangler allocates nothing, so it can be left at any point.  */
static bool demangle_into(byte_array *text, const char *symbol, int options)
{
    struct demangling demangling = {.text = text};

    if (setjmp(demangling.too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, options, add_piece, &demangling);
}

static char *demangled(const char *symbol, int options)
{
    byte_array text = {0};

    if (demangle_into(&text, symbol, options))
        put_string(&text, "");
    else
        array_free(&text);
    return (char *)text.items;
}

char *readable_name(const char *symbol)
{
    char *plain = demangled(symbol, DMGL_PARAMS | DMGL_ANSI);

    return plain ? plain : memory_format("%s", symbol);
}

bool name_matches(const char *pattern, const char *symbol)
{
    char *full = readable_name(symbol);
    char *bare = demangled(symbol, 0);
    /* A full name may have brackets and stars of its own.  */
    bool matches = fnmatch(pattern, symbol, 0) == 0 || strcmp(pattern, full) == 0 ||
                   (bare && fnmatch(pattern, bare, 0) == 0);

    free(full);
    free(bare);
    return matches;
}

bool file_matches(const char *pattern, const char *path)
{
    for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL)
        if (fnmatch(pattern, end, 0) == 0)
            return true;
    return false;
}
