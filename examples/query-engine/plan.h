/* Query plans: trees of operators, read from a file. ../README.md describes the language. */

#ifndef PLAN_H
#define PLAN_H

#include "data.h"
#include "reader.h"

#include <stdbool.h>

enum operator_kind {
    SCAN,
    FILTER,
    JOIN,
    GROUP,
    SORT
};
enum comparison {
    LESS,
    AT_MOST,
    EQUAL,
    UNEQUAL,
    AT_LEAST,
    GREATER
};

/* Each comparison's spelling, in plans as in C. */
extern const char *const comparison_names[GREATER + 1];

/* One operator. Its line number also identifies it. */
struct node {
    enum operator_kind kind;
    int line;
    char text[MAX_LINE];    /* Its line in the plan, safe to put in a C string. */
    struct columns columns; /* What it yields. A join yields BUILD's columns, then INPUT's. */

    struct node *parent; /* Null for the root. */
    struct node *input;  /* Null for a scan. */
    struct node *build;  /* The input that a join keeps in its hash table. */

    size_t key; /* The column of INPUT to filter, join, group or sort by. */
    union {
        enum table table; /* SCAN */
        struct {          /* FILTER */
            enum comparison comparison;
            int64_t constant;
        };
        size_t build_key; /* JOIN: a column of BUILD. */
        size_t summed;    /* GROUP: a column of INPUT. */
        bool descending;  /* SORT */
    };
};

struct query {
    int line;
    char name[MAX_LINE]; /* Safe to put in a C string. */
    struct node *root;
};

struct plan {
    const char *path;
    struct query *queries;
    size_t query_count;
};

/* Reads PATH, which must outlive the plan, or exits with a message that names the faulty line. */
struct plan plan_read(const char *path);
void plan_free(struct plan *plan);

#endif
