/* XML as a tree, by expat.  Names are matched without regard to case or prefix.  No entity may be
   declared, so nothing outside the file is read and nothing in it expands.  */
#ifndef TAGPROF_IMPORT_COMMON_XML_H
#define TAGPROF_IMPORT_COMMON_XML_H

#include "lib/import/common/import.h"

struct element {
    const char *name;
    const char **attributes; /* Names and values in turn, and then null.  */
    char *text;              /* Trimmed.  It may be changed.  */
    size_t line;
    struct element *parent;
    struct element *children;
    struct element *next;
};

/* Whether the first element of HEAD is called NAME.  */
bool xml_starts_with(const struct contents *head, const char *name);

/* An element whose children are the roots of TEXT, which starts at the import's line.  It lives in
   ARENA.  After a failure it has what came before.  A FRAGMENT may have several roots, and control
   characters, as TAU writes them.  */
struct element *xml_parse(struct import *import, struct arena *arena, const char *text,
                          size_t length, bool is_fragment);

/* Has READ read the root of the file, if that is sound.  */
void xml_read_file(struct import *import,
                   void (*read)(struct import *import, struct element *root));

/* These take null, and give it for what is not there.  */
bool xml_is(const struct element *element, const char *name);
struct element *xml_child(const struct element *parent, const char *name);
struct element *xml_from(struct element *element, const char *name); /* It, or a later sibling.  */
const char *xml_attribute(const struct element *element, const char *name);
const char *xml_text(const struct element *parent, const char *child);

/* The element after ELEMENT in the file, if it is within ROOT.  */
struct element *xml_following(const struct element *element, const struct element *root);

/* The first element called NAME within ROOT, from ELEMENT on.  */
const struct element *xml_find(const struct element *element, const struct element *root,
                               const char *name);

/* ELEMENT or its nearest ancestor that is called NAME.  */
const struct element *xml_around(const struct element *element, const char *name);

/* A number in an attribute, which must be there.  */
double xml_number(struct import *import, const struct element *element, const char *name);
uint32_t xml_index(struct import *import, const struct element *element, const char *name);

/* A line number in an attribute, or 0.  */
uint32_t xml_line_number(const struct element *element, const char *name);

/* Loops over the elements called NAME: the children of PARENT, or all within ROOT.  */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define XML_EACH(item, parent, name) \
    for (struct element *item = xml_child(parent, name); item; item = xml_from(item->next, name))
#define XML_WITHIN(item, root, name)                                    \
    for (const struct element *item = xml_find(root, root, name); item; \
         item = xml_find(xml_following(item, root), root, name))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
