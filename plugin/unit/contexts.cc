#include "plugin/unit/contexts.h"

namespace tagprof
{
namespace
{

// The space keeps it apart from any name in a program.
const char carrier[] = "tagprof tags";

std::vector<const std::vector<tag> *> contexts;
std::map<std::vector<tag>, context> context_numbers;
std::vector<std::string> levels;

// Spelled tags are the carrier's name and then items: a kind, a length, a colon and a text.
// They include the order of the levels, for a link-time compiler that saw no pragma.
enum item_kind {
    DECLARED_LEVEL = 'D',
    LEVEL = 'L',
    NAME = 'N',
    YIELDING_NAME = 'Y',
    WITHIN = 'W'
};

std::string item(item_kind kind, const std::string &text)
{
    return char(kind) + std::to_string(text.size()) + ':' + text;
}

context own_context(tree block)
{
    if (inlined_function_outer_scope_p(block)) {
        tree origin = block_ultimate_origin(block);
        return origin && TREE_CODE(origin) == FUNCTION_DECL ? function_context(origin) : 0;
    }
    for (tree variable = BLOCK_VARS(block); variable; variable = DECL_CHAIN(variable))
        if (VAR_P(variable) && DECL_HAS_VALUE_EXPR_P(variable) && DECL_NAME(variable))
            if (context tags = read_spelling(IDENTIFIER_POINTER(DECL_NAME(variable))))
                return tags;
    return 0;
}

bool has_tags(block_contexts &known, tree block)
{
    for (; block; block = BLOCK_CHAIN(block))
        if (known(block) || has_tags(known, BLOCK_SUBBLOCKS(block)))
            return true;
    return false;
}

std::vector<std::string> path_of(const tag &inner)
{
    std::vector<std::string> path = inner.within;

    path.push_back(inner.name);
    return path;
}

} // namespace

std::string spell(context tags)
{
    std::string text = carrier;

    for (const std::string &level : levels)
        text += item(DECLARED_LEVEL, level);
    for (const tag &each : tags_of(tags)) {
        text += item(LEVEL, each.level) + item(each.yields ? YIELDING_NAME : NAME, each.name);
        for (const std::string &name : each.within)
            text += item(WITHIN, name);
    }
    return text;
}

context read_spelling(const char *text)
{
    std::vector<std::string> order;
    std::vector<tag> tags;

    if (strncmp(text, carrier, strlen(carrier)) != 0)
        return 0;
    for (text += strlen(carrier); *text;) {
        char kind = *text;
        char *colon;
        size_t length = strtoul(text + 1, &colon, 10);
        std::string value(colon + 1, length);

        if (kind == DECLARED_LEVEL)
            order.push_back(value);
        else if (kind == LEVEL)
            tags.push_back({value, ""});
        else if (kind == WITHIN)
            tags.back().within.push_back(value);
        else
            tags.back() = {tags.back().level, value, kind == YIELDING_NAME};
        text = colon + 1 + length;
    }
    declare_levels(order);
    return context_of(tags);
}

// A block repeats the tags of its function, so the two paths may overlap.
void enclose(tag &inner, const tag &outer)
{
    const std::vector<std::string> own = path_of(inner);
    std::vector<std::string> path = path_of(outer);
    size_t shared = std::min(own.size(), path.size());

    while (!std::equal(own.begin(), own.begin() + shared, path.end() - shared))
        shared--;
    path.insert(path.end(), own.begin() + shared, own.end());
    path.pop_back();
    inner.within = path;
}

context context_of(std::vector<tag> tags)
{
    if (contexts.empty())
        contexts.push_back(&context_numbers.emplace(std::vector<tag>(), 0).first->first);
    std::sort(tags.begin(), tags.end());

    auto entry = context_numbers.emplace(std::move(tags), contexts.size());
    if (entry.second)
        contexts.push_back(&entry.first->first);
    return entry.first->second;
}

const std::vector<tag> &tags_of(context tags)
{
    return *contexts[tags ? tags : context_of({})];
}

size_t context_count()
{
    return std::max<size_t>(contexts.size(), 1);
}

context nest(context outer, context inner)
{
    if (!outer || !inner)
        return outer | inner;

    std::vector<tag> tags = tags_of(inner);
    for (const tag &each : tags_of(outer)) {
        const auto same = std::find_if(tags.begin(), tags.end(),
                                       [&](const tag &other) { return other.level == each.level; });
        if (same == tags.end())
            tags.push_back(each);
        else
            enclose(*same, each);
    }
    return context_of(tags);
}

level_set levels_of(context tags)
{
    static std::map<std::string, size_t> numbers;
    level_set found = 0;

    for (const tag &each : tags_of(tags))
        found |= level_set(1) << std::min<size_t>(
                     numbers.emplace(each.level, numbers.size()).first->second, 63);
    return found;
}

bool covers(level_set own, context held)
{
    return held != UNKNOWN_CONTEXT && (levels_of(held) & ~(own & ALL_LEVELS)) == 0;
}

bool declare_levels(const std::vector<std::string> &declared)
{
    size_t before = levels.size();

    for (auto level = declared.rbegin(); level != declared.rend(); ++level) {
        size_t found = std::find(levels.begin(), levels.end(), *level) - levels.begin();
        if (found == levels.size())
            levels.insert(levels.begin() + before, *level);
        else if (found > before)
            return false;
        else
            before = found;
    }
    return true;
}

const std::vector<std::string> &declared_levels()
{
    return levels;
}

// Clones and inlined bodies lead back to their origin, so that is where the attribute goes.
void attach_to_function(tree function, context tags)
{
    std::string text = spell(tags);
    tree argument = build_tree_list(NULL_TREE, build_string(text.size() + 1, text.c_str()));
    tree origin = DECL_ORIGIN(function);

    DECL_ATTRIBUTES(origin) = tree_cons(get_identifier(carrier), argument, DECL_ATTRIBUTES(origin));
}

context function_context(tree function)
{
    tree attribute = lookup_attribute(carrier, DECL_ATTRIBUTES(DECL_ORIGIN(function)));

    return attribute ? read_spelling(TREE_STRING_POINTER(TREE_VALUE(TREE_VALUE(attribute)))) : 0;
}

tree new_tagged_block(tree parent, context tags)
{
    tree variable = build_decl(UNKNOWN_LOCATION, VAR_DECL, get_identifier(spell(tags).c_str()),
                               integer_type_node);
    tree block = make_node(BLOCK);

    DECL_CONTEXT(variable) = current_function_decl;
    DECL_ARTIFICIAL(variable) = true;
    DECL_IGNORED_P(variable) = true;
    // GCC gives such a variable no storage, and never prunes the block that declares it.
    SET_DECL_VALUE_EXPR(variable, integer_zero_node);
    DECL_HAS_VALUE_EXPR_P(variable) = true;

    BLOCK_VARS(block) = variable;
    BLOCK_SUPERCONTEXT(block) = parent;
    BLOCK_CHAIN(block) = BLOCK_SUBBLOCKS(parent);
    BLOCK_SUBBLOCKS(parent) = block;
    TREE_USED(block) = true;
    return block;
}

bool has_tags(const function *fun)
{
    block_contexts known;

    return has_tags(known, DECL_INITIAL(fun->decl));
}

context inlined_under(const gimple *statement)
{
    tree block = gimple_block(statement);

    while (block && TREE_CODE(block) == BLOCK && !inlined_function_outer_scope_p(block))
        block = BLOCK_SUPERCONTEXT(block);
    return block && TREE_CODE(block) == BLOCK ? block_contexts()(BLOCK_SUPERCONTEXT(block)) : 0;
}

context block_contexts::operator()(tree block)
{
    if (!block || TREE_CODE(block) != BLOCK)
        block = NULL_TREE;

    auto known = m_known.find(block);
    if (known != m_known.end())
        return known->second;

    context tags = block ? nest((*this)(BLOCK_SUPERCONTEXT(block)), own_context(block))
                         : function_context(current_function_decl);
    m_known.emplace(block, tags);
    return tags;
}

} // namespace tagprof
