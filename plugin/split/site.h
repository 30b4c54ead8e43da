// A captured call's frame, and the struct split_site that describes it to the run-time library.
#ifndef TAGPROF_PLUGIN_SPLIT_SITE_H
#define TAGPROF_PLUGIN_SPLIT_SITE_H

#include "plugin/split/annotation.h"

namespace tagprof
{

// A frame is bytes.  It has each operand, each operand's place, and the callee if that is a
// pointer of the function's own.
class frame_layout
{
public:
    explicit frame_layout(const annotation &fitted);

    // What is in the frame that BASE points to.
    tree value(tree base, size_t operand) const;
    tree place(tree base, size_t operand) const;
    tree callee(tree base, tree type) const;

    size_t offset_of_value(size_t operand) const
    {
        return m_offsets[operand];
    }

    size_t offset_of_place(size_t operand) const
    {
        return m_places + operand * sizeof(uintptr_t);
    }

    size_t size() const
    {
        return offset_of_place(m_types.size() + 1);
    }

    tree new_frame() const;

private:
    std::vector<tree> m_types;
    std::vector<size_t> m_offsets;
    size_t m_places = 0;
    size_t m_alignment = sizeof(uintptr_t);
};

// What a site adds to an operand's annotation.
struct placement {
    unsigned flags = 0;
    size_t size = 0; // Of the place, or 0 if there is none.
};

// Whether the frame has the callee, rather than each piece reading the declaration.
inline bool is_callee_in_frame(tree callee)
{
    return VAR_P(callee) && (!is_global_var(callee) || DECL_THREAD_LOCAL_P(callee));
}

// Returns the site's address.  CALL is to the declaration CALLEE.
tree new_site(const gcall *call, tree callee, const std::vector<annotation> &annotations,
              const std::vector<placement> &placements);

} // namespace tagprof

#endif
