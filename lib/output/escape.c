#include "lib/output/escape.h"

#include "lib/format/codec.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static char *escape(const char *text, bool hides_controls, const char *specials)
{
    static locale_t unicode;
    byte_array out = {0};

    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

    locale_t own = uselocale(unicode);
    for (size_t left = strlen(text), size; left; text += size, left -= size) {
        wchar_t c = 0;
        size = mbrtowc(&c, text, left, &(mbstate_t){0});

        bool is_control = c < 0x20 || (c >= 0x7f && c < 0xa0);
        if (size <= left && c <= 0x10ffff && !(hides_controls && is_control) &&
            !strchr(specials, *text)) {
            put_bytes(&out, text, size);
        } else {
            char spelled[5];
            snprintf(spelled, sizeof spelled, "\\x%02x", (unsigned char)*text);
            put_bytes(&out, spelled, 4);
            size = 1;
        }
    }
    uselocale(own);
    put_string(&out, "");
    return (char *)out.items;
}

char *escape_to_unicode(const char *text)
{
    return escape(text, false, "");
}

char *escape_for_terminal(const char *text)
{
    return escape(text, true, "");
}

char *escape_for_line(const char *text, const char *specials)
{
    return escape(text, true, specials);
}
