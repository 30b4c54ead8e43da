#include "plugin/tags/regions.h"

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
std::vector<pragma> function_tags;
region_map regions;

// Function definitions with their ends, and other declarations at file scope, with none.
std::map<position, position> declarations;

unsigned identity_of(tree function)
{
    return function ? DECL_UID(function) : 0;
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
                                   "definition or a statement");
        else
            regions.add({tag.marked, tag.where, next->second});
    }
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

void add_begin(location_t pragma, tree function, const tag &marked)
{
    brackets.push_back({position_of(pragma), pragma, identity_of(function), marked, false});
}

void add_end(location_t pragma, tree function, const std::string &level)
{
    brackets.push_back({position_of(pragma), pragma, identity_of(function), {level, ""}, true});
}

void add_statement_tag(location_t pragma, const position &last, const tag &marked)
{
    regions.add({marked, position_of(pragma), last});
}

void add_function_tag(location_t pragma, const tag &marked)
{
    function_tags.push_back({position_of(pragma), pragma, 0, marked, false});
}

void add_definition(tree function, location_t end)
{
    if (!function_tags.empty() && !DECL_ARTIFICIAL(function)) {
        position &last = declarations[position_of(DECL_SOURCE_LOCATION(function))];
        if (last.empty()) // Otherwise this instantiates a template.
            last = position_of(end);
    }
}

void add_declaration(tree declaration)
{
    if (!function_tags.empty() && !DECL_ARTIFICIAL(declaration))
        declarations.emplace(position_of(DECL_SOURCE_LOCATION(declaration)), position());
}

void close_regions()
{
    static bool closed;

    if (closed)
        return;
    closed = true;
    pair_brackets();
    attach_function_tags();
    regions.close();
}

bool unit_has_pragmas()
{
    return !regions.empty() || !brackets.empty();
}

const region_map &pragma_regions()
{
    return regions;
}

} // namespace tagprof
