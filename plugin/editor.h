// Adds instructions to a finished function, and remembers which they are.
#ifndef TAGPROF_PLUGIN_EDITOR_H
#define TAGPROF_PLUGIN_EDITOR_H

#include "plugin/graph.h"

namespace tagprof
{

// A few instructions.  Those of a site are nothing but the site.
struct snippet {
    std::string text;
    unsigned clobbered = INVALID_REGNUM;
    bool is_site = false;
    dictionary_site site = {};
};

struct addition {
    uint32_t segment; // The one it is in or follows.
    snippet added;
};

using addition_map = std::map<const rtx_insn *, addition>;

// An instruction pattern that GCC prints as TEXT.
rtx assembly_pattern(const std::string &text, unsigned clobbered = INVALID_REGNUM);

class editor
{
public:
    explicit editor(const machine_graph &graph) : m_graph(graph)
    {
    }

    // Snippets for the same place run in the order in which they were added, except that those
    // of a link come before those of the segment it leads to.
    void add_to_segment(uint32_t segment, rtx_insn *after, const snippet &code);
    void add_to_link(uint32_t link, link_place place, const snippet &code);

    // Changes the instruction stream.
    addition_map commit();

private:
    using snippets = std::vector<snippet>;

    rtx_insn *emit(const snippets &code, uint32_t segment, rtx_insn *after);
    void emit_detour(const link &taken, const snippets &code, rtx_insn *barrier);
    std::vector<rtx_insn *> barriers_after_segments() const;

    const machine_graph &m_graph;
    std::map<uint32_t, std::pair<rtx_insn *, snippets>> m_in_segments;
    std::map<std::pair<uint32_t, link_place>, snippets> m_on_links;
    addition_map m_additions;
};

} // namespace tagprof

#endif
