// What the feedback file has for the code of a function, and for each body that is inlined in it.
#ifndef TAGPROF_PLUGIN_FEEDBACK_RECORDED_H
#define TAGPROF_PLUGIN_FEEDBACK_RECORDED_H

#include "plugin/unit/points.h"

namespace tagprof
{

// These report a file that is missing or damaged as an error.  The second is for use=FILE.
bool read_feedback_file(const char *path, feedback &contents);
void read_feedback(const char *path);

// These are null without use=FILE.
const char *feedback_path();
const feedback *loaded_feedback();

// Once its points are numbered: finds FUNCTION in the feedback, or warns that it has changed.
void match_function(tree function);

struct recorded_count {
    uint64_t firm = 0;
    uint64_t loose = 0;
    bool is_recorded = false;
    bool has_firm = false;

    uint64_t sum() const
    {
        return firm + loose;
    }

    bool is_firm() const
    {
        return has_firm && loose <= firm / 10;
    }
};

// The function itself, or one inlined call in it.
class body
{
public:
    // With IS_FINAL, the function will not be inlined any more, so its own copy's counts are
    // preferred.
    body(tree function, const body *caller, location_t call, bool is_final);

    bool has_counts() const
    {
        return !m_counts.empty();
    }

    // Whether it has counts, and they are all zero.
    bool never_ran() const;

    point point_at(location_t location) const;
    recorded_count count_at(uint32_t stretch) const;

    // By symbol, for the indirect call at LOCATION; and its executions under the empty one.
    std::map<std::string, uint64_t> targets_at(location_t location) const;

    // The outermost body whose counts were recorded along with these, and so have the same scale.
    const body *leader() const;

    void dump(FILE *out) const;

private:
    bool was_called_so(const feedback_context &context) const;
    void find_contexts(bool is_final);

    tree m_function;
    const body *m_caller;
    location_t m_call;
    function_points m_points;
    std::set<uint32_t>
        m_recorded; // Its numbers in the feedback: one for each folder it was built in.
    unsigned m_depth;
    unsigned m_matched = 0; // How many of its callers the contexts have.
    bool m_is_by_position = false;
    std::vector<const feedback_context *> m_contexts;
    std::map<uint32_t, recorded_count> m_counts;
};

// Those of the current function.
class body_finder
{
public:
    explicit body_finder(bool is_final);

    const body &own() const
    {
        return m_bodies.front();
    }

    const body &of(const gimple *statement)
    {
        return *of(gimple_block(statement));
    }

    void dump(FILE *out) const;

private:
    const body *of(tree block);

    const bool m_is_final;
    std::deque<body> m_bodies;
    std::map<tree, const body *> m_known;
};

} // namespace tagprof

#endif
