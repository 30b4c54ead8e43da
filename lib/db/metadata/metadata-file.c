/* Metadata in JSON or XML.  XML is turned into JSON first: attributes and elements are members,
   and repeated elements an array.  */
#include "lib/db/metadata/metadata.h"

#include "lib/import/common/xml.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum {
    DEEPEST_NESTING = 200
};

/* With as few digits as give the same number back.  */
static void spell_number(const json_t *number, char *text, size_t size)
{
    if (json_is_integer(number)) {
        snprintf(text, size, "%" JSON_INTEGER_FORMAT, json_integer_value(number));
        return;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, size, "%.*g", digits, json_real_value(number));
        if (strtod(text, NULL) == json_real_value(number))
            return;
    }
}

static void add_value(struct metadata *metadata, struct entry entry, json_t *value);

static void add_members(struct metadata *metadata, struct entry entry, json_t *object)
{
    json_t *member;

    json_object_foreach (object, entry.name, member)
        add_value(metadata, entry, member);
}

/* A member such as "@phase" at the top has the metadata of each phase.  */
static bool add_owned(struct metadata *metadata, struct entry entry, json_t *owners)
{
    json_t *members;

    if (entry.parent != NO_INDEX || !entry.name || *entry.name != '@' || !json_is_object(owners))
        return false;
    json_object_foreach (owners, entry.owner.name, members)
        if (!json_is_object(members))
            return false;
    for (entry.owner.kind = 0; entry.owner.kind < OWNER_TRIAL; entry.owner.kind++) {
        if (strcmp(entry.name + 1, owner_kind_names[entry.owner.kind]) != 0)
            continue;
        json_object_foreach (owners, entry.owner.name, members)
            add_members(metadata, entry, members);
        return true;
    }
    return false;
}

static void add_value(struct metadata *metadata, struct entry entry, json_t *value)
{
    static const enum tagprof_db_kind kinds[] = {
        [JSON_OBJECT] = TAGPROF_DB_OBJECT, [JSON_ARRAY] = TAGPROF_DB_ARRAY,
        [JSON_STRING] = TAGPROF_DB_TEXT,   [JSON_INTEGER] = TAGPROF_DB_NUMBER,
        [JSON_REAL] = TAGPROF_DB_NUMBER,   [JSON_TRUE] = TAGPROF_DB_BOOLEAN,
        [JSON_FALSE] = TAGPROF_DB_BOOLEAN, [JSON_NULL] = TAGPROF_DB_NULL};
    char number[32];

    if (add_owned(metadata, entry, value))
        return;
    if (json_is_number(value))
        spell_number(value, number, sizeof number);
    entry.kind = kinds[json_typeof(value)];
    entry.value = json_is_number(value)    ? number
                  : json_is_boolean(value) ? (json_is_true(value) ? "true" : "false")
                                           : json_string_value(value);
    entry.parent = metadata_add(metadata, entry);
    add_members(metadata, entry, value);
    entry.name = NULL;
    for (size_t i = 0; i < json_array_size(value); i++)
        add_value(metadata, entry, json_array_get(value, i));
}

/* Takes VALUE over.  */
static void put_member(json_t *object, const char *name, json_t *value)
{
    json_t *earlier = json_object_get(object, name);

    if (json_is_array(earlier))
        json_array_append_new(earlier, value);
    else
        json_object_set_new(object, name, earlier ? json_pack("[O o]", earlier, value) : value);
}

static json_t *object_in(json_t *object, const char *name)
{
    if (!json_is_object(json_object_get(object, name)))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}

static json_t *from_element(struct import *import, const struct element *element, unsigned depth);

static void put_children(struct import *import, json_t *object, const struct element *element,
                         unsigned depth);

