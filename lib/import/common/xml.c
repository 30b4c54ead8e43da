#include "lib/import/common/xml.h"

#include "lib/format/codec.h"

#include <ctype.h>
#include <expat.h>
#include <string.h>
#include <strings.h>

struct open_element {
    struct element *element;
    struct element *last_child;
    size_t text_start;
};

struct parsing {
    struct import *import;
    struct arena *arena;
    XML_Parser parser;
    size_t lines_before;
    ARRAY(struct open_element) open;
    byte_array text; /* Of the open elements.  */
};

bool xml_starts_with(const struct contents *head, const char *name)
{
    const char *text = head->text + strspn(head->text, " \t\r\n");

    if (*text != '<')
        return false;
    while (text && (text[1] == '?' || text[1] == '!')) {
        if (after(text, "<!DOCTYPE ") &&
            strncasecmp(after(text, "<!DOCTYPE "), name, strlen(name)) == 0)
            return true;
        text = after(text, "<!--") ? strstr(text, "-->") : text;
        text = text ? strchr(text + 1, '<') : NULL;
    }
    return text && strncasecmp(text + 1, name, strlen(name)) == 0 &&
           !isalnum((unsigned char)text[1 + strlen(name)]);
}

static char *copy_of(struct arena *arena, const void *text, size_t length)
{
    char *copy = arena_new(arena, length + 1);

    return length ? memcpy(copy, text, length) : copy;
}

static void stop(struct parsing *parsing, const char *cause)
{
    parsing->import->line = parsing->lines_before + XML_GetCurrentLineNumber(parsing->parser);
    import_fail(parsing->import, "%s", cause);
    XML_StopParser(parsing->parser, XML_FALSE);
}

static void start_element(void *state, const char *name, const char **attributes)
{
    struct parsing *parsing = state;
    struct open_element *parent = array_last(&parsing->open);
    struct element *element = arena_new(parsing->arena, sizeof *element);
    const char *local = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    size_t count = 0;

    while (attributes[count])
        count++;
    *element = (struct element){copy_of(parsing->arena, local, strlen(local)),
                                arena_new(parsing->arena, (count + 1) * sizeof(char *)),
                                copy_of(parsing->arena, "", 0),
                                parsing->lines_before + XML_GetCurrentLineNumber(parsing->parser),
                                .parent = parent->element};
    for (size_t i = 0; i < count; i++)
        element->attributes[i] = copy_of(parsing->arena, attributes[i], strlen(attributes[i]));
    *(parent->last_child ? &parent->last_child->next : &parent->element->children) = element;
    parent->last_child = element;
    array_push(&parsing->open, {element, NULL, parsing->text.count});
    if (parsing->open.count > DEEPEST_PATH)
        stop(parsing, "the XML is nested too deeply");
}

static void end_element(void *state, const char *name)
{
    struct parsing *parsing = state;
    const struct open_element *open = &parsing->open.items[--parsing->open.count];

    (void)name;
    if (parsing->text.count > open->text_start)
        open->element->text =
            trimmed(copy_of(parsing->arena, parsing->text.items + open->text_start,
                            parsing->text.count - open->text_start));
    parsing->text.count = open->text_start;
}

static void add_text(void *state, const char *text, int length)
{
    put_bytes(&((struct parsing *)state)->text, text, (size_t)length);
}

/* Expat gives a handler of its own only what none of the others takes.  */
static void refuse_entities(void *state, const char *text, int length)
{
    if (length == strlen("<!ENTITY") && memcmp(text, "<!ENTITY", (size_t)length) == 0)
        stop(state, "the XML declares an entity, which no profile needs");
}

static bool feed(struct parsing *parsing, const char *text, size_t length, bool drops_controls)
{
    const size_t largest_piece = 1 << 24;

    for (const char *end = text + length, *next; text < end; text = next) {
        next = (size_t)(end - text) < largest_piece ? end : text + largest_piece;
        for (const char *c = text; drops_controls && c < next; c++)
            if ((unsigned char)*c < ' ' && !isspace((unsigned char)*c))
                next = c;
        if (next == text)
            next++;
        else if (!XML_Parse(parsing->parser, text, (int)(next - text), XML_FALSE))
            return false;
    }
    return true;
}

