#include "plugin/count/induction.h"

#include "plugin/arch/arch.h"

namespace tagprof
{
namespace
{

// Keeps offsets within an instruction's displacement, and a counter from overflowing.
const int64_t largest_offset = 1 << 16;

unsigned width_of(rtx expression)
{
    return GET_MODE(expression) == DImode ? 8 : GET_MODE(expression) == SImode ? 4 : 0;
}

// A site may change the others where the program has no more use for them.
bool is_followed(unsigned reg)
{
    return TEST_HARD_REG_BIT(reg_class_contents[GENERAL_REGS] & ~arch::site_clobbers(), reg);
}

// Each register that INSN steps as part of an address, with its new value.
std::map<unsigned, rtx> address_steps(rtx_insn *insn)
{
    std::map<unsigned, rtx> steps;

    for_each_inc_dec(
        PATTERN(insn),
        [](rtx, rtx, rtx stepped, rtx from, rtx amount, void *found) {
            (*static_cast<std::map<unsigned, rtx> *>(found))[REGNO(stepped)] =
                amount ? gen_rtx_PLUS(GET_MODE(stepped), from, amount) : from;
            return 0;
        },
        &steps);
    return steps;
}

} // namespace

HARD_REG_SET registers_set_by(rtx_insn *insn)
{
    HARD_REG_SET stored;

    find_all_hard_reg_sets(insn, &stored, false);
    for (const auto &step : address_steps(insn))
        SET_HARD_REG_BIT(stored, step.first);
    return stored;
}

bool steps_by_register(const rtx_insn *insn, const HARD_REG_SET &changed)
{
    rtx set = single_set(insn);

    if (!set || !REG_P(SET_DEST(set)) || !width_of(SET_DEST(set)))
        return false;

    rtx sum = SET_SRC(set);
    auto steps = [&](rtx from, rtx step) {
        return rtx_equal_p(from, SET_DEST(set)) && REG_P(step) &&
               !TEST_HARD_REG_BIT(changed, REGNO(step));
    };
    return (GET_CODE(sum) == PLUS || GET_CODE(sum) == MINUS) &&
           (steps(XEXP(sum, 0), XEXP(sum, 1)) || steps(XEXP(sum, 1), XEXP(sum, 0)));
}

register_values::register_values(const HARD_REG_SET &changed) : m_changed(changed)
{
    for (unsigned reg = 0; reg < FIRST_PSEUDO_REGISTER; reg++)
        if (TEST_HARD_REG_BIT(changed, reg) && !fixed_regs[reg] && is_followed(reg))
            m_known[reg] = {reg, 0, 8};
}

bool register_values::evaluate(rtx expression, affine_value &value) const
{
    if (!width_of(expression))
        return false;

    switch (GET_CODE(expression)) {
    case REG:
        if (!m_known.count(REGNO(expression)))
            return false;
        value = m_known.at(REGNO(expression));
        break;
    case PLUS:
        if (!CONST_INT_P(XEXP(expression, 1)) ||
            !IN_RANGE(INTVAL(XEXP(expression, 1)), -largest_offset, largest_offset) ||
            !evaluate(XEXP(expression, 0), value))
            return false;
        value.offset += INTVAL(XEXP(expression, 1));
        break;
    case SIGN_EXTEND:
    case ZERO_EXTEND:
        if (!evaluate(XEXP(expression, 0), value))
            return false;
        break;
    default:
        return false;
    }
    value.width = std::min(value.width, width_of(expression));
    return IN_RANGE(value.offset, -largest_offset, largest_offset);
}

bool register_values::is_bound_test(rtx varying, rtx bound, unsigned flags, bound_test &test) const
{
    affine_value value = {};

    if (GET_MODE(varying) != SImode || !evaluate(varying, value))
        return false;
    test = {value.base, CONST_INT_P(bound), flags};
    return CONST_INT_P(bound) || (REG_P(bound) && !TEST_HARD_REG_BIT(m_changed, REGNO(bound)));
}

bool register_values::compares_with_bound(rtx comparison, unsigned flags, bound_test &test) const
{
    return is_bound_test(XEXP(comparison, 0), XEXP(comparison, 1), flags, test) ||
           is_bound_test(XEXP(comparison, 1), XEXP(comparison, 0), flags, test);
}

void register_values::execute(rtx_insn *insn)
{
    rtx pattern = PATTERN(insn);
    int count = GET_CODE(pattern) == PARALLEL ? XVECLEN(pattern, 0) : 1;
    std::map<unsigned, affine_value> results;
    bound_test test = {};
    bool tests_bound = JUMP_P(insn) && any_condjump_p(insn) &&
                       COMPARISON_P(XEXP(SET_SRC(pc_set(insn)), 0)) &&
                       compares_with_bound(XEXP(SET_SRC(pc_set(insn)), 0), INVALID_REGNUM, test);

    for (int i = 0; i < count; i++) {
        rtx set = GET_CODE(pattern) == PARALLEL ? XVECEXP(pattern, 0, i) : pattern;
        if (GET_CODE(set) != SET || !REG_P(SET_DEST(set)))
            continue;

        rtx source = SET_SRC(set);
        unsigned reg = REGNO(SET_DEST(set));
        affine_value value = {};
        if (GET_CODE(source) == COMPARE)
            tests_bound = compares_with_bound(source, reg, test);
        else if (is_followed(reg) && evaluate(source, value))
            results[reg] = value;
    }

    for (const auto &step : address_steps(insn)) {
        affine_value value = {};
        if (is_followed(step.first) && evaluate(step.second, value))
            results[step.first] = value;
    }

    const HARD_REG_SET stored = registers_set_by(insn);
    for (auto known = m_known.begin(); known != m_known.end();)
        known = TEST_HARD_REG_BIT(stored, known->first) ? m_known.erase(known) : std::next(known);
    m_known.insert(results.begin(), results.end());
    if (tests_bound || m_test.flags == INVALID_REGNUM || TEST_HARD_REG_BIT(stored, m_test.flags)) {
        m_has_test = tests_bound;
        m_test = test;
    }
}

void register_values::increment(unsigned reg)
{
    m_known.at(reg).offset++;
}

void register_values::forget(unsigned reg)
{
    m_known.erase(reg);
    m_has_test = false;
}

bool register_values::meet(const register_values &other)
{
    bool lost = m_has_test;

    m_has_test = false;
    for (auto known = m_known.begin(); known != m_known.end();) {
        auto theirs = other.m_known.find(known->first);
        bool agree = theirs != other.m_known.end() && theirs->second == known->second;
        known = agree ? std::next(known) : m_known.erase(known);
        lost |= !agree;
    }
    return lost;
}

} // namespace tagprof
