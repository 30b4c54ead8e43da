#include "lib/format/pattern.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST_NUMBER 1e18

const char *const basic_names[] = {"s_trav", "r_trav", "rs_trav", "rr_trav", "rr_acc",
                                   "nest",   "chase",  "branch",  "work"};

bool model_fail(struct tagprof_model_error *error, size_t offset, const char *format, ...)
{
    va_list arguments;

    if (!error)
        return false;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->offset = offset;
    return false;
}

static bool is_within(double number, double least, double most)
{
    return number >= least && number <= most;
}

static void fill_defaults(struct tagprof_basic *basic)
{
    const enum tagprof_basic_kind kind = basic->kind;
    const bool repeats = kind == TAGPROF_RS_TRAV || kind == TAGPROF_RR_TRAV ||
                         kind == TAGPROF_RR_ACC || (kind == TAGPROF_CHASE && basic->r != 0);

    basic->w = basic->w == 0 ? 8 : basic->w;
    basic->u = basic->u == 0 ? basic->w : basic->u;
    basic->r = repeats ? basic->r : 1;
    basic->is_dependent |= kind == TAGPROF_CHASE;
    if (basic->order == TAGPROF_USUAL_ORDER)
        basic->order = kind == TAGPROF_NEST ? TAGPROF_AT_RANDOM : TAGPROF_ONE_WAY;
}

const char *basic_complete(struct tagprof_basic *basic, char *culprit)
{
    fill_defaults(basic);

    const struct {
        bool holds;
        char culprit;
        const char *message;
    } rules[] = {
        {(unsigned)basic->kind <= TAGPROF_WORK, 0, "there is no such kind of pattern"},
        {is_within(basic->n, 0, LARGEST_NUMBER), 'n', "n must be from 0 to 1e18"},
        {is_within(basic->w, 1, LARGEST_NUMBER), 'w', "w must be from 1 to 1e18 bytes"},
        {is_within(basic->u, 1, basic->w), 'u',
         "u, the bytes used of an item, must be from 1 to w"},
        {is_within(basic->r, 0, LARGEST_NUMBER), 'r', "r must be from 0 to 1e18"},
        {basic->kind != TAGPROF_RR_ACC || basic->n > 0 || basic->r == 0, 'n',
         "an empty region cannot be accessed"},
        {basic->kind != TAGPROF_NEST || is_within(basic->m, 1, LARGEST_NUMBER), 'm',
         "m, the number of cursors, must be from 1 to 1e18"},
        {is_within(basic->p, 0, 1), 'p', "p must be a probability, from 0 to 1"},
        {basic->order <= (basic->kind == TAGPROF_NEST ? TAGPROF_AT_RANDOM : TAGPROF_BOTH_WAYS), 'o',
         "only nest has a random order; rr_trav makes random sweeps"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        *culprit = rules[i].culprit;
        if (!rules[i].holds)
            return rules[i].message;
    }
    return NULL;
}

tagprof_pattern *tagprof_pattern_new(const struct tagprof_basic *basic,
                                     struct tagprof_model_error *error)
{
    struct pattern_leaf leaf = {*basic, .end = 1};
    char culprit;
    const char *mistake = basic_complete(&leaf.basic, &culprit);
    tagprof_pattern *pattern = mistake ? NULL : malloc(sizeof *pattern + sizeof leaf);

    if (!pattern) {
        model_fail(error, 0, "%s", mistake ? mistake : "out of memory");
        return NULL;
    }
    pattern->length = fmax(1, basic_steps(&leaf.basic));
    pattern->count = 1;
    pattern->leaves[0] = leaf;
    return pattern;
}

/* Returns FIRST with the leaves of SECOND after its own, and frees SECOND.  */
static tagprof_pattern *join(tagprof_pattern *first, tagprof_pattern *second)
{
    tagprof_pattern *both =
        first && second
            ? realloc(first, sizeof *both + (first->count + second->count) * sizeof *both->leaves)
            : NULL;
    unsigned regions = 0;

    for (size_t i = 0; both && i < both->count; i++)
        if (both->leaves[i].is_parsed && both->leaves[i].basic.region > regions)
            regions = both->leaves[i].basic.region;
    for (size_t i = 0; both && i < second->count; i++) {
        struct pattern_leaf leaf = second->leaves[i];

        leaf.basic.region += leaf.is_parsed && leaf.basic.region ? regions : 0;
        both->leaves[both->count++] = leaf;
    }
    if (!both)
        free(first);
    free(second);
    return both;
}

static void squeeze(tagprof_pattern *pattern, double start, double end)
{
    for (struct pattern_leaf *leaf = pattern->leaves; leaf < pattern->leaves + pattern->count;
         leaf++) {
        leaf->start = start * (1 - leaf->start) + end * leaf->start;
        leaf->end = start * (1 - leaf->end) + end * leaf->end;
    }
}

tagprof_pattern *tagprof_pattern_then(tagprof_pattern *first, tagprof_pattern *second)
{
    if (first && second) {
        /* Neither may be squeezed so far that rounding leaves it no time.  */
        const double slight = 1e-9 * fmax(first->length, second->length);
        const double before = fmax(first->length, slight);
        const double length = before + fmax(second->length, slight);

        squeeze(first, 0, before / length);
        squeeze(second, before / length, 1);
        first->length = length;
    }
    return join(first, second);
}

tagprof_pattern *tagprof_pattern_with(tagprof_pattern *one, tagprof_pattern *other)
{
    if (one && other)
        one->length = fmax(one->length, other->length);
    return join(one, other);
}

void tagprof_pattern_free(tagprof_pattern *pattern)
{
    free(pattern);
}
