#include "plugin/unit/points.h"

#include "plugin/common/names.h"
#include "plugin/common/paths.h"
#include "plugin/unit/unit.h"

#include "langhooks.h"

#include <xxhash.h>

namespace tagprof
{

struct function_points::numbering {
    std::string file;
    std::map<location_t, point> points;
    std::map<uint32_t, point>
        by_position; // With the stretch of the statements there, if they share one.
    uint32_t sum = 0;
    uint32_t sum_with_positions = 0;
};

namespace
{

std::map<std::string, function_points::numbering> numberings;

uint32_t position_point(location_t location, int first_line)
{
    const int columns = 128;
    const expanded_location where = expand_location(location);

    return where.line < first_line || where.line - first_line > 1 << 20
               ? 0
               : ((where.line - first_line) * columns + std::min(where.column, columns - 1)) * 2 +
                     1;
}

// The arguments of calls are left out: they often hold __LINE__.
void add_essence(const gimple *statement, std::string &essence)
{
    const gcall *call = dyn_cast<const gcall *>(statement);
    tree callee = call ? gimple_call_fndecl(call) : NULL_TREE;

    essence += char(gimple_code(statement));
    if (callee && DECL_NAME(callee))
        essence += IDENTIFIER_POINTER(DECL_NAME(callee));
    if (is_a<const gswitch *>(statement))
        essence += std::to_string(gimple_num_ops(statement));
    if (!is_gimple_assign(statement) && !is_a<const gcond *>(statement))
        return;
    essence += std::to_string(gimple_expr_code(statement));
    for (unsigned i = 0; i < gimple_num_ops(statement); i++)
        if (gimple_op(statement, i) && TREE_CODE(gimple_op(statement, i)) == INTEGER_CST)
            essence += " " + std::to_string(TREE_INT_CST_LOW(gimple_op(statement, i)));
}

class numberer
{
public:
    numberer(function_points::numbering &made, int first_line)
        : m_made(made), m_first_line(first_line)
    {
    }

    void add(const gimple *statement)
    {
        const bool is_call = is_gimple_call(statement) && !gimple_call_internal_p(statement);

        if (is_gimple_assign(statement) || is_gimple_call(statement) ||
            is_a<const gcond *>(statement) || is_a<const gswitch *>(statement)) {
            add_essence(statement, m_essence);
            if (gimple_has_location(statement) && !gimple_clobber_p(statement))
                number(get_pure_location(gimple_location(statement)),
                       is_call                            ? point::CALL
                       : is_a<const gcond *>(statement)   ? point::BRANCH
                       : is_a<const gswitch *>(statement) ? point::UNFIT
                                                          : point::PLAIN);
        }
        if (m_is_open && (is_call || is_a<const glabel *>(statement))) {
            m_stretch += 2;
            m_is_open = false;
        }
        if (is_a<const glabel *>(statement))
            m_run = m_stretch;
    }

    void finish()
    {
        m_made.sum = XXH3_64bits(m_essence.data(), m_essence.size());
        m_made.sum_with_positions =
            XXH3_64bits_withSeed(m_positions.data(), m_positions.size(), m_made.sum);
    }

private:
    // Statements that follow each other may share a location, if only one is a call or a branch.
    void merge(point &known, point::role_type role) const
    {
        if (known.role == point::UNFIT)
            return;
        if (known.stretch < m_run || (known.role != point::PLAIN && role != point::PLAIN)) {
            known.role = point::UNFIT;
        } else if (role != point::PLAIN) {
            known.stretch = m_stretch;
            known.role = role;
        }
    }

    void number(location_t location, point::role_type role)
    {
        const point fresh = {m_stretch, uint32_t(m_made.points.size()), role};
        const uint32_t position = position_point(location, m_first_line);
        const auto located = m_made.points.emplace(location, fresh);
        const auto placed = m_made.by_position.emplace(position, fresh);

        if (!located.second)
            merge(located.first->second, role);
        if (!placed.second)
            merge(placed.first->second, role);
        m_positions += std::to_string(position) + " ";
        m_is_open = true;
    }

    function_points::numbering &m_made;
    const int m_first_line;
    std::string m_essence;
    std::string m_positions;
    uint32_t m_stretch = 2;
    uint32_t m_run = 2; // The first stretch since the last label.
    bool m_is_open = false;
};

} // namespace

function_points::function_points(tree function)
    : m_first_line(DECL_SOURCE_LINE(DECL_ORIGIN(function)))
{
    const auto found = numberings.find(source_name(function));

    m_numbering = found == numberings.end() ? nullptr : &found->second;
}

point function_points::at(location_t location) const
{
    if (in_lto_p)
        return by_position(location);
    if (!m_numbering)
        return {};

    const auto found = m_numbering->points.find(get_pure_location(location));
    return found == m_numbering->points.end() ? point() : found->second;
}

point function_points::by_position(location_t location) const
{
    const uint32_t position = position_point(location, m_first_line);

    if (!m_numbering)
        return {position, position, position ? point::PLAIN : point::UNFIT};

    const auto found = m_numbering->by_position.find(position);
    return {position, position,
            position && found != m_numbering->by_position.end() ? found->second.role
                                                                : point::UNFIT};
}

bool function_points::has_checksum(uint32_t sum) const
{
    return m_numbering && (sum == m_numbering->sum || sum == m_numbering->sum_with_positions);
}

void number_points(function *fun)
{
    tree origin = DECL_ORIGIN(fun->decl);
    gimple_seq body = gimple_body(fun->decl);

    // The name must not change later, when it is mangled.
    if (lang_GNU_CXX())
        (void)DECL_ASSEMBLER_NAME(origin);
    if (is_deleting_destructor(fun->decl) || numberings.count(source_name(origin)))
        return;

    function_points::numbering &made = numberings[source_name(origin)];
    numberer statements(made, DECL_SOURCE_LINE(origin));
    made.file = DECL_SOURCE_FILE(origin) ? DECL_SOURCE_FILE(origin) : "";
    for (gimple_stmt_iterator at = gsi_start(body); !gsi_end_p(at); gsi_next(&at))
        statements.add(gsi_stmt(at));
    statements.finish();
}

void write_checksums(byte_array &out, const std::function<uint32_t(const char *)> &number,
                     uint32_t (*intern)(const char *))
{
    for (const auto &each : numberings) {
        const uint32_t name = number(each.first.c_str());
        if (name != NO_INDEX)
            dictionary_put_checksum(
                &out, {name, intern(file_name(each.second.file.c_str()).c_str()),
                       flag_generate_lto ? each.second.sum_with_positions : each.second.sum});
    }
}

} // namespace tagprof
