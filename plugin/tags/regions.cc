#include "plugin/tags/regions.h"

#include "plugin/common/precompiled.h"
#include "plugin/tags/coroutines.h"

namespace tagprof
{
namespace
{

struct pragma {
    position where;
    location_t location;
    unsigned function; // The enclosing function's DECL_UID, or 0.
    tag marked;
    bool is_end;
};

std::vector<pragma> brackets; // Each begin and end.
bool has_outer_bracket;       // Outside functions.
std::set<position> prototypes;
std::vector<pragma> function_tags;
region_map regions;

// Function definitions with their ends, classes with this, and other declarations at file scope,
// with none.
const position END_OF_CLASS = {MAX_LOCATION_T};
std::map<position, position> declarations;
std::multimap<position, region> class_tags; // By where the class is defined.
std::map<unsigned, region_list> members;    // By DECL_UID.

void note_pragma(std::vector<pragma> &list, const char *topic, const pragma &added)
{
    list.push_back(added);
    remember(topic, {std::to_string(added.location), std::to_string(added.function),
                     added.marked.level, added.marked.name});
}

void recall_pragmas(std::vector<pragma> &list, const char *topic)
{
    for (const fact &each : recall(topic)) {
        const location_t location = strtoull(each[0].c_str(), nullptr, 10);

        list.push_back({position_of(location),
                        location,
                        unsigned(strtoul(each[1].c_str(), nullptr, 10)),
                        {each[2], each[3]},
                        each[3].empty()});
    }
}

// A template's first definition stands for its instances.
void note_declaration(const position &where, const position &last)
{
    position &known = declarations[where];

    if (known.empty()) {
        known = last;
        remember("declarations", {spell_position(where), spell_position(last)});
    }
}

void recall_header()
{
    static bool is_done;

    if (std::exchange(is_done, true) || is_precompiling())
        return;
    recall_pragmas(brackets, "brackets");
    recall_pragmas(function_tags, "function tags");
    for (const fact &each : recall("declarations"))
        note_declaration(read_position(each[0]), read_position(each[1]));
    for (const fact &each : recall("statement tags"))
        regions.add({{each[0], each[1]}, read_position(each[2]), read_position(each[3])});
}

unsigned identity_of(tree function)
{
    return function ? DECL_UID(function) : 0;
}

// Whether it may matter where the declarations are.
bool has_outer_pragmas()
{
    return !function_tags.empty() || has_outer_bracket;
}

// A header's prototypes are not where their functions' code is.
void warn_if_idle(const pragma &begin, const pragma &end)
{
    const auto first = declarations.lower_bound(begin.where);
    const auto last = declarations.lower_bound(end.where);

    if (!begin.function && first != last &&
        std::all_of(
            first, last,
            [](const auto &each) { return each.second.empty() || each.second == END_OF_CLASS; }) &&
        prototypes.lower_bound(begin.where) != prototypes.lower_bound(end.where))
        warning_at(
            begin.location, 0,
            "tagprof: the tag %qs covers no code, since no function is defined in its region",
            begin.marked.name.substr(0, begin.marked.name.find(PARAMETER_MARK)).c_str());
}

// Pairs END with the innermost of the OPEN regions.
void close_bracket(std::vector<const pragma *> &open, const pragma &end)
{
    const char *level = end.marked.level.c_str();
    auto found = std::find_if(open.rbegin(), open.rend(), [&](const pragma *begin) {
        return begin->marked.level == end.marked.level;
    });

    if (found == open.rend()) {
        error_at(end.location, "%<#pragma tagprof end(%s)%> has no matching %<begin%>", level);
        return;
    }

    const pragma &begin = **found;
    if (found != open.rbegin()) {
        error_at(end.location, "%<#pragma tagprof end(%s)%> crosses a region of level %qs", level,
                 open.back()->marked.level.c_str());
        inform(open.back()->location, "that region begins here, and must end first");
    } else if (begin.function != end.function) {
        error_at(end.location,
                 "%<#pragma tagprof end(%s)%> and its %<begin%> must be in the same function, or "
                 "both outside functions",
                 level);
        inform(begin.location, "the region begins here");
    }
    warn_if_idle(begin, end);
    regions.add({begin.marked, begin.where, end.where});
    open.erase(std::next(found).base());
}

void pair_brackets()
{
    std::vector<const pragma *> open;

    std::stable_sort(brackets.begin(), brackets.end(),
                     [](const pragma &a, const pragma &b) { return a.where < b.where; });
    for (const pragma &bracket : brackets) {
        if (bracket.is_end)
            close_bracket(open, bracket);
        else
            open.push_back(&bracket);
    }
    for (const pragma *begin : open)
        error_at(begin->location, "%<#pragma tagprof begin(%s, ...)%> has no matching %<end%>",
                 begin->marked.level.c_str());
}

void attach_function_tags()
{
    for (const pragma &tag : function_tags) {
        auto next = declarations.lower_bound(tag.where);
        if (next == declarations.end() || next->second.empty())
            error_at(tag.location, "%<#pragma tagprof tag%> must be followed by a function "
                                   "definition, a class or a statement");
        else if (next->second == END_OF_CLASS)
            class_tags.emplace(next->first, region{tag.marked, tag.where, END_OF_CLASS});
        else
            regions.add({tag.marked, tag.where, next->second});
    }
}

region_list find_class_regions(tree function)
{
    region_list open;

    for (tree scope = DECL_CONTEXT(function); scope; scope = TYPE_P(scope)   ? TYPE_CONTEXT(scope)
                                                             : DECL_P(scope) ? DECL_CONTEXT(scope)
                                                                             : NULL_TREE) {
        if (!TYPE_P(scope) || !TYPE_STUB_DECL(scope))
            continue;

        const auto own =
            class_tags.equal_range(position_of(DECL_SOURCE_LOCATION(TYPE_STUB_DECL(scope))));
        auto place = open.begin();
        for (auto each = own.first; each != own.second; ++each)
            place = open.insert(place, &each->second) + 1;
    }
    return open;
}

// With -flto, GCC will soon forget the class of each function.
void attach_class_tags()
{
    cgraph_node *node;

    if (!class_tags.empty())
        FOR_EACH_DEFINED_FUNCTION(node)
    members[DECL_UID(node->decl)] = find_class_regions(node->decl);
}

// The position after LAST and before any other token's.
position just_after(position last)
{
    last.push_back(MAX_LOCATION_T);
    return last;
}

} // namespace

void region_map::close()
{
    std::multimap<position, const region *> boundaries;
    region_list open;

    for (const region &each : m_regions) {
        boundaries.emplace(each.first, &each);
        boundaries.emplace(just_after(std::max(each.first, each.last)), &each);
    }
    for (const auto &boundary : boundaries) {
        auto found = std::find(open.begin(), open.end(), boundary.second);
        if (found == open.end())
            open.push_back(boundary.second);
        else
            open.erase(found);
        m_in_force[boundary.first] = open;
    }
}

position position_of(location_t location)
{
    position path;

    location = get_pure_location(location);
    while (linemap_location_from_macro_expansion_p(line_table, location)) {
        const line_map_macro *map = linemap_check_macro(linemap_lookup(line_table, location));
        path.push_back(location - MAP_START_LOCATION(map));
        location = get_pure_location(macro_expansion_point(map));
    }
    if (location < RESERVED_LOCATION_COUNT)
        return {};
    path.push_back(location);
    std::reverse(path.begin(), path.end());
    return path;
}

// A lambda that is instantiated with a template ends where it starts.
position last_position_of(const function *fun)
{
    const position last = position_of(end_of_function(fun));

    return last > position_of(DECL_SOURCE_LOCATION(fun->decl)) || !DECL_LAMBDA_FUNCTION_P(fun->decl)
               ? last
               : position{MAX_LOCATION_T};
}

std::string spell_position(const position &where)
{
    std::string text;

    for (location_t each : where)
        text += std::to_string(each) + " ";
    return text;
}

position read_position(const std::string &text)
{
    position where;
    char *end;

    for (const char *at = text.c_str(); *at; at = end + 1)
        where.push_back(strtoull(at, &end, 10));
    return where;
}

void add_begin(location_t pragma, tree function, const tag &marked)
{
    has_outer_bracket |= !function;
    note_pragma(brackets, "brackets",
                {position_of(pragma), pragma, identity_of(function), marked, false});
}

void add_end(location_t pragma, tree function, const std::string &level)
{
    note_pragma(brackets, "brackets",
                {position_of(pragma), pragma, identity_of(function), {level, ""}, true});
}

void add_statement_tag(location_t pragma, const position &last, const tag &marked)
{
    regions.add({marked, position_of(pragma), last});
    remember("statement tags", {marked.level, marked.name, spell_position(position_of(pragma)),
                                spell_position(last)});
}

void add_function_tag(location_t pragma, const tag &marked)
{
    note_pragma(function_tags, "function tags", {position_of(pragma), pragma, 0, marked, false});
}

void add_definition(tree function, location_t end)
{
    if (has_outer_pragmas() && !DECL_ARTIFICIAL(function))
        note_declaration(position_of(DECL_SOURCE_LOCATION(function)), position_of(end));
}

void add_declaration(tree declaration)
{
    if (has_outer_bracket && TREE_CODE(declaration) == FUNCTION_DECL &&
        !DECL_ARTIFICIAL(declaration))
        prototypes.insert(position_of(DECL_SOURCE_LOCATION(declaration)));
    if (has_outer_pragmas() && !DECL_ARTIFICIAL(declaration))
        note_declaration(position_of(DECL_SOURCE_LOCATION(declaration)), {});
}

void add_class(tree type)
{
    if (has_outer_pragmas() && RECORD_OR_UNION_TYPE_P(type) && TYPE_STUB_DECL(type))
        note_declaration(position_of(DECL_SOURCE_LOCATION(TYPE_STUB_DECL(type))), END_OF_CLASS);
}

void close_regions()
{
    static bool closed;

    if (closed)
        return;
    closed = true;
    recall_header();
    pair_brackets();
    attach_function_tags();
    attach_class_tags();
    regions.close();
}

bool unit_has_pragmas()
{
    recall_header();
    return !regions.empty() || !brackets.empty() || !function_tags.empty();
}

const region_map &pragma_regions()
{
    return regions;
}

region_list class_regions(tree function)
{
    const auto found = members.find(DECL_UID(function));

    return found != members.end() ? found->second : region_list();
}

} // namespace tagprof
