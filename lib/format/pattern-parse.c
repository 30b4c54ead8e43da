/* The text of a pattern.

       sequence   = concurrent { (";" | "⊕") concurrent }
       concurrent = primary { ("&" | "⊙") primary }
       primary    = "(" sequence ")" | KIND "(" argument { "," argument } ")"
       argument   = REGION | KEY "=" (sum | WORD)

   A sum is arithmetic on numbers and the variable.  */
#include "lib/format/pattern.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 64,
    MOST_REGIONS = 256,
    MOST_LEAVES = 1024,
    ALPHABET = 26,
};

struct word {
    const char *start;
    int length;
};

struct named_region {
    struct word name;
    double n;
    double w;
};

struct parser {
    const char *text;
    const char *next;
    struct pattern_variable *variable;
    struct tagprof_model_error *error;
    struct named_region regions[MOST_REGIONS];
    unsigned region_count;
    unsigned depth;
    unsigned leaves;
};

/* The arguments of one basic pattern.  */
struct call {
    struct tagprof_basic basic;
    struct word region;
    const char *places[ALPHABET]; /* Where each value was given, by its key's letter.  */
};

static const struct key {
    const char *name;
    char letter;
} keys[] = {{"n", 'n'},     {"w", 'w'},         {"u", 'u'},      {"r", 'r'},
            {"m", 'm'},     {"p", 'p'},         {"order", 'o'},  {"dir", 'o'},
            {"write", 's'}, {"dependent", 'd'}, {"region", 'g'}, {"name", 'g'}};

/* For each kind, by the letters of their keys.  */
static const struct signature {
    const char *needed;
    const char *allowed;
    const char *spelt;
} signatures[] = {
    {"n", "gnwus", "n, w, u and write"},
    {"n", "gnwusd", "n, w, u, write and dependent"},
    {"nr", "gnwuros", "n, w, u, r, order and write"},
    {"nr", "gnwursd", "n, w, u, r, write and dependent"},
    {"nr", "gnwursd", "n, w, u, r, write and dependent"},
    {"nm", "gnwumos", "n, w, u, m, order and write"},
    {"n", "gnwurs", "n, w, u, r and write"},
    {"np", "np", "n and p"},
    {"n", "n", "n"},
};

#define MISTAKE(parser, place, ...) \
    (model_fail((parser)->error, (size_t)((place) - (parser)->text), __VA_ARGS__), false)

static const char *here(struct parser *parser)
{
    return parser->next += strspn(parser->next, " \t\r\n");
}

static bool accept(struct parser *parser, const char *token)
{
    const bool is_next = strncmp(here(parser), token, strlen(token)) == 0;

    parser->next += is_next ? strlen(token) : 0;
    return is_next;
}

static struct word take_word(struct parser *parser)
{
    static const char letters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *start = here(parser);

    if (*start < '0' || *start > '9')
        parser->next += strspn(start, letters);
    return (struct word){start, (int)(parser->next - start)};
}

static bool is_word(struct word word, const char *text)
{
    return strncmp(word.start, text, (size_t)word.length) == 0 && !text[word.length];
}

const char *pattern_number(const char *text, double *number)
{
    static const char units[] = "KMGT";
    const locale_t plain =
        *text && strchr("0123456789.", *text) ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    char *end;

    if (!plain)
        return text;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);

    const char *unit = end > text && *end ? strchr(units, *end == 'k' ? 'K' : *end) : NULL;
    if (!unit)
        return end;
    *number = ldexp(*number, 10 * (int)(unit - units + 1));
    return end + (strncmp(end + 1, "iB", 2) == 0 ? 3 : 1);
}

static bool descend(struct parser *parser)
{
    return ++parser->depth <= DEEPEST ||
           MISTAKE(parser, parser->next - 1, "this is nested too deeply");
}

static bool ascend(struct parser *parser)
{
    parser->depth--;
    return accept(parser, ")") || MISTAKE(parser, here(parser), "expected ')'");
}

static bool parse_sum(struct parser *parser, double *value);

static bool parse_factor(struct parser *parser, double *value)
{
    if (accept(parser, "("))
        return descend(parser) && parse_sum(parser, value) && ascend(parser);

    const struct word word = take_word(parser);
    if (word.length && parser->variable && is_word(word, parser->variable->name)) {
        *value = parser->variable->value;
        return parser->variable->is_used = true;
    }
    if (word.length)
        return MISTAKE(parser, word.start, "expected a number; '%.*s' has no value", word.length,
                       word.start);
    parser->next = pattern_number(word.start, value);
    return parser->next > word.start || MISTAKE(parser, word.start, "expected a number%s",
                                                *word.start == '-' ? " that is not negative" : "");
}

