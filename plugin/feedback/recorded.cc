#include "plugin/feedback/recorded.h"

#include "plugin/common/names.h"
#include "plugin/common/paths.h"
#include "plugin/unit/unit.h"

#include "langhooks.h"

extern "C" {
#include "lib/format/source.h"
}

namespace tagprof
{
namespace
{

feedback loaded;
const char *loaded_path;
std::multimap<std::string, uint32_t> by_name;
std::map<std::string, std::set<uint32_t>> matches; // Of this unit's functions, by their names.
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

// Those of CANDIDATES whose files are most like that of FUNCTION.  The folder of the build may have
// changed, so paths are compared from their ends.  *LIKENESS is 0 if not even the last parts agree.
std::vector<uint32_t> nearest(tree function, const std::vector<uint32_t> &candidates,
                              unsigned *likeness)
{
    const char *file = DECL_SOURCE_FILE(function);
    const std::string path = file ? resolved_file_name(file) : "";
    std::vector<uint32_t> best;

    *likeness = 0;
    for (uint32_t each : candidates) {
        const unsigned parts = source_shared_parts(path.c_str(), loaded.functions.items[each].file);
        if (parts > *likeness)
            best.clear();
        if (parts >= *likeness)
            best.push_back(each);
        *likeness = std::max(*likeness, parts);
    }
    return best;
}

// With -flto, checksums come from the compiler and counts from the linker, and the two spell a file
// differently if only one had a prefix map.  If the MATCHED have no counts, adds the nearest of the
// CANDIDATES, which have no checksums.
void adopt_counts(tree function, const std::vector<uint32_t> &candidates,
                  std::set<uint32_t> &matched)
{
    unsigned likeness;
    const std::vector<uint32_t> found = nearest(function, candidates, &likeness);

    if (likeness && std::none_of(matched.begin(), matched.end(), [](uint32_t each) {
            return loaded.functions.items[each].contexts.count > 0;
        }))
        matched.insert(found.begin(), found.end());
}

} // namespace

bool read_feedback_file(const char *path, feedback &contents)
{
    FILE *in = fopen(path, "r");
    failure why;

    if (!in) {
        error("tagprof: cannot read the feedback %qs: %m", path);
        return false;
    }

    const bool is_whole = feedback_read(&contents, in, &why);
    if (!is_whole)
        error("tagprof: cannot use the feedback %qs: %s", path, why.message);
    fclose(in);
    return is_whole;
}

void read_feedback(const char *path)
{
    read_feedback_file(path, loaded);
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
    const function_points points(function);
    std::vector<uint32_t> with_checksums;
    std::vector<uint32_t> with_counts;

    if (matches.count(name) || changed.count(name) || is_deleting_destructor(function))
        return;
    for (auto each = by_name.lower_bound(name); each != by_name.upper_bound(name); ++each) {
        if (loaded.functions.items[each->second].checksums.count)
            with_checksums.push_back(each->second);
        else
            with_counts.push_back(each->second);
    }

    unsigned likeness;
    const std::vector<uint32_t> namesakes = nearest(function, with_checksums, &likeness);
    for (uint32_t each : namesakes) {
        const index_array &sums = loaded.functions.items[each].checksums;
        if (std::any_of(sums.items, sums.items + sums.count,
                        [&](uint32_t sum) { return points.has_checksum(sum); }))
            matches[name].insert(each);
    }
    if (matches.count(name))
        adopt_counts(function, with_counts, matches[name]);
    if (matches.count(name) || namesakes.empty() || (!likeness && !TREE_PUBLIC(function)))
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
      m_depth(caller ? caller->m_depth + 1 : 0)
{
    if (matches.count(source_name(function))) {
        m_recorded = matches[source_name(function)];
        find_contexts(is_final);
    }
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
           m_caller->m_recorded.count(loaded.contexts.items[context.caller].function) &&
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

    for (uint32_t recorded : m_recorded)
        ARRAY_EACH (index, &loaded.functions.items[recorded].contexts)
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