/* <metadata phase="NAME"> has that phase's.  */
static bool put_owned(struct import *import, json_t *object, const struct element *element)
{
    for (enum owner_kind kind = 0; kind < OWNER_TRIAL && xml_is(element, "metadata"); kind++) {
        const char *owner = xml_attribute(element, owner_kind_names[kind]);
        if (!owner)
            continue;
        char *name = memory_format("@%s", owner_kind_names[kind]);
        put_children(import, object_in(object_in(object, name), owner), element, 1);
        free(name);
        return true;
    }
    return false;
}

/* TAU writes <attribute> with <name> and <value> in it.  */
static void put_child(struct import *import, json_t *object, const struct element *child,
                      unsigned depth)
{
    const bool is_pair = xml_is(child, "attribute");

    if (is_pair && xml_child(child, "name") && xml_child(child, "value"))
        put_member(object, xml_text(child, "name"),
                   from_element(import, xml_child(child, "value"), depth + 1));
    else if (is_pair && xml_attribute(child, "name") && xml_attribute(child, "value"))
        put_member(object, xml_attribute(child, "name"),
                   json_string(xml_attribute(child, "value")));
    else if (depth || !put_owned(import, object, child))
        put_member(object, child->name, from_element(import, child, depth + 1));
}

static void put_children(struct import *import, json_t *object, const struct element *element,
                         unsigned depth)
{
    if (depth > DEEPEST_NESTING) {
        import->line = element->line;
        import_fail(import, "the XML is nested more than %d deep", DEEPEST_NESTING);
        return;
    }
    for (const struct element *child = element->children; child; child = child->next)
        put_child(import, object, child, depth);
}

static json_t *from_element(struct import *import, const struct element *element, unsigned depth)
{
    json_t *object = json_object();

    for (const char **attribute = element->attributes; *attribute; attribute += 2)
        if (!after(attribute[0], "xmlns"))
            put_member(object, attribute[0], json_string(attribute[1]));
    put_children(import, object, element, depth);
    if (depth && !json_object_size(object)) {
        json_decref(object);
        return json_string(element->text);
    }
    if (*element->text)
        put_member(object, depth ? "text" : element->name, json_string(element->text));
    return object;
}

static json_t *parse_xml(struct import *import)
{
    struct arena arena = {0};
    const struct element *top =
        xml_parse(import, &arena, import->contents.text, import->contents.length, false);
    json_t *object = import->has_failed ? NULL : from_element(import, top->children, 0);

    arena_free(&arena);
    return object;
}

static json_t *parse_json(struct import *import)
{
    const struct contents *contents = &import->contents;
    json_error_t error;
    json_t *object = json_loadb(contents->text, contents->length, JSON_REJECT_DUPLICATES, &error);

    if (!object && json_error_code(&error) == json_error_numeric_overflow)
        object = json_loadb(contents->text, contents->length, JSON_DECODE_INT_AS_REAL, &error);
    if (!object) {
        import->line = (size_t)error.line;
        import_fail(import, "the JSON is damaged at column %d: %s", error.column, error.text);
    }
    return object;
}

bool metadata_add_file(struct metadata *metadata, struct owner owner, const char *path,
                       struct failure *failure)
{
    struct import import = {.failure = failure, .path = path};
    struct contents *contents = &import.contents;
    json_t *object = NULL;

    if (!contents_open(contents, path, failure) || !contents_read_rest(contents, failure) ||
        !contents_decode(contents, failure))
        import_fail(&import, "%s", failure->message);

    const char *start = import.has_failed ? "" : contents->text + strspn(contents->text, " \t\r\n");
    if (*start == '<' || *start == '{')
        object = (*start == '<' ? parse_xml : parse_json)(&import);
    else
        import_fail(&import, "metadata is a JSON object or XML, and this starts as neither");
    if (!import.has_failed)
        add_members(metadata, (struct entry){NO_INDEX, .origin = ORIGIN_USER, .owner = owner},
                    object);
    json_decref(object);
    contents_free(contents);
    return !import.has_failed;
}