static bool feed_fragment(struct parsing *parsing, const char *text, size_t length)
{
    const char *declaration_end = after(text, "<?xml") ? memchr(text, '>', length) : NULL;
    const size_t skipped = declaration_end ? (size_t)(declaration_end + 1 - text) : 0;

    return feed(parsing, "<all>", strlen("<all>"), false) &&
           feed(parsing, text + skipped, length - skipped, true) &&
           (parsing->open.count > 2 || feed(parsing, "</all>", strlen("</all>"), false));
}

struct element *xml_parse(struct import *import, struct arena *arena, const char *text,
                          size_t length, bool is_fragment)
{
    struct element *top = arena_new(arena, sizeof *top);
    struct parsing parsing = {import, arena,
                              XML_ParserCreate(import->contents.had_mark ? "UTF-8" : NULL),
                              .lines_before = import->line - (import->line > 0)};

    for (; length && isspace((unsigned char)*text); length--)
        parsing.lines_before += *text++ == '\n';
    array_push(&parsing.open, {top, NULL, 0});
    XML_SetUserData(parsing.parser, &parsing);
    XML_SetElementHandler(parsing.parser, start_element, end_element);
    XML_SetCharacterDataHandler(parsing.parser, add_text);
    XML_SetDefaultHandler(parsing.parser, refuse_entities);

    const bool is_fed =
        is_fragment ? feed_fragment(&parsing, text, length) : feed(&parsing, text, length, false);
    if (!is_fed || !XML_Parse(parsing.parser, "", 0, XML_TRUE)) {
        if (!import->has_failed)
            import->line = parsing.lines_before + XML_GetCurrentLineNumber(parsing.parser);
        import_fail(import, "the XML is %s at column %lu: %s", is_fed ? "cut short" : "damaged",
                    XML_GetCurrentColumnNumber(parsing.parser) + 1,
                    XML_ErrorString(XML_GetErrorCode(parsing.parser)));
    }
    XML_ParserFree(parsing.parser);
    array_free(&parsing.open);
    array_free(&parsing.text);
    return is_fragment && top->children ? top->children : top;
}

void xml_read_file(struct import *import, void (*read)(struct import *import, struct element *root))
{
    struct arena arena = {0};
    const struct element *top =
        xml_parse(import, &arena, import->contents.text, import->contents.length, false);

    if (!import->has_failed)
        read(import, top->children);
    arena_free(&arena);
}

bool xml_is(const struct element *element, const char *name)
{
    return element && element->name && strcasecmp(element->name, name) == 0;
}

struct element *xml_from(struct element *element, const char *name)
{
    while (element && !xml_is(element, name))
        element = element->next;
    return element;
}

struct element *xml_child(const struct element *parent, const char *name)
{
    return parent ? xml_from(parent->children, name) : NULL;
}

const char *xml_attribute(const struct element *element, const char *name)
{
    for (const char **pair = element ? element->attributes : NULL; pair && *pair; pair += 2)
        if (strcasecmp(pair[0], name) == 0)
            return pair[1];
    return NULL;
}

const char *xml_text(const struct element *parent, const char *child)
{
    const struct element *found = xml_child(parent, child);

    return found ? found->text : NULL;
}

struct element *xml_following(const struct element *element, const struct element *root)
{
    if (element && element->children)
        return element->children;
    while (element && element != root && !element->next)
        element = element->parent;
    return !element || element == root ? NULL : element->next;
}

const struct element *xml_find(const struct element *element, const struct element *root,
                               const char *name)
{
    while (element && !xml_is(element, name))
        element = xml_following(element, root);
    return element;
}

const struct element *xml_around(const struct element *element, const char *name)
{
    while (element && !xml_is(element, name))
        element = element->parent;
    return element;
}

static const char *required_attribute(struct import *import, const struct element *element,
                                      const char *name)
{
    const char *value = xml_attribute(element, name);

    import->line = element->line;
    if (!value)
        import_fail(import, "<%s> lacks the attribute %s", element->name, name);
    return value;
}

double xml_number(struct import *import, const struct element *element, const char *name)
{
    return number_in(import, required_attribute(import, element, name));
}

uint32_t xml_index(struct import *import, const struct element *element, const char *name)
{
    return index_in(import, required_attribute(import, element, name));
}

uint32_t xml_line_number(const struct element *element, const char *name)
{
    const char *text = xml_attribute(element, name);
    const long line = text ? strtol(text, NULL, 10) : 0;

    return line > 0 && line < INT32_MAX ? (uint32_t)line : 0;
}
