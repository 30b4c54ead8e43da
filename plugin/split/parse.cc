// The syntax of `#pragma tagprof splittable` and `pipeline`.
#include "plugin/split/annotation.h"

#include "plugin/common/tokens.h"

#include "c-family/c-pragma.h"

namespace tagprof
{
namespace
{

const struct binary_operator {
    cpp_ttype token;
    tree_code code;
    int precedence;
} binary_operators[] = {
    {CPP_OR_OR, TRUTH_OR_EXPR, 1}, {CPP_AND_AND, TRUTH_AND_EXPR, 2}, {CPP_EQ_EQ, EQ_EXPR, 3},
    {CPP_NOT_EQ, NE_EXPR, 3},      {CPP_LESS, LT_EXPR, 4},           {CPP_LESS_EQ, LE_EXPR, 4},
    {CPP_GREATER, GT_EXPR, 4},     {CPP_GREATER_EQ, GE_EXPR, 4},     {CPP_PLUS, PLUS_EXPR, 5},
    {CPP_MINUS, MINUS_EXPR, 5},    {CPP_MULT, MULT_EXPR, 6},
};

class parser : private token_reader
{
public:
    explicit parser(const char *usage) : token_reader(usage)
    {
        advance();
    }

    bool annotation(spelled_annotation &spelled)
    {
        spelled.location = m_pragma;
        if (!expect(CPP_OPEN_PAREN, "'('"))
            return false;
        do {
            spelled.operands.emplace_back();
            if (!argument(spelled.operands.back()))
                return false;
        } while (accept(CPP_COMMA));
        spelled.operands.emplace_back();
        return expect(CPP_CLOSE_PAREN, "',' or ')'") &&
               (!accept(CPP_DEREF) || type(spelled.operands.back())) &&
               (!accept_word("if") || parenthesised(spelled.condition)) &&
               (!accept_word("for") || names(spelled.targets)) && is_at_end();
    }

    bool pipeline(bool &is_begin)
    {
        is_begin = accept_word("begin");
        return (is_begin || accept_word("end") || complain("'begin' or 'end'")) && is_at_end();
    }

private:
    bool argument(spelled_operand &spelled)
    {
        if (!word(spelled.name, "a parameter's name"))
            return false;
        spelled.is_mut = spelled.name == "mut" && m_type != CPP_COLON;
        return (!spelled.is_mut || word(spelled.name, "a parameter's name")) &&
               expect(CPP_COLON, "':'") && type(spelled);
    }

    bool type(spelled_operand &spelled)
    {
        if (!word(spelled.type, "a split type"))
            return false;
        spelled.has_parentheses = accept(CPP_OPEN_PAREN);
        if (!spelled.has_parentheses || accept(CPP_CLOSE_PAREN))
            return true;
        do {
            spelled.arguments.emplace_back();
            if (!conditional(spelled.arguments.back()))
                return false;
        } while (accept(CPP_COMMA));
        return expect(CPP_CLOSE_PAREN, "',' or ')'");
    }

    bool names(std::vector<std::string> &list)
    {
        do {
            list.emplace_back();
            for (std::string part;; list.back() += "::") {
                if (!word(part, "a function's name"))
                    return false;
                list.back() += part;
                if (!accept(CPP_SCOPE))
                    break;
            }
        } while (accept(CPP_COMMA));
        return true;
    }

    bool parenthesised(expression &value)
    {
        return expect(CPP_OPEN_PAREN, "'('") && conditional(value) &&
               expect(CPP_CLOSE_PAREN, "')'");
    }

    bool conditional(expression &value)
    {
        if (!binary(value, 1))
            return false;
        if (!accept(CPP_QUERY))
            return true;
        value = {COND_EXPR, 0, {}, {value, {}, {}}};
        return conditional(value.operands[1]) && expect(CPP_COLON, "':'") &&
               conditional(value.operands[2]);
    }

    bool binary(expression &value, int least_precedence)
    {
        if (!unary(value))
            return false;
        for (;;) {
            const binary_operator *found =
                std::find_if(std::begin(binary_operators), std::end(binary_operators),
                             [&](const binary_operator &each) { return each.token == m_type; });
            if (found == std::end(binary_operators) || found->precedence < least_precedence)
                return true;
            advance();
            value = {found->code, 0, {}, {value, {}}};
            if (!binary(value.operands[1], found->precedence + 1))
                return false;
        }
    }

    bool unary(expression &value)
    {
        if (m_type == CPP_MINUS || m_type == CPP_NOT) {
            value = {m_type == CPP_MINUS ? MINUS_EXPR : EQ_EXPR, 0, {}, {{}, {}}};
            advance();
            return unary(value.operands[1]);
        }
        if (m_type == CPP_OPEN_PAREN)
            return parenthesised(value);

        tree number = m_type == CPP_NUMBER ? tree_strip_any_location_wrapper(m_value) : NULL_TREE;
        if (!number || !tree_fits_shwi_p(number)) {
            value.code = IDENTIFIER_NODE;
            return word(value.name, "a name or a whole number");
        }
        value = expression::constant(tree_to_shwi(number));
        advance();
        return true;
    }

    bool accept_word(const char *word)
    {
        return is_word() && id_equal(m_value, word) && accept(m_type);
    }
};

} // namespace

bool parse_annotation(spelled_annotation &spelled)
{
    return parser(
               "splittable([mut] NAME: TYPE, ...) [-> TYPE] [if (CONDITION)] [for FUNCTION, ...]")
        .annotation(spelled);
}

bool parse_pipeline(bool &is_begin)
{
    return parser("pipeline").pipeline(is_begin);
}

} // namespace tagprof
