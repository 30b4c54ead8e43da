// The forms that a site can take, and the choice among them.
//
// An inline site is fastest while it is on.  The others send control through a few instructions
// that the recorder adds elsewhere, and so cost little or nothing while they are off: a short
// no-op that becomes a jump, or a call or jump of the program's own that is given a new target.
// Where a site would spoil a live register, a saving site has code around it that keeps the value.
#ifndef TAGPROF_PLUGIN_COUNT_SITES_H
#define TAGPROF_PLUGIN_COUNT_SITES_H

#include "plugin/arch/arch.h"
#include "plugin/code/editor.h"

namespace tagprof
{

using arch::expense;

// SITE, and if it MUST_SAVE the registers that it changes, the code around it that does.
std::vector<snippet> with_saving(const snippet &site, bool must_save);

class site_chooser
{
public:
    // WORTH says how much each kind of expense matters.
    site_chooser(const machine_graph &graph, const liveness &live, const expense &worth);

    // Says that the graph's frequencies are now of a whole run, and not of one call.
    void use_whole_frequencies()
    {
        m_calls = 1;
    }

    // These are FLOW_UNCOUNTABLE where no site can go.
    double segment_cost(uint32_t segment) const;
    double link_cost(uint32_t link) const;

    // Of other code.
    double cost_in(uint32_t segment, const expense &code) const;
    double cost_on(uint32_t link, link_place place, const expense &code) const;

    void count_segment(editor &edits, uint32_t segment, uint32_t counter) const;
    void count_link(editor &edits, uint32_t link, uint32_t counter) const;

private:
    enum form {
        NONE,
        INLINE,
        SAVING,
        SHORT,
        RETARGETED_CALL,
        RETARGETED_JUMP
    };

    struct choice {
        form chosen = NONE;
        double cost = FLOW_UNCOUNTABLE;
        rtx_insn *insn = nullptr; // The one to retarget, or to put the site after.

        void consider(form candidate, double its_cost, rtx_insn *at);
    };

    static expense expense_of(form chosen);
    static std::vector<snippet> snippets_of(form chosen, uint32_t counter, double frequency);
    double cost(const expense &code, double frequency) const;
    choice for_segment(uint32_t index) const;
    choice for_link(uint32_t index) const;

    const machine_graph &m_graph;
    const liveness &m_live;
    const expense m_worth;
    double m_calls; // How much one call of the function weighs.
};

} // namespace tagprof

#endif
