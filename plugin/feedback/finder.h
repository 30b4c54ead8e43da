// Finds the segments of machine code that tell how often each point of the source ran.
#ifndef TAGPROF_PLUGIN_FEEDBACK_FINDER_H
#define TAGPROF_PLUGIN_FEEDBACK_FINDER_H

#include "plugin/code/graph.h"
#include "plugin/unit/points.h"

namespace tagprof
{

// After the loop vectoriser.
void note_vectorised_loops(function *fun);

class point_finder
{
public:
    explicit point_finder(const machine_graph &graph) : m_graph(graph)
    {
    }

    // In the order of their numbers.
    void add_frame(tree function)
    {
        m_frames.emplace_back(function);
    }

    point at(uint32_t frame, location_t location) const
    {
        return m_frames[frame].at(location);
    }

    void add(const rtx_insn *insn, uint32_t frame, uint32_t segment);
    void describe(dictionary_function &described) const;

private:
    // What a segment has of a statement.
    struct share {
        uint32_t lanes = 1;
        uint32_t stored = 0; // Elements.

        uint32_t times() const
        {
            return stored ? stored : lanes;
        }
    };

    // The copies of a stretch's call or branch, and of each of its other statements.
    struct copies {
        std::vector<uint32_t> firm;
        std::map<uint32_t, std::map<uint32_t, share>> loose; // By statement and segment.
        bool is_vectorised = false;
    };

    bool continues_test(const rtx_insn *jump, uint32_t segment) const;
    uint32_t lanes_in(uint32_t segment) const;
    const std::map<uint32_t, share> &busiest(const copies &found) const;

    const machine_graph &m_graph;
    std::vector<function_points> m_frames;
    std::map<std::pair<uint32_t, uint32_t>, copies> m_copies; // By frame and stretch.
};

} // namespace tagprof

#endif
