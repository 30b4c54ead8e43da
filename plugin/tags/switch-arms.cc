// By the time a plugin sees a case, it is a number.  So its name is read from the source.
#include "plugin/tags/switch-arms.h"

#include "plugin/common/line-directives.h"
#include "plugin/tags/statement-end.h"

#include <fnmatch.h>

namespace tagprof
{
namespace
{

tree find_name(tree *node, int *walk_subtrees, void *pattern)
{
    if (TYPE_P(*node))
        *walk_subtrees = false;
    return DECL_P(*node) && DECL_NAME(*node) &&
                   fnmatch(static_cast<char *>(pattern), IDENTIFIER_POINTER(DECL_NAME(*node)), 0) ==
                       0
               ? *node
               : NULL_TREE;
}

// The labels of each arm.  Those with no statement between them share one.
struct label_survey {
    std::vector<std::vector<tree>> arms;
    bool follows_label = false;
};

tree survey_labels(tree *node, int *walk_subtrees, void *data)
{
    label_survey &survey = *static_cast<label_survey *>(data);
    const tree_code code = TREE_CODE(*node);

    if (code == CASE_LABEL_EXPR) {
        if (!std::exchange(survey.follows_label, true))
            survey.arms.emplace_back();
        survey.arms.back().push_back(*node);
    } else if (EXPR_P(*node) && code != BIND_EXPR && !is_filler(*node)) {
        survey.follows_label = false;
    }
    *walk_subtrees = code != SWITCH_STMT && code != CASE_LABEL_EXPR && !TYPE_P(*node);
    return NULL_TREE;
}

std::string trimmed(const std::string &text)
{
    const size_t first = text.find_first_not_of(" \t");

    return first == text.npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

// X, if TEXT starts with "case X:".
std::string case_spelled(const std::string &text)
{
    const size_t start = strlen("case");

    if (text.compare(0, start, "case") != 0 || ISIDNUM(text[start]))
        return "";
    for (size_t at = start; at < text.size(); at++) {
        if (text.compare(at, 3, "':'") == 0 || text.compare(at, 2, "::") == 0)
            at++;
        else if (text[at] == ':')
            return trimmed(text.substr(start, at - start));
    }
    return "";
}

// X, if TEXT starts with "MACRO(X)" and X is a name.
std::string macro_argument(const std::string &text)
{
    const size_t open = text.find('(');
    const size_t close = text.find(')');
    const auto is_name = [](const std::string &word) {
        return std::all_of(word.begin(), word.end(), [](char c) { return ISIDNUM(c); });
    };

    if (close == text.npos || open > close || !is_name(trimmed(text.substr(0, open))))
        return "";

    const std::string argument = trimmed(text.substr(open + 1, close - open - 1));
    return is_name(argument) ? argument : "";
}

std::string enumerator(tree type, tree value)
{
    for (tree each = type && TREE_CODE(type) == ENUMERAL_TYPE ? TYPE_VALUES(type) : NULL_TREE; each;
         each = TREE_CHAIN(each)) {
        tree constant = TREE_VALUE(each);
        if (tree_int_cst_equal(DECL_P(constant) ? DECL_INITIAL(constant) : constant, value))
            return IDENTIFIER_POINTER(TREE_PURPOSE(each));
    }
    return "";
}

std::string number(tree value)
{
    return tree_fits_shwi_p(value) ? std::to_string(tree_to_shwi(value))
                                   : std::to_string(TREE_INT_CST_LOW(value));
}

// HAS_OWN_TEXT unless one macro made it and another label too.
std::string name_of(tree label, tree type, bool has_own_text)
{
    if (!CASE_LOW(label))
        return "default";

    const std::string text = has_own_text ? text_at(EXPR_LOCATION(label)) : "";
    for (const std::string &name :
         {case_spelled(text), CASE_HIGH(label) ? "" : enumerator(type, CASE_LOW(label)),
          macro_argument(text)})
        if (!name.empty())
            return name;
    return number(CASE_LOW(label)) + (CASE_HIGH(label) ? " ... " + number(CASE_HIGH(label)) : "");
}

location_t text_location(tree label)
{
    const position where = position_of(EXPR_LOCATION(label));

    return where.empty() ? UNKNOWN_LOCATION : where[0];
}

// The position before WHERE and after any other token's.
position just_before(position where)
{
    while (where.size() > 1 && where.back() == 0)
        where.pop_back();
    where.back()--;
    return where;
}

struct label_search {
    const char *pattern;
    tree block; // The innermost list of statements.
    std::map<tree, position> ends;
    std::vector<region> arms;
};

tree find_labels(tree *node, int *walk_subtrees, void *data)
{
    label_search &search = *static_cast<label_search *>(data);

    *walk_subtrees = !TYPE_P(*node) && TREE_CODE(*node) != STATEMENT_LIST;
    if (TREE_CODE(*node) == STATEMENT_LIST) {
        tree outer = std::exchange(search.block, *node);

        for (statement_marker each = STATEMENT_LIST_HEAD(*node); each; each = each->next) {
            tree statement = each->stmt;
            walk_tree_without_duplicates(&statement, find_labels, data);
        }
        search.block = outer;
    }

    tree name = TREE_CODE(*node) == LABEL_EXPR ? DECL_NAME(LABEL_EXPR_LABEL(*node)) : NULL_TREE;
    if (name && fnmatch(search.pattern, IDENTIFIER_POINTER(name), 0) == 0) {
        const position first = position_of(DECL_SOURCE_LOCATION(LABEL_EXPR_LABEL(*node)));

        if (!search.ends.count(search.block))
            search.ends[search.block] = end_of(search.block);
        if (!first.empty())
            search.arms.push_back(
                {{"", IDENTIFIER_POINTER(name)}, first, search.ends[search.block]});
    }
    return NULL_TREE;
}

} // namespace

std::vector<region> labelled_arms(tree body, const char *pattern)
{
    label_search search = {pattern, body, {}, {}};

    walk_tree_without_duplicates(&body, find_labels, &search);
    for (size_t i = 1; i < search.arms.size(); i++)
        search.arms[i - 1].last =
            std::min(search.arms[i - 1].last, just_before(search.arms[i].first));
    return search.arms;
}

bool is_switch_on(tree statement, const char *pattern)
{
    return walk_tree_without_duplicates(&SWITCH_STMT_COND(statement), find_name,
                                        const_cast<char *>(pattern));
}

std::vector<region> arms_of(tree statement)
{
    const size_t most_names = 3;
    std::map<location_t, size_t> labels_at;
    std::vector<region> arms;
    label_survey survey;

    walk_tree_without_duplicates(&SWITCH_STMT_BODY(statement), survey_labels, &survey);
    for (const std::vector<tree> &labels : survey.arms)
        for (tree label : labels)
            labels_at[text_location(label)]++;

    for (const std::vector<tree> &labels : survey.arms) {
        const position first = position_of(EXPR_LOCATION(labels[0]));
        std::string name;

        for (size_t i = 0; i < labels.size(); i++) {
            if (labels.size() > most_names && i == 1) {
                name += ", ...";
                i = labels.size() - 1;
            }
            name += (i ? ", " : "") + name_of(labels[i], SWITCH_STMT_TYPE(statement),
                                              labels_at[text_location(labels[i])] == 1);
        }
        if (first.empty())
            continue;
        if (!arms.empty())
            arms.back().last = just_before(first);
        arms.push_back({{"", name}, first, {}});
    }
    if (!arms.empty())
        arms.back().last = end_of(statement);
    return arms;
}

} // namespace tagprof
