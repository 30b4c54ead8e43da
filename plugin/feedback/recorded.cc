#include "plugin/feedback/recorded.h"

#include "plugin/common/names.h"
#include "plugin/common/paths.h"
#include "plugin/unit/unit.h"

#include "langhooks.h"

namespace tagprof
{
namespace
{

feedback loaded;
const char *loaded_path;
std::multimap<std::string, uint32_t> by_name;
std::map<std::string, uint32_t> matches; // Of this unit's functions, by their names.
std::set<std::string> changed;

const char *readable_name(tree function)
{
    return lang_hooks.decl_printable_name(function, 2);
}

bool has_any_count(const feedback_context *context)
{
    return std::any_of(context->counts.items, context->counts.items + context->counts.count,
                       [](const feedback_count &each) { return each.count > 0; });
}

} // namespace

void read_feedback(const char *path)
{
    FILE *in = fopen(path, "r");
    failure why;

    if (!in) {
        error("tagprof: cannot read the feedback %qs: %m", path);
        return;
    }
    if (!feedback_read(&loaded, in, &why))
        error("tagprof: cannot use the feedback %qs: %s", path, why.message);
    fclose(in);
    loaded_path = path;
    for (uint32_t i = 0; i < loaded.functions.count; i++)
        by_name.emplace(loaded.functions.items[i].name, i);
}

const char *feedback_path()
{
    return loaded_path;
}

const feedback *loaded_feedback()
{
    return loaded_path ? &loaded : nullptr;
}

void match_function(tree function)
{
    const std::string name = source_name(function);
    const std::string file =
        DECL_SOURCE_FILE(function) ? lbasename(file_name(DECL_SOURCE_FILE(function)).c_str()) : "";
    const function_points points(function);
    const auto namesakes = by_name.equal_range(name);
    bool has_changed = false;

    if (matches.count(name) || changed.count(name) || is_deleting_destructor(function))
        return;
    for (auto each = namesakes.first; each != namesakes.second; ++each) {
        const feedback_function &recorded = loaded.functions.items[each->second];
        const uint32_t *sums = recorded.checksums.items;

        if (std::none_of(sums, sums + recorded.checksums.count,
                         [&](uint32_t sum) { return points.has_checksum(sum); }))
            has_changed |=
                recorded.checksums.count && (TREE_PUBLIC(function) || file == recorded.file);
        else if (!matches.count(name) || file == recorded.file)
            matches[name] = each->second;
    }
    if (!has_changed || matches.count(name))
        return;
    changed.insert(name);
    // Those that GCC makes up change with the user's.
    if (!DECL_ARTIFICIAL(function) || DECL_LAMBDA_FUNCTION_P(function))
        warning_at(
            DECL_SOURCE_LOCATION(function), OPT_Wmissing_profile,
            "tagprof: %qD has changed since %qs was recorded, and is left to the estimates of GCC",
            function, loaded_path);
}

body::body(tree function, const body *caller, location_t call, bool is_final)
    : m_function(function), m_caller(caller), m_call(call), m_points(function),
      m_recorded(matches.count(source_name(function)) ? matches[source_name(function)] : NO_INDEX),
      m_depth(caller ? caller->m_depth + 1 : 0)
{
    if (m_recorded != NO_INDEX)
        find_contexts(is_final);
    for (const feedback_context *context : m_contexts) {
        ARRAY_EACH (count, &context->counts) {
            recorded_count &sum = m_counts[count->point];
            (count->is_firm ? sum.firm : sum.loose) += count->count;
            sum.is_recorded = true;
            sum.has_firm |= count->is_firm;
            m_is_by_position |= count->point % 2;
        }
    }
}

bool body::was_called_so(const feedback_context &context) const
{
    return context.caller != NO_INDEX &&
           loaded.contexts.items[context.caller].function == m_caller->m_recorded &&
           context.call_point == (context.call_point % 2 ? m_caller->m_points.by_position(m_call)
                                                         : m_caller->m_points.at(m_call))
                                     .stretch;
}

void body::find_contexts(bool is_final)
{
    // Each context, with that of the outermost caller that it has been compared with.
    using candidates = std::vector<std::pair<const feedback_context *, const feedback_context *>>;
    candidates best;
    candidates longer;

    ARRAY_EACH (index, &loaded.functions.items[m_recorded].contexts)
        best.emplace_back(&loaded.contexts.items[*index], &loaded.contexts.items[*index]);
    for (const body *callee = this; callee->m_caller; callee = callee->m_caller, m_matched++) {
        for (const auto &each : best)
            if (callee->was_called_so(*each.second))
                longer.emplace_back(each.first, &loaded.contexts.items[each.second->caller]);
        if (longer.empty())
            break;
        best = std::exchange(longer, {});
    }

    auto is_in_own_copy = [](const candidates::value_type &each) {
        return each.second->caller == NO_INDEX;
    };
    const bool prefers_own_copy =
        is_final && m_matched == m_depth &&
        std::any_of(best.begin(), best.end(), [&](const candidates::value_type &each) {
            return is_in_own_copy(each) && has_any_count(each.second);
        });
    for (const auto &each : best)
        if (!prefers_own_copy || is_in_own_copy(each))
            m_contexts.push_back(each.first);
}

bool body::never_ran() const
{
    return has_counts() && std::none_of(m_contexts.begin(), m_contexts.end(), has_any_count);
}

point body::point_at(location_t location) const
{
    return m_is_by_position ? m_points.by_position(location) : m_points.at(location);
}

recorded_count body::count_at(uint32_t stretch) const
{
    const auto found = m_counts.find(stretch);

    return found == m_counts.end() ? recorded_count() : found->second;
}

std::map<std::string, uint64_t> body::targets_at(location_t location) const
{
    const uint32_t stretch = point_at(location).stretch;
    std::map<std::string, uint64_t> targets;

    for (const feedback_context *context : m_contexts) {
        uint64_t executions = 0;
        ARRAY_EACH (target, &context->targets) {
            if (target->point == stretch) {
                targets[target->symbol] += target->count;
                executions = target->executions;
            }
        }
        targets[""] += executions;
    }
    return targets;
}

const body *body::leader() const
{
    // The counts of calls that share a location are recorded as one.
    const bool follows = m_caller && m_matched == m_caller->m_matched + 1 &&
                         m_caller->m_points.at(m_call).role == point::CALL;

    return follows ? m_caller->leader() : this;
}

void body::dump(FILE *out) const
{
    fprintf(out, ";; %s", readable_name(m_function));
    for (const body *callee = this; callee->m_caller; callee = callee->m_caller)
        fprintf(out, " in %s:%d", readable_name(callee->m_caller->m_function),
                LOCATION_LINE(callee->m_call));
    if (!has_counts())
        fprintf(out, ": GCC's estimate, since %s\n",
                changed.count(source_name(m_function)) ? "it has changed" : "it has no counts");
    else if (!m_matched)
        fputs(": the function's own counts\n", out);
    else if (m_matched == m_depth)
        fputs(": the counts of this chain\n", out);
    else
        fprintf(out, ": the counts of a suffix of this chain, with %u of its %u calls\n", m_matched,
                m_depth);
}

body_finder::body_finder(bool is_final) : m_is_final(is_final)
{
    m_bodies.emplace_back(current_function_decl, nullptr, UNKNOWN_LOCATION, is_final);
    m_known[NULL_TREE] = &own();
}

const body *body_finder::of(tree block)
{
    if (block && TREE_CODE(block) != BLOCK)
        block = NULL_TREE;
    if (m_known.count(block))
        return m_known[block];

    const body *found = of(BLOCK_SUPERCONTEXT(block));
    if (tree function = function_inlined_as(block)) {
        m_bodies.emplace_back(function, found, BLOCK_SOURCE_LOCATION(block), m_is_final);
        found = &m_bodies.back();
    }
    return m_known[block] = found;
}

void body_finder::dump(FILE *out) const
{
    for (const body &each : m_bodies)
        each.dump(out);
}

} // namespace tagprof
