// Adds instructions to a finished function, and remembers which they are.
#ifndef TAGPROF_PLUGIN_CODE_EDITOR_H
#define TAGPROF_PLUGIN_CODE_EDITOR_H

#include "plugin/code/graph.h"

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

// The instructions of a counted loop, from FIRST to LAST, that are all DESCRIBED alike.
struct stay {
    rtx_insn *first;
    rtx_insn *last;
    dictionary_stay described;
};

struct edit_log {
    std::map<const rtx_insn *, addition> additions;
    std::map<const rtx_insn *, uint32_t> retargeted; // The counter of each.
    std::vector<stay> stays;
};

// Just before they are printed, gives the jumps that are sites room for any target.
void widen_retargeted_jumps();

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

    // CODE follows INSN directly.
    void add_after(rtx_insn *insn, uint32_t segment, const snippet &code)
    {
        m_after.push_back({insn, {segment, code}});
    }

    // INSN is a call or jump of the program's own.
    void make_site_of(rtx_insn *insn, uint32_t counter);

    void note_stay(const stay &noted)
    {
        m_log.stays.push_back(noted);
    }

    // Changes the instruction stream.
    edit_log commit();

private:
    using snippets = std::vector<snippet>;

    rtx_insn *emit(const snippets &code, uint32_t segment, rtx_insn *after);
    void emit_detour(const link &taken, const snippets &code, rtx_insn *barrier);
    std::vector<rtx_insn *> barriers_after_segments() const;

    const machine_graph &m_graph;
    std::map<uint32_t, std::pair<rtx_insn *, snippets>> m_in_segments;
    std::map<std::pair<uint32_t, link_place>, snippets> m_on_links;
    std::vector<std::pair<rtx_insn *, addition>> m_after;
    edit_log m_log;
};

} // namespace tagprof

#endif
