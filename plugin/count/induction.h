// Follows the general registers through a loop, as offsets from their values at its header.
#ifndef TAGPROF_PLUGIN_COUNT_INDUCTION_H
#define TAGPROF_PLUGIN_COUNT_INDUCTION_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// In its low WIDTH bytes, a value equals what register BASE held at the header, plus OFFSET.
struct affine_value {
    unsigned base;
    int64_t offset;
    unsigned width;

    bool operator==(const affine_value &other) const
    {
        return base == other.base && offset == other.offset && width == other.width;
    }
};

// The latest comparison of 32 bits that derive from register BASE with a bound that the loop does
// not change.
struct bound_test {
    unsigned base;
    bool bound_is_constant;
    unsigned flags; // The register that has its result, or INVALID_REGNUM if a branch just made it.
};

// Those that it steps as part of an address included.
HARD_REG_SET registers_set_by(rtx_insn *insn);

// Whether INSN adds to a register another one, which is not among those CHANGED.
bool steps_by_register(const rtx_insn *insn, const HARD_REG_SET &changed);

class register_values
{
public:
    // The values at the header of a loop that sets the registers in CHANGED.
    explicit register_values(const HARD_REG_SET &changed);

    void execute(rtx_insn *insn);
    void increment(unsigned reg);
    void forget(unsigned reg);

    // Keeps what also holds in OTHER.  Returns whether anything was lost.
    bool meet(const register_values &other);

    const std::map<unsigned, affine_value> &known() const
    {
        return m_known;
    }

    const bound_test *test() const
    {
        return m_has_test ? &m_test : nullptr;
    }

private:
    bool evaluate(rtx expression, affine_value &value) const;
    bool is_bound_test(rtx varying, rtx bound, unsigned flags, bound_test &test) const;
    bool compares_with_bound(rtx comparison, unsigned flags, bound_test &test) const;

    HARD_REG_SET m_changed;
    std::map<unsigned, affine_value> m_known;
    bool m_has_test = false;
    bound_test m_test = {};
};

} // namespace tagprof

#endif
