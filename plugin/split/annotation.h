// An annotation: as its pragma spells it, and as it fits a prototype.
#ifndef TAGPROF_PLUGIN_SPLIT_ANNOTATION_H
#define TAGPROF_PLUGIN_SPLIT_ANNOTATION_H

#include "lib/abi/split-site.h"
#include "plugin/common/gcc.h"

namespace tagprof
{

// A leaf is an INTEGER_CST, an IDENTIFIER_NODE with a name, or once it is fitted a PARM_DECL with
// the argument's number.
struct expression {
    tree_code code = INTEGER_CST;
    int64_t number = 0;
    std::string name;
    std::vector<expression> operands;

    static expression constant(int64_t value)
    {
        return {INTEGER_CST, value, {}, {}};
    }

    static expression argument(size_t number)
    {
        return {PARM_DECL, int64_t(number), {}, {}};
    }

    bool operator==(const expression &other) const
    {
        return code == other.code && number == other.number && name == other.name &&
               operands == other.operands;
    }
};

struct spelled_operand {
    std::string name;
    bool is_mut = false;
    std::string type; // Empty for a result that has no `->`.
    bool has_parentheses = false;
    std::vector<expression> arguments;
};

struct spelled_annotation {
    location_t location = UNKNOWN_LOCATION;
    std::vector<spelled_operand> operands; // The result is last.
    expression condition = expression::constant(1);
    std::vector<std::string> targets; // Empty if it is for the next declaration.
};

// parse.cc: reads the rest of the pragma.  These report their errors.
bool parse_annotation(spelled_annotation &spelled);
bool parse_pipeline(bool &is_begin);

// As in struct split_operand.
struct operand {
    std::string name;
    tree c_type = NULL_TREE;
    tree user_type = NULL_TREE;
    split_kind kind = SPLIT_VOID;
    unsigned flags = 0;
    size_t group = 0;
    size_t unit = 0;
    split_operation operation = SPLIT_SUM;
    split_number number = SPLIT_SIGNED;
    std::vector<expression> parameters;
};

struct annotation {
    std::vector<operand> operands;
    expression condition;
};

// fit.cc: the function type of a function or a pointer to one, or null.
tree prototype_of(tree declaration);
bool fit_annotation(const spelled_annotation &spelled, tree declaration, annotation &fitted);

// In bytes, or 0 if that is not known.
size_t size_of(tree type);

// What the front end has under this name, or null.
tree find_declaration(const std::string &name);

// generics.cc: notes the split types that FITTED gives to C types.  Once the unit is parsed, those
// are the defaults of its generics, and merge its results of unknown sizes.
void learn_defaults(const annotation &fitted);
annotation with_defaults(annotation fitted);

// Whether one generic can stand for both.
bool can_share_generic(const operand &one, const operand &other);

} // namespace tagprof

#endif
