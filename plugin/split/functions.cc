#include "plugin/split/functions.h"

#include "lib/abi/split-site.h"

#include "fold-const.h"
#include "gimple-expr.h"
#include "ggc.h"
#include "varasm.h"

namespace tagprof
{
namespace
{

std::vector<tree> kept;
tree entries[ENTRY_INTERRUPT + 1];

tree function_type(tree result, std::vector<tree> parameters)
{
    return build_function_type_array(result, parameters.size(), parameters.data());
}

tree declare_function(const std::string &name, tree result, const std::vector<tree> &parameters)
{
    tree declaration = build_fn_decl(name.c_str(), function_type(result, parameters));

    SET_DECL_ASSEMBLER_NAME(declaration, get_identifier(("*" + name).c_str()));
    return keep(declaration);
}

// As tagprof.h declares it.
tree call_stub(const char *name, tree result, std::vector<tree> arguments)
{
    std::vector<tree> types(arguments.size());

    std::transform(arguments.begin(), arguments.end(), types.begin(),
                   [](tree argument) { return TREE_TYPE(argument); });

    tree stub = declare_function(STUB_NAME "_" + std::string(name), result, types);
    DECL_VISIBILITY(stub) = VISIBILITY_HIDDEN;
    DECL_VISIBILITY_SPECIFIED(stub) = true;
    return build_call_expr_loc_array(UNKNOWN_LOCATION, stub, arguments.size(), arguments.data());
}

// Numbered apart from GCC's own temporaries, which -g can renumber.
tree private_name(const std::string &name)
{
    static unsigned count;
    const std::string whole = "tagprof_split." + name + "." + std::to_string(count++);

    return get_identifier(whole.c_str());
}

tree new_static(tree_code code, const std::string &name, tree type)
{
    tree declaration = build_decl(UNKNOWN_LOCATION, code, private_name(name), type);

    SET_DECL_ASSEMBLER_NAME(declaration, DECL_NAME(declaration));
    TREE_STATIC(declaration) = TREE_USED(declaration) = TREE_ADDRESSABLE(declaration) = true;
    DECL_ARTIFICIAL(declaration) = DECL_IGNORED_P(declaration) = true;
    return declaration;
}

tree new_part(tree_code code, tree type, tree function)
{
    tree part = build_decl(UNKNOWN_LOCATION, code, NULL_TREE, type);

    DECL_ARTIFICIAL(part) = DECL_IGNORED_P(part) = TREE_USED(part) = true;
    DECL_CONTEXT(part) = function;
    return part;
}

tree text_type()
{
    return build_pointer_type(char_type_node);
}

} // namespace

tree keep(tree node)
{
    kept.push_back(node);
    return node;
}

void mark_kept()
{
    for (tree &node : kept)
        gt_ggc_mx(node);
}

tree entry_function(split_entry entry)
{
    static const char *const names[] = {SPLIT_ENTRY("capture"), SPLIT_ENTRY("evaluate"),
                                        SPLIT_ENTRY("load"), SPLIT_ENTRY("store"),
                                        SPLIT_ENTRY("interrupt")};
    std::vector<tree> parameters = {ptr_type_node};

    if (entry == ENTRY_INTERRUPT)
        parameters.push_back(const_ptr_type_node);
    else if (entry != ENTRY_EVALUATE)
        parameters.insert(parameters.end(),
                          {ptr_type_node, entry == ENTRY_CAPTURE ? ptr_type_node : size_type_node});
    if (!entries[entry])
        entries[entry] = declare_function(names[entry], ptr_type_node, parameters);
    return entries[entry];
}

tree capture_function_if_used()
{
    return entries[ENTRY_CAPTURE];
}

tree new_function(const std::string &name, tree result, const std::vector<tree> &parameter_types,
                  const std::function<tree(const std::vector<tree> &)> &body, tree model)
{
    tree function = keep(new_static(FUNCTION_DECL, name, function_type(result, parameter_types)));
    tree *link = &DECL_ARGUMENTS(function);
    std::vector<tree> parameters;

    for (tree type : parameter_types) {
        *link = new_part(PARM_DECL, type, function);
        DECL_ARG_TYPE(*link) = type;
        parameters.push_back(*link);
        link = &DECL_CHAIN(*link);
    }
    DECL_RESULT(function) = new_part(RESULT_DECL, result, function);
    DECL_NO_INSTRUMENT_FUNCTION_ENTRY_EXIT(function) = true;
    DECL_INITIAL(function) = make_node(BLOCK);
    BLOCK_SUPERCONTEXT(DECL_INITIAL(function)) = function;

    tree statements = body(parameters);
    if (!VOID_TYPE_P(result))
        statements = build1(RETURN_EXPR, void_type_node,
                            build2(MODIFY_EXPR, result, DECL_RESULT(function), statements));
    DECL_SAVED_TREE(function) =
        build3(BIND_EXPR, void_type_node, NULL_TREE, statements, DECL_INITIAL(function));
    if (model) {
        DECL_FUNCTION_SPECIFIC_TARGET(function) = DECL_FUNCTION_SPECIFIC_TARGET(model);
        DECL_FUNCTION_SPECIFIC_OPTIMIZATION(function) = DECL_FUNCTION_SPECIFIC_OPTIMIZATION(model);
    }
    push_struct_function(function);
    pop_cfun();
    cgraph_node::add_new_function(function, false);
    return build_fold_addr_expr(function);
}

tree intern_hook()
{
    static tree hook = keep(new_function("intern", uint64_type_node, {text_type(), text_type()},
                                         [](const std::vector<tree> &texts) {
                                             return call_stub("intern", uint64_type_node, texts);
                                         }));

    return hook;
}

tree metadata_hook()
{
    static tree hook = keep(new_function("metadata", void_type_node, {text_type(), text_type()},
                                         [](const std::vector<tree> &texts) {
                                             return call_stub("metadata", void_type_node, texts);
                                         }));

    return hook;
}

// The library hands the register to its threads, so the tag of tagprof_set is put in there too.
tree with_tag_hook()
{
    const auto body = [](const std::vector<tree> &given) {
        return in_sequence(
            {call_stub("adopt", uint64_type_node,
                       {call_stub("current", uint64_type_node, {}), null_pointer_node}),
             call_stub("enter", void_type_node, {given[0], null_pointer_node}),
             build_call_nary(void_type_node, given[1], 1, given[2]),
             call_stub("leave", void_type_node, {given[0], null_pointer_node})});
    };
    static tree hook = keep(new_function(
        "with_tag", void_type_node,
        {uint64_type_node, build_pointer_type(function_type(void_type_node, {ptr_type_node})),
         ptr_type_node},
        body));

    return hook;
}

tree in_sequence(const std::vector<tree> &expressions)
{
    tree all = expressions.back();

    for (size_t i = expressions.size() - 1; i--;)
        all = build2(COMPOUND_EXPR, TREE_TYPE(all), expressions[i], all);
    return all;
}

tree new_words(const char *name, const std::vector<tree> &words, bool is_constant)
{
    tree type = build_array_type_nelts(ptr_type_node, words.size());
    tree array = keep(new_static(VAR_DECL, name, type));
    vec<constructor_elt, va_gc> *elements = nullptr;

    for (size_t i = 0; i < words.size(); i++)
        CONSTRUCTOR_APPEND_ELT(elements, size_int(i),
                               words[i] ? fold_convert(ptr_type_node, words[i])
                                        : null_pointer_node);
    TREE_READONLY(array) = is_constant;
    DECL_INITIAL(array) = build_constructor(type, elements);
    TREE_CONSTANT(DECL_INITIAL(array)) = TREE_STATIC(DECL_INITIAL(array)) = true;
    varpool_node::finalize_decl(array);
    return build_fold_addr_expr(array);
}

} // namespace tagprof