static bool parse_product(struct parser *parser, double *value)
{
    if (!parse_factor(parser, value))
        return false;
    for (bool multiplies; (multiplies = accept(parser, "*")) || accept(parser, "/");) {
        double factor;
        if (!parse_factor(parser, &factor))
            return false;
        *value = multiplies ? *value * factor : *value / factor;
    }
    return true;
}

static bool parse_sum(struct parser *parser, double *value)
{
    if (!parse_product(parser, value))
        return false;
    for (bool adds; (adds = accept(parser, "+")) || accept(parser, "-");) {
        double term;
        if (!parse_product(parser, &term))
            return false;
        *value += adds ? term : -term;
    }
    return true;
}

static bool parse_order(struct parser *parser, enum tagprof_order *order)
{
    const struct word word = take_word(parser);

    *order = is_word(word, "uni")      ? TAGPROF_ONE_WAY
             : is_word(word, "bi")     ? TAGPROF_BOTH_WAYS
             : is_word(word, "random") ? TAGPROF_AT_RANDOM
                                       : TAGPROF_USUAL_ORDER;
    return *order || MISTAKE(parser, word.start, "expected uni, bi or random");
}

static bool is_swept(const struct parser *parser, const struct key *key)
{
    const struct pattern_variable *variable = parser->variable;

    return variable && variable->overrides && strcmp(variable->name, key->name) == 0;
}

/* A mistake in it is shown at START.  */
static bool set_value(struct parser *parser, const struct key *key, struct tagprof_basic *basic,
                      double value, const char *start)
{
    static const char numbers[] = "nwurmp";
    double *const members[] = {&basic->n, &basic->w, &basic->u, &basic->r, &basic->m, &basic->p};

    if (is_swept(parser, key)) {
        value = parser->variable->value;
        parser->variable->is_used = true;
    }
    if (value == 0 && strchr("wu", key->letter))
        return MISTAKE(parser, start, "%s must be at least one byte", key->name);
    if (value == 0 && key->letter == 'r' && basic->kind == TAGPROF_CHASE)
        return MISTAKE(parser, start, "a chase must make some part of a lap");
    if (strchr(numbers, key->letter))
        *members[strchr(numbers, key->letter) - numbers] = value;
    else if (value != 0 && value != 1)
        return MISTAKE(parser, start, "%s is 0 or 1", key->name);
    else
        *(key->letter == 's' ? &basic->writes : &basic->is_dependent) = value == 1;
    return true;
}

static bool parse_value(struct parser *parser, const struct key *key, struct call *call)
{
    const char *start = here(parser);
    double value;

    if (key->letter == 'g')
        return (call->region = take_word(parser)).length ||
               MISTAKE(parser, start, "expected a region's name");
    if (key->letter == 'o')
        return parse_order(parser, &call->basic.order);
    return parse_sum(parser, &value) && set_value(parser, key, &call->basic, value, start);
}

static const struct key *key_named(struct word word)
{
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (is_word(word, keys[i].name))
            return &keys[i];
    return NULL;
}

static bool parse_argument(struct parser *parser, struct call *call, bool is_first)
{
    const struct signature *signature = &signatures[call->basic.kind];
    const struct word word = take_word(parser);
    const struct key *key = key_named(word);

    if (!word.length)
        return MISTAKE(parser, word.start, "expected a parameter, such as n=1000");
    if (!accept(parser, "=")) {
        call->region = word;
        call->places['g' - 'a'] = word.start;
        return (is_first && !key && basic_has_data(&call->basic)) ||
               MISTAKE(parser, here(parser), "expected '=' and a value");
    }
    if (!key || !strchr(signature->allowed, key->letter))
        return MISTAKE(parser, word.start, "%s has no parameter '%.*s'; it takes %s",
                       basic_names[call->basic.kind], word.length, word.start, signature->spelt);
    if (call->places[key->letter - 'a'])
        return MISTAKE(parser, word.start, "%s is given twice", key->name);
    call->places[key->letter - 'a'] = here(parser);
    return parse_value(parser, key, call);
}

/* A region that was named before lends its n and w to a call that leaves them out.  */
static bool resolve_region(struct parser *parser, struct call *call)
{
    struct tagprof_basic *basic = &call->basic;
    const struct word name = call->region;
    struct named_region *region = parser->regions;

    while (region < parser->regions + parser->region_count &&
           (region->name.length != name.length ||
            memcmp(region->name.start, name.start, (size_t)name.length) != 0))
        region++;
    basic->region = (unsigned)(region - parser->regions) + 1;
    if (basic->region > MOST_REGIONS)
        return MISTAKE(parser, name.start, "a pattern may name %d regions", MOST_REGIONS);
    if (basic->region > parser->region_count) {
        parser->regions[parser->region_count++] =
            (struct named_region){name, basic->n, basic->w ? basic->w : 8};
        return true;
    }
    basic->w = basic->w ? basic->w : region->w;
    if (!call->places['n' - 'a']) {
        basic->n = region->n * region->w / basic->w;
        call->places['n' - 'a'] = name.start;
    }
    return fabs(basic->n * basic->w - region->n * region->w) <= fmax(basic->w, region->w) ||
           MISTAKE(parser, name.start, "region %.*s had %.0f bytes before, and has %.0f here",
                   name.length, name.start, region->n * region->w, basic->n * basic->w);
}

