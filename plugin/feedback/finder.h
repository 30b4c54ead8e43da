// Finds the segments of machine code that tell how often each point of the source ran.
#ifndef TAGPROF_PLUGIN_FEEDBACK_FINDER_H
#define TAGPROF_PLUGIN_FEEDBACK_FINDER_H

#include "plugin/feedback/points.h"
#include "plugin/graph.h"

namespace tagprof
{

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
    // The copies of a stretch's call or branch, and of each of its other statements.
    struct copies {
        std::vector<uint32_t> firm;
        std::map<uint32_t, std::set<uint32_t>> loose;
    };

    bool continues_test(const rtx_insn *jump, uint32_t segment) const;
    std::vector<uint32_t> busiest(const copies &found) const;

    const machine_graph &m_graph;
    std::vector<function_points> m_frames;
    std::map<std::pair<uint32_t, uint32_t>, copies> m_copies; // By frame and stretch.
};

} // namespace tagprof

#endif
