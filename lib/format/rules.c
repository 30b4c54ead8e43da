#include "lib/format/rules.h"

#include "lib/format/codec.h"
#include "lib/format/names.h"
#include "lib/format/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *keyword;
    const char *usage;
    size_t words;
    bool has_variable;
} syntaxes[RULE_KIND_COUNT] = {
    [RULE_FUNCTION] = {"function", "function PATTERN LEVEL NAME", 4},
    [RULE_FILE] = {"file", "file PATTERN LEVEL NAME", 4},
    [RULE_SWITCH] = {"switch", "switch FUNCTION:VARIABLE LEVEL", 3, true},
    [RULE_LINE] = {"line", "line PATTERN LEVEL", 3},
    [RULE_LABEL] = {"label", "label FUNCTION:PATTERN LEVEL", 3, true},
    [RULE_ARGUMENT] = {"argument", "argument FUNCTION:PARAMETER LEVEL", 3, true},
    [RULE_STATEMENT] = {"statement", "statement FUNCTION:PARAMETER LEVEL", 3, true},
    [RULE_LEVELS] = {"levels", "levels LEVEL...", 0},
};

/* The end of the blanks at TEXT.  Rules that are copied from a web page have no-break spaces.  */
static const char *after_blanks(const char *text)
{
    for (text += strspn(text, " \t\v\f"); strncmp(text, "\u00a0", 2) == 0;)
        text += 2 + strspn(text + 2, " \t\v\f");
    return text;
}

/* Moves *TEXT past one word, which is null if its closing quote is missing.  */
static const char *take_word(struct rules *rules, const char **text)
{
    const bool is_quoted = **text == '"';
    const char *at = *text + is_quoted;
    byte_array word = {0};

    for (; *at && (is_quoted ? *at != '"' : after_blanks(at) == at); at++) {
        at += is_quoted && at[0] == '\\' && at[1] == '"';
        array_push(&word, (uint8_t)*at);
    }
    put_string(&word, "");
    *text = at + (is_quoted && *at);

    const char *kept = is_quoted && !*at ? NULL : table_pool(&rules->strings, (char *)word.items);
    array_free(&word);
    return kept;
}

static bool split_words(struct rules *rules, const char *text, string_array *words,
                        struct failure *failure)
{
    for (text = after_blanks(text); *text && *text != '#'; text = after_blanks(text)) {
        const char *word = take_word(rules, &text);
        if (!word || !*word)
            return FAIL(failure, word ? "a word is empty" : "a closing quote is missing");
        array_push(words, word);
    }
    return true;
}

static const char *keep(struct rules *rules, char *text)
{
    const char *kept = table_pool(&rules->strings, text);

    free(text);
    return kept;
}

/* A C++ function's name has colons of its own.  */
static bool split_variable(struct rules *rules, struct rule *rule)
{
    const char *colon = strrchr(rule->pattern, ':');

    if (!colon || colon == rule->pattern || colon[-1] == ':' || !colon[1])
        return false;
    rule->variable = colon + 1;
    rule->pattern = keep(rules, memory_format("%.*s", (int)(colon - rule->pattern), rule->pattern));
    return true;
}

static bool check_level(const char *level, struct failure *failure)
{
    return !strpbrk(level, ",=") ||
           FAIL(failure, "the level '%s' has a ',' or '=', so no report could name it", level);
}

/* They may have commas after them, as in the pragma.  */
static bool read_levels(struct rules *rules, struct rule *rule, const char *const *words,
                        size_t count, struct failure *failure)
{
    for (size_t i = 1; i < count; i++) {
        const size_t length = strlen(words[i]);
        const char *level = keep(
            rules, memory_format("%.*s", (int)(length - (words[i][length - 1] == ',')), words[i]));

        ARRAY_EACH (earlier, &rule->levels)
            if (*earlier == level)
                return FAIL(failure, "the level '%s' is named twice", level);
        if (!check_level(level, failure))
            return false;
        if (*level)
            array_push(&rule->levels, level);
    }
    return rule->levels.count || FAIL(failure, "expected '%s'", syntaxes[RULE_LEVELS].usage);
}

static bool read_words(struct rules *rules, struct rule *rule, const char *const *words,
                       size_t count, struct failure *failure)
{
    const size_t wanted = syntaxes[rule->kind].words;

    rule->pattern = count == wanted ? words[1] : NULL;
    if (!rule->pattern || (syntaxes[rule->kind].has_variable && !split_variable(rules, rule)))
        return FAIL(failure, "expected '%s'%s", syntaxes[rule->kind].usage,
                    count > wanted ? "; put a name that has spaces in double quotes" : "");
    rule->level = words[2];
    rule->name = wanted > 3 ? words[3] : NULL;
    return check_level(rule->level, failure);
}

static bool add_rule(struct rules *rules, const char *const *words, size_t count, const char *path,
                     size_t line, struct failure *failure)
{
    struct rule rule = {0};

    while (rule.kind < RULE_KIND_COUNT && strcmp(words[0], syntaxes[rule.kind].keyword) != 0)
        rule.kind++;
    if (rule.kind == RULE_KIND_COUNT)
        return FAIL(failure,
                    "'%s' is no kind of rule; there are: function, file, switch, line, label, "
                    "argument, statement, levels",
                    words[0]);
    if (!(rule.kind == RULE_LEVELS ? read_levels : read_words)(rules, &rule, words, count,
                                                               failure)) {
        array_free(&rule.levels);
        return false;
    }
    /* Without its folder, which the parts of one build may spell in different ways.  */
    rule.title =
        keep(rules, memory_format("'%s %s' (%s:%zu)", words[0], words[1], basename(path), line));
    array_push(&rules->list, rule);
    return true;
}

bool rules_read(struct rules *rules, const char *path, struct failure *failure)
{
    FILE *file = fopen(path, "re");
    string_array words = {0};
    byte_array text = {0};
    size_t line = 0;
    bool is_valid = true;

    if (!file)
        return FAIL(failure, "%s: %s", path, strerror(errno));
    for (; is_valid && text_read_line(file, &text); words.count = 0) {
        line++;
        is_valid = (strlen((char *)text.items) + 1 == text.count ||
                    FAIL(failure, "this is not text in UTF-8; save it as such")) &&
                   split_words(rules, (char *)text.items, &words, failure) &&
                   (!words.count || add_rule(rules, words.items, words.count, path, line, failure));
    }
    if (!is_valid)
        failure_set(failure, "%s:%zu: %s", path, line, failure->message);
    else if (ferror(file))
        is_valid = FAIL(failure, "%s: %s", path, strerror(errno));
    fclose(file);
    array_free(&text);
    array_free(&words);
    return is_valid;
}

void rules_free(struct rules *rules)
{
    ARRAY_EACH (rule, &rules->list)
        array_free(&rule->levels);
    array_free(&rules->list);
    table_free(&rules->strings);
}

bool rule_covers_file(const struct rule *rule, const char *file, const char *physical_file)
{
    return rule->kind == RULE_FILE &&
           ((file && file_matches(rule->pattern, file)) ||
            (physical_file && file_matches(rule->pattern, physical_file)));
}

char *rule_tag_name(const struct rule *rule, const char *symbol)
{
    static const char variable[] = "$function";
    char *function = qualified_name(symbol);
    const char *rest = rule->name;
    byte_array name = {0};

    for (const char *found; (found = strstr(rest, variable)); rest = found + strlen(variable)) {
        put_bytes(&name, rest, (size_t)(found - rest));
        put_bytes(&name, function, strlen(function));
    }
    put_string(&name, rest);
    free(function);
    return (char *)name.items;
}
