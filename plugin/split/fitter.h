// Fitting one annotation to one prototype.  Each step that fails reports why, and returns false.
#ifndef TAGPROF_PLUGIN_SPLIT_FITTER_H
#define TAGPROF_PLUGIN_SPLIT_FITTER_H

#include "plugin/split/annotation.h"

namespace tagprof
{

class fitter
{
public:
    fitter(const spelled_annotation &spelled, tree declaration, annotation &fitted)
        : m_spelled(spelled), m_declaration(declaration), m_operands(fitted.operands),
          m_condition(fitted.condition)
    {
    }

    bool fit();

private:
    static std::string quoted(const std::string &name);
    static bool may_lead_on(tree type);

    // fit.cc: the annotation as a whole.
    bool refuse(const std::string &reason) const;
    bool is_result(const operand &each) const;
    bool refuse(const operand &each, const std::string &reason) const;
    bool read_prototype();
    bool check_names() const;
    size_t number_of(const std::string &name) const;
    bool bind(expression &value) const;
    bool check_mut(const operand &each) const;
    bool is_argument_of_kind(const expression &value, split_kind kind) const;
    bool check_sizes(const operand &array);
    bool join_group(size_t number);
    void note_needs(const expression &value);
    void note_needs(size_t number);

    // types.cc: the split type of one operand.
    bool is_integer(const expression &value) const;
    bool take_numbers(const spelled_operand &spelled, operand &fitted, size_t least, size_t most,
                      const char *usage) const;
    bool fit_broadcast(const spelled_operand &spelled, operand &fitted) const;
    bool fit_whole(const spelled_operand &spelled, operand &fitted) const;
    bool fit_size(const spelled_operand &spelled, operand &fitted) const;
    bool fit_matrix(const spelled_operand &spelled, operand &fitted, size_t least,
                    const std::vector<split_array_parameter> &places, const char *usage) const;
    bool fit_number(operand &fitted, tree type) const;
    bool fit_reduction(spelled_operand spelled, operand &fitted) const;
    bool fit_user_type(const spelled_operand &spelled, operand &fitted, tree type) const;
    bool fit_generic(const spelled_operand &spelled, operand &fitted) const;
    bool fit_type(const spelled_operand &spelled, operand &fitted) const;

    const spelled_annotation &m_spelled;
    tree m_declaration;
    std::vector<operand> &m_operands;
    expression &m_condition;
};

} // namespace tagprof

#endif
