#include "lib/output/escape.h"

#include "lib/base/array.h"

#include <locale.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

struct rules {
    const char *kept_controls; /* Null keeps them all.  */
    const char *specials;
    bool is_xml;
};

/* Has this thread's multibyte functions read UTF-8.  Returns the locale to go back to.  */
static locale_t use_unicode(void)
{
    static locale_t unicode;

    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return uselocale(unicode);
}

static bool is_kept(wchar_t c, const struct rules *rules)
{
    if (c < 0x20 || (c >= 0x7f && c < 0xa0))
        return !rules->kept_controls || strchr(rules->kept_controls, (int)c);
    if (c < 0x7f)
        return !rules->specials || !strchr(rules->specials, (int)c);
    return c <= 0x10ffff && !(rules->is_xml && (c == 0xfffe || c == 0xffff));
}

static char *escape(const char *text, struct rules rules)
{
    locale_t own = use_unicode();
    byte_array out = {0};

    for (size_t left = strlen(text), size; left; text += size, left -= size) {
        wchar_t c = 0;
        size = mbrtowc(&c, text, left, &(mbstate_t){0});

        if (size <= left && is_kept(c, &rules)) {
            memcpy(array_extend(&out, size), text, size);
        } else {
            const bool is_markup = rules.is_xml && strchr(rules.specials, *text);
            char spelled[8];

            const size_t length = (size_t)snprintf(
                spelled, sizeof spelled, is_markup ? "&#%d;" : "\\x%02x", (unsigned char)*text);
            memcpy(array_extend(&out, length), spelled, length);
            size = 1;
        }
    }
    uselocale(own);
    array_push(&out, 0);
    return (char *)out.items;
}

char *escape_to_unicode(const char *text)
{
    return escape(text, (struct rules){0});
}

char *escape_for_terminal(const char *text)
{
    return escape(text, (struct rules){.kept_controls = ""});
}

char *escape_for_field(const char *text)
{
    return escape(text, (struct rules){.kept_controls = "\t\r\n"});
}

void print_escaped(FILE *out, const char *text, const char *specials)
{
    char *safe = escape(text, (struct rules){.kept_controls = "", .specials = specials});

    fputs(safe, out);
    free(safe);
}

char *escape_for_xml(const char *text)
{
    return escape(text, (struct rules){.kept_controls = "", .specials = "<>&\"", .is_xml = true});
}

size_t terminal_width(const char *text)
{
    locale_t own = use_unicode();
    size_t width = 0;
    wchar_t c;

    /* wcwidth gives -1 for a character that is not assigned, which terminals show as one box.  */
    for (int size; (size = mbtowc(&c, text, MB_CUR_MAX)) > 0; text += size)
        width += (size_t)abs(wcwidth(c));
    uselocale(own);
    return width;
}
