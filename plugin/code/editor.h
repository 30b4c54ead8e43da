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
    turn_kind turn = TURN_KIND_COUNT; // If it is a turn, which has its needs in SITE.
    unsigned addend = INVALID_REGNUM; // What a site adds to its counter, if not one.
    double frequency = 0;             // How often a site is expected to run.
};

snippet site_snippet(site_kind kind, uint32_t counter, double frequency,
                     unsigned addend = INVALID_REGNUM);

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
    std::map<const rtx_insn *, addition> retargeted; // With a site or a turn that has no text.
    std::vector<stay> stays;
};

// Just before they are printed, gives the jumps that are sites room for any target.
void widen_retargeted_jumps();

// An instruction pattern that GCC prints as TEXT.
rtx assembly_pattern(const std::string &text, unsigned clobbered = INVALID_REGNUM);

class editor
{
public:
    // WANTS_WIDE_SITES says that the program is likely to count by tag.
    editor(const machine_graph &graph, const liveness &live, bool wants_wide_sites);

    // Keeps sites from using REG as their scratch register in a SEGMENT or on the links from it.
    void reserve(uint32_t segment, unsigned reg)
    {
        SET_HARD_REG_BIT(m_reserved[segment], reg);
    }

    // Snippets for the same place run in the order in which they were added, except that those
    // of a link come before those of the segment it leads to.
    void add_to_segment(uint32_t segment, rtx_insn *after, const snippet &code);
    void add_to_link(uint32_t link, link_place place, const snippet &code);

    // CODE follows INSN directly.
    void add_after(rtx_insn *insn, uint32_t segment, const snippet &code);

    // INSN is a call or jump of the program's own.
    void make_site_of(rtx_insn *insn, uint32_t segment, const snippet &site);

    void note_stay(const stay &noted)
    {
        m_log.stays.push_back(noted);
    }

    // Changes the instruction stream.
    void commit();

    // These two come after that.  The first makes a turn of CALL, and the second adds one after
    // INSN, which ends SEGMENT or leads it.
    void check_at_call(rtx_insn *call, uint32_t segment, uint32_t guard);
    void check_after(rtx_insn *insn, uint32_t segment, uint32_t guard);

    // So does this, which puts CODE between INSN and all that has been added after it.
    void add_now(rtx_insn *insn, uint32_t segment, const snippet &code)
    {
        emit({code}, segment, insn);
    }

    edit_log &log()
    {
        return m_log;
    }

private:
    using snippets = std::vector<snippet>;

    snippet fit(snippet code, uint32_t segment, const HARD_REG_SET &live) const;
    rtx_insn *emit(const snippets &code, uint32_t segment, rtx_insn *after);
    void emit_detour(const link &taken, const snippets &code, rtx_insn *barrier);
    std::vector<rtx_insn *> barriers_after_segments() const;

    const machine_graph &m_graph;
    const liveness &m_live;
    const bool m_wants_wide_sites;
    const HARD_REG_SET m_spoilt; // The registers that callers expect the function to change.
    std::vector<HARD_REG_SET> m_reserved;
    std::map<uint32_t, std::pair<rtx_insn *, snippets>> m_in_segments;
    std::map<std::pair<uint32_t, link_place>, snippets> m_on_links;
    std::vector<std::pair<rtx_insn *, addition>> m_after;
    edit_log m_log;
};

} // namespace tagprof

#endif