/* A parameter that the call leaves to its default can be swept too.  The call ends at END.  */
static bool add_swept(struct parser *parser, struct call *call, const char *end)
{
    const struct signature *signature = &signatures[call->basic.kind];

    for (const struct key *key = keys; key < keys + sizeof keys / sizeof *keys; key++)
        if (is_swept(parser, key) && !call->places[key->letter - 'a'] &&
            strchr(signature->allowed, key->letter) && !strchr(signature->needed, key->letter) &&
            !strchr("go", key->letter))
            return set_value(parser, key, &call->basic, 0, end);
    return true;
}

static bool check_call(struct parser *parser, struct call *call)
{
    const char *end = parser->next - 1;
    char culprit;

    if (!add_swept(parser, call, end) || (call->region.length && !resolve_region(parser, call)))
        return false;
    for (const char *letter = signatures[call->basic.kind].needed; *letter; letter++)
        if (!call->places[*letter - 'a'])
            return MISTAKE(parser, end, "%s needs a value for %c", basic_names[call->basic.kind],
                           *letter);

    const char *mistake = basic_complete(&call->basic, &culprit);
    const char *place = mistake && culprit ? call->places[culprit - 'a'] : NULL;
    return !mistake || MISTAKE(parser, place ? place : end, "%s", mistake);
}

static bool parse_call(struct parser *parser, struct call *call)
{
    static const char kinds[] =
        "s_trav, r_trav, rs_trav, rr_trav, rr_acc, nest, chase, branch or work";
    const struct word word = take_word(parser);
    unsigned kind = 0;

    while (kind <= TAGPROF_WORK && !is_word(word, basic_names[kind]))
        kind++;
    if (kind > TAGPROF_WORK)
        return MISTAKE(parser, word.start, "expected a pattern: %s", kinds);
    if (++parser->leaves > MOST_LEAVES)
        return MISTAKE(parser, word.start, "a pattern may have %d parts", MOST_LEAVES);
    if (!accept(parser, "("))
        return MISTAKE(parser, here(parser), "expected '('");
    call->basic.kind = kind;
    for (bool is_first = true; is_first || accept(parser, ","); is_first = false)
        if (!parse_argument(parser, call, is_first))
            return false;
    return (accept(parser, ")") || MISTAKE(parser, here(parser), "expected ',' or ')'")) &&
           check_call(parser, call);
}

static tagprof_pattern *parse_sequence(struct parser *parser);

static tagprof_pattern *parse_primary(struct parser *parser)
{
    struct call call = {0};

    if (!accept(parser, "("))
        return parse_call(parser, &call) ? tagprof_pattern_new(&call.basic, parser->error) : NULL;

    tagprof_pattern *inner = descend(parser) ? parse_sequence(parser) : NULL;
    if (!inner || ascend(parser))
        return inner;
    tagprof_pattern_free(inner);
    return NULL;
}

static tagprof_pattern *parse_concurrent(struct parser *parser)
{
    tagprof_pattern *pattern = parse_primary(parser);

    while (pattern && (accept(parser, "&") || accept(parser, "⊙")))
        pattern = tagprof_pattern_with(pattern, parse_primary(parser));
    return pattern;
}

static tagprof_pattern *parse_sequence(struct parser *parser)
{
    tagprof_pattern *pattern = parse_concurrent(parser);

    while (pattern && (accept(parser, ";") || accept(parser, "⊕")))
        pattern = tagprof_pattern_then(pattern, parse_concurrent(parser));
    return pattern;
}

tagprof_pattern *pattern_parse(const char *text, struct pattern_variable *variable,
                               struct tagprof_model_error *error)
{
    struct parser parser = {text, text, variable, .error = error};

    model_fail(error, 0, "out of memory");

    tagprof_pattern *pattern = parse_sequence(&parser);
    if (pattern && *here(&parser)) {
        model_fail(error, (size_t)(parser.next - text), "expected '&', ';' or the end");
        tagprof_pattern_free(pattern);
        return NULL;
    }
    for (size_t i = 0; pattern && i < pattern->count; i++)
        pattern->leaves[i].is_parsed = true;
    if (pattern && error)
        *error = (struct tagprof_model_error){0};
    return pattern;
}

tagprof_pattern *tagprof_pattern_parse(const char *text, struct tagprof_model_error *error)
{
    return pattern_parse(text, NULL, error);
}
