#include "lib/format/names.h"

#include "lib/format/codec.h"

#include <ctype.h>
#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* A mangled name refers back to its own parts, so each few bytes can double what it stands for.  */
enum {
    LONGEST_NAME = 64 << 10,
    LONGEST_SYMBOL = 8 << 10 /* The demangler's stack grows with it.  */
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
    return strlen(symbol) <= LONGEST_SYMBOL &&
           cplus_demangle_v3_callback(symbol, options | DMGL_NO_RECURSE_LIMIT, add_piece,
                                      &demangling);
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

/* GCC calls the parts of a coroutine _Z1fPZ1fvE11_Z1fv.Frame.actor and the like, after the type of
   its frame; since GCC 15, more of the mangling may follow "Frame".  This gives _Z1fv.actor, to be
   freed; or null for any other SYMBOL.  */
static char *coroutine_part(const char *symbol)
{
    const char *end = strncmp(symbol, "_Z", 2) == 0 ? strstr(symbol, ".Frame") : NULL;
    const char *suffix = end ? strchr(end + 1, '.') : NULL;

    for (const char *start = suffix ? end : symbol; start > symbol; start--) {
        char digits[24];
        const int count = snprintf(digits, sizeof digits, "%td", end + strlen(".Frame") - start);

        if (start - symbol > count && memcmp(start - count, digits, (size_t)count) == 0)
            return memory_format("%.*s%s", (int)(end - start), start, suffix);
    }
    return NULL;
}

char *source_symbol(const char *symbol)
{
    char *part = coroutine_part(symbol);
    char *own = part ? part : memory_format("%s", symbol);

    *strchrnul(own, '.') = '\0';
    return own;
}

char *readable_name(const char *symbol)
{
    char *part = coroutine_part(symbol);

    if (part) {
        char *readable = readable_name(part);

        free(part);
        return readable;
    }

    char *plain = demangled(symbol, DMGL_PARAMS | DMGL_ANSI);
    const char *suffix = strncmp(symbol, "_Z", 2) == 0 ? strpbrk(symbol, ".@") : NULL;

    if (plain || !suffix)
        return plain ? plain : memory_format("%s", symbol);

    /* The demangler knows only some suffixes of clones, and neither @plt nor versions.  */
    char *stem = memory_format("%.*s", (int)(suffix - symbol), symbol);
    char *function = demangled(stem, DMGL_PARAMS | DMGL_ANSI);

    plain = function ? memory_format(*suffix == '@' ? "%s%s" : "%s [clone %s]", function, suffix)
                     : memory_format("%s", symbol);
    free(stem);
    free(function);
    return plain;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || letter & 0x80;
}

/* The end of the word or the single sign at TEXT.  "operator<" and the like are one word.  */
static const char *token_end(const char *text)
{
    static const char *const bracketed[] = {"()", "<=>", "<<=", ">>=", "->*", "<<",
                                            ">>", "<=",  ">=",  "->",  "<",   ">"};
    const char *end = text;

    while (is_word_letter(*end))
        end++;
    if (end - text != (int)strlen("operator") || !starts_with(text, "operator"))
        return end + (end == text);
    for (size_t i = 0; i < COUNT_OF(bracketed); i++)
        if (starts_with(end, bracketed[i]))
            return end + strlen(bracketed[i]) + starts_with(end + strlen(bracketed[i]), " <");
    return end + strcspn(end, "<(");
}

/* The end of the group that the '<' or '(' at TEXT opens, or null if it is not closed.  */
static const char *group_end(const char *text)
{
    size_t angles = 0;
    size_t parentheses = 0;

    for (; *text; text = token_end(text)) {
        parentheses += (*text == '(') - (*text == ')');
        if (!parentheses)
            angles += (*text == '<') - (*text == '>');
        if (!parentheses && !angles)
            return text + 1;
    }
    return NULL;
}

/* The end of the qualifiers that follow a list of parameters at TEXT.  */
static const char *qualifiers_end(const char *text)
{
    while (starts_with(text, " const") || starts_with(text, " volatile") || starts_with(text, " &"))
        text = text[1] == '&' ? text + 1 + strspn(text + 1, "&") : token_end(text + 1);
    return text;
}

/* What to leave out of a name, apart from its return type and its ABI tags.  */
struct abridgement {
    const char *arguments; /* In place of a template's; null to keep them.  */
    bool keeps_parameters;
};

/* READABLE without those parts, to be freed.  */
static char *abridged(const char *readable, struct abridgement how)
{
    byte_array text = {0};
    size_t start = 0;      /* Of the name, after its return type.  */
    size_t last_space = 0; /* What follows the last space outside braces.  */
    int braces = 0;
    bool follows_name = false;

    for (const char *at = readable, *end; *at; at = end) {
        const bool is_group = (*at == '<' || *at == '(') && group_end(at);
        const char *stand_in = NULL;

        end = is_group ? group_end(at) : token_end(at);
        if (!is_group && (*at == '<' || *at == '(')) {
            end = at + strlen(at);
        } else if (starts_with(at, "[abi:") && strchr(at, ']')) {
            end = strchr(at, ']') + 1;
            stand_in = "";
        } else if (follows_name && *at == '<') {
            stand_in = how.arguments;
        } else if (follows_name && *at == '(') {
            /* Only a template's name has its return type.  */
            if (at[-1] == '>' && !braces)
                start = last_space;
            end = qualifiers_end(end);
            stand_in = how.keeps_parameters ? NULL : "";
        }
        put_bytes(&text, stand_in ? stand_in : at,
                  stand_in ? strlen(stand_in) : (size_t)(end - at));
        if (!stand_in && *at != ' ' && end[-1] == ' ') /* As in "operator< <int>".  */
            text.count--;
        braces += (*at == '{') - (*at == '}');
        if (*at == ' ' && !braces)
            last_space = text.count;
        follows_name = is_word_letter(*at) || (follows_name && (*at == '<' || *at == '['));
    }
    put_string(&text, "");
    return memmove(text.items, text.items + start, text.count - start);
}

char *short_name(const char *readable)
{
    return abridged(readable, (struct abridgement){"<…>", false});
}

/* The length of a READABLE name without the suffix or note of a clone.  */
static size_t function_length(const char *readable)
{
    static const char *const marks[] = {" [clone .", ".constprop.", ".isra.",
                                        ".part.",    ".lto_priv.",  ".cold"};

    for (const char *at = readable; (at = strpbrk(at, " .")); at++)
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (starts_with(at, marks[i]))
                return (size_t)(at - readable);
    return strlen(readable);
}

char *qualified_name(const char *symbol)
{
    char *readable = readable_name(symbol);

    readable[function_length(readable)] = '\0';

    char *plain = abridged(readable, (struct abridgement){"", false});
    free(readable);
    return plain;
}

/* gfortran calls a procedure solve_, or __grid_MOD_solve in a module: solve, or grid::solve.  */
static bool is_fortran_name(const char *spelling, const char *symbol, bool is_pattern)
{
    const char *mark = starts_with(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    const int length = (int)strcspn(symbol, ".");

    if (!mark && (length < 2 || symbol[length - 1] != '_' || !islower((unsigned char)*symbol)))
        return false;

    const int scope = mark ? (int)(mark - symbol) - 2 : 0;
    char *name =
        mark ? memory_format("%.*s::%.*s", scope, symbol + 2, (int)strcspn(mark + 5, "."), mark + 5)
             : memory_format("%.*s", length - 1, symbol);
    bool is_named = false;
    for (const char *each = name; each; each = mark && each == name ? name + scope + 2 : NULL)
        is_named |= is_pattern ? fnmatch(spelling, each, FNM_CASEFOLD) == 0
                               : strcasecmp(spelling, each) == 0;
    free(name);
    return is_named;
}

static bool equals_but_for_spaces(const char *left, const char *right)
{
    for (;; left++, right++) {
        left += strspn(left, " ");
        right += strspn(right, " ");
        if (*left != *right || !*left)
            return *left == *right;
    }
}

/* The fit of SPELLING to NAME, or to its end from any scope on.  A pattern's is only loose.  */
static enum name_fit scoped_fit(const char *spelling, const char *name, bool is_pattern)
{
    if (equals_but_for_spaces(spelling, name))
        return FIT_QUALIFIED;
    for (const char *end = name; end; end = strstr(end, "::") ? strstr(end, "::") + 2 : NULL)
        if (equals_but_for_spaces(spelling, end) || (is_pattern && fnmatch(spelling, end, 0) == 0))
            return FIT_LOOSE;
    return FIT_NONE;
}

/* The best fit of SPELLING to the ways in which the name of a FUNCTION may be shortened.  */
static enum name_fit abridged_fit(const char *spelling, const char *function, bool is_pattern)
{
    static const struct abridgement ways[] = {
        {"", false}, {"<…>", false}, {NULL, false}, {"", true}, {NULL, true}};
    const bool has_groups = strpbrk(function, "<([");
    enum name_fit best = scoped_fit(spelling, function, is_pattern && !has_groups);

    for (size_t i = 0; has_groups && i < COUNT_OF(ways); i++) {
        char *name = abridged(function, ways[i]);
        const enum name_fit fit = scoped_fit(spelling, name, is_pattern && i == 0);

        best = fit > best ? fit : best;
        free(name);
    }
    return best;
}

/* A full name is never taken as a pattern, since it may have brackets and stars of its own.  */
static bool pattern_matches(const char *pattern, const char *symbol)
{
    char *bare = demangled(symbol, 0);
    const bool matches =
        fnmatch(pattern, symbol, 0) == 0 || (bare && fnmatch(pattern, bare, 0) == 0);

    free(bare);
    return matches;
}

enum name_fit name_fit(const char *spelling, const char *symbol, bool is_pattern)
{
    char *readable = readable_name(symbol);
    enum name_fit fit = FIT_EXACT;

    if (strcmp(spelling, symbol) != 0 && strcmp(spelling, readable) != 0 &&
        !(is_pattern && pattern_matches(spelling, symbol))) {
        const size_t length = strlen(spelling);

        readable[function_length(readable)] = '\0';
        fit = starts_with(symbol, spelling) && function_length(symbol) == length
                  ? FIT_QUALIFIED
                  : abridged_fit(spelling, readable, is_pattern);
    }
    free(readable);
    return fit == FIT_NONE && is_fortran_name(spelling, symbol, is_pattern) ? FIT_LOOSE : fit;
}

bool name_matches(const char *pattern, const char *symbol)
{
    return name_fit(pattern, symbol, true) >= FIT_QUALIFIED;
}

bool file_matches(const char *pattern, const char *path)
{
    for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL)
        if (fnmatch(pattern, end, 0) == 0)
            return true;
    return false;
}
