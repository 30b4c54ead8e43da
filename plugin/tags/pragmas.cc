// Parsing `#pragma tagprof`, in C and C++.
#include "plugin/common/dependencies.h"
#include "plugin/common/line-directives.h"
#include "plugin/common/paths.h"
#include "plugin/common/precompiled.h"
#include "plugin/common/tokens.h"
#include "plugin/tags/passes.h"
#include "plugin/tags/rules.h"
#include "plugin/tags/statement-end.h"
#include "plugin/unit/unit.h"

extern "C" {
#include "lib/format/pattern.h"
}

#include "c-family/c-pragma.h"
#include "incpath.h"

// lto1 has no front end.
// NOLINTBEGIN(readability-redundant-declaration)
void c_register_pragma_with_expansion(const char *, const char *, pragma_handler_1arg)
    __attribute__((weak));
void add_path(char *, incpath_kind, int, bool) __attribute__((weak));
void cpp_define(cpp_reader *, const char *) __attribute__((weak));
cpp_callbacks *cpp_get_callbacks(cpp_reader *) __attribute__((weak));
const cpp_token *cpp_peek_token(cpp_reader *, int) __attribute__((weak));
cpp_options *cpp_get_options(cpp_reader *) __attribute__((weak));
bool at_class_scope_p() __attribute__((weak)); // C++ only.
extern cpp_reader *parse_in __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)

namespace tagprof
{
namespace
{

// Within a local class, a pragma is between members, as it is within any other class.
tree enclosing_function()
{
    return cfun && !(at_class_scope_p && at_class_scope_p()) ? current_function_decl : NULL_TREE;
}

std::vector<std::pair<location_t, statement_marker>> doubtful_pragmas;

void check_doubtful_pragmas()
{
    for (const auto &doubtful : doubtful_pragmas)
        if (!doubtful.second->next)
            error_at(doubtful.first, "GCC 11 takes this pragma for the body of a statement; put it "
                                     "and that body in braces");
    doubtful_pragmas.clear();
}

class pragma_parser : public token_reader
{
public:
    explicit pragma_parser(const char *usage) : token_reader(usage)
    {
        start_pragma();
        advance();
    }

    bool level(std::string &level)
    {
        return word(level, "a level's name");
    }

    bool name(std::string &name)
    {
        if (m_type != CPP_STRING)
            return complain("a string");
        // The C front end joins adjacent strings, and the C++ one does so only at times.
        for (; m_type == CPP_STRING; advance())
            name += TREE_CODE(m_value) == STRING_CST ? TREE_STRING_POINTER(m_value) : "";
        return !name.empty() || complain("a name that is not empty");
    }

    bool finish()
    {
        return expect(CPP_CLOSE_PAREN, "')'") && is_at_end();
    }

    // "NAME", and any KEY=VALUE.  This takes the comma before anything else that follows, and a
    // WORD.
    bool name_and_parameters(std::string &whole, std::string *word = nullptr)
    {
        if (!name(whole))
            return false;
        for (std::string key; accept(CPP_COMMA);) {
            if (word && m_type == CPP_STRING)
                break;
            if (!level(key))
                return false;
            if (word && m_type != CPP_EQ)
                return *word = key, true;
            whole += PARAMETER_MARK + key + "=";
            if (!expect(CPP_EQ, "KEY=VALUE") || !value(whole))
                return false;
        }
        return true;
    }

    bool first_tag(tag &marked, std::string *word = nullptr)
    {
        return expect(CPP_OPEN_PAREN, "'('") && level(marked.level) && expect(CPP_COMMA, "','") &&
               name_and_parameters(marked.name, word);
    }

    bool tag_arguments(tag &marked)
    {
        return first_tag(marked) && finish();
    }

private:
    bool value(std::string &text)
    {
        if (accept(CPP_MINUS))
            text += '-';
        if (m_type == CPP_STRING)
            return name(text);

        tree number = m_type == CPP_NUMBER ? tree_strip_any_location_wrapper(m_value) : NULL_TREE;
        if (!number || !tree_fits_uhwi_p(number))
            return complain("a whole number or a string");
        text += std::to_string(tree_to_uhwi(number));
        advance();
        return true;
    }
};

// A `tag` or a `pattern` in a function that is still being parsed.
struct pending_tag {
    location_t pragma;
    statement_marker marker;
    tag marked;
    std::string pattern; // Empty for a tag.
};

std::multimap<tree, pending_tag> pending_tags;

void parse_levels(cpp_reader *)
{
    pragma_parser parser("levels(LEVEL, ...)");
    std::vector<std::string> levels;

    if (!parser.expect(CPP_OPEN_PAREN, "'('"))
        return;
    do {
        std::string level;
        if (!parser.level(level))
            return;
        if (std::count(levels.begin(), levels.end(), level))
            error_at(parser.location(), "level %qs is named twice", level.c_str());
        levels.push_back(level);
    } while (parser.accept(CPP_COMMA));
    if (parser.finish() && !declare_levels(levels))
        error_at(parser.location(),
                 "%<#pragma tagprof levels%> puts levels in another order than an earlier one");
    remember("levels", levels);
}

void parse_begin(cpp_reader *)
{
    pragma_parser parser("begin(LEVEL, \"NAME\")");
    tag marked;

    if (parser.tag_arguments(marked))
        add_begin(parser.location(), enclosing_function(), marked);
}

void parse_end(cpp_reader *)
{
    pragma_parser parser("end(LEVEL)");
    std::string level;

    if (parser.expect(CPP_OPEN_PAREN, "'('") && parser.level(level) && parser.finish())
        add_end(parser.location(), enclosing_function(), level);
}

void parse_tag(cpp_reader *)
{
    pragma_parser parser("tag(LEVEL, \"NAME\")");
    tag marked;

    if (!parser.tag_arguments(marked))
        return;
    if (tree function = enclosing_function())
        pending_tags.emplace(function,
                             pending_tag{parser.location(), mark_next_statement(), marked, ""});
    else
        add_function_tag(parser.location(), marked);
}

void parse_link(cpp_reader *)
{
    pragma_parser parser("link(LEVEL, \"NAME\", PARENT-LEVEL, \"PARENT\")");
    tag child;
    tag parent;

    if (!parser.first_tag(child, &parent.level) ||
        (parent.level.empty() && !parser.complain("the parent's level and name")) ||
        !parser.expect(CPP_COMMA, "','") || !parser.name_and_parameters(parent.name) ||
        !parser.finish())
        return;
    if (child.level == parent.level)
        error_at(parser.location(), "a tag cannot be linked to another of its own level");
    add_note(NOTE_LINK, {child.level, child.name, parent.level, parent.name});
}

void parse_flow(cpp_reader *)
{
    pragma_parser parser("flow(LEVEL, \"FROM\", \"TO\")");
    std::string word;
    std::string to;
    tag from;

    if (parser.first_tag(from, &word) && (word.empty() || parser.complain("a string")) &&
        parser.name_and_parameters(to) && parser.finish())
        add_note(NOTE_FLOW, {from.level, from.name, to});
}

void parse_pattern(cpp_reader *)
{
    pragma_parser parser("pattern(\"PATTERN\")");
    pattern_variable trips = {TRIPS_VARIABLE, 1 << 20, false, false};
    tagprof_model_error error;
    std::string text;

    if (!parser.expect(CPP_OPEN_PAREN, "'('") || !parser.name(text) || !parser.finish())
        return;

    tagprof_pattern *pattern = pattern_parse(text.c_str(), &trips, &error);
    if (!pattern)
        error_at(parser.location(), "in %<#pragma tagprof pattern%>, at character %d: %s",
                 static_cast<int>(error.offset) + 1, error.message);
    else if (tree function = enclosing_function())
        pending_tags.emplace(function,
                             pending_tag{parser.location(), mark_next_statement(), {}, text});
    else
        error_at(parser.location(), "%<#pragma tagprof pattern%> must be followed by a statement");
    tagprof_pattern_free(pattern);
}

// A pattern changes no code, so it need not travel with it: lines are enough to find its loops.
void add_pattern(const pending_tag &pending, const position &last)
{
    const expanded_location start = expand_location(pending.pragma);

    if (last.empty())
        error_at(pending.pragma, "%<#pragma tagprof pattern%> must be followed by a statement");
    else if (start.file)
        add_note(NOTE_PATTERN,
                 {file_name(start.file), std::to_string(start.line),
                  std::to_string(expand_location(last.front()).line), pending.pattern});
}

void resolve_pending_tags(void *data, void *)
{
    auto range = pending_tags.equal_range(static_cast<tree>(data));

    check_doubtful_pragmas();
    for (auto entry = range.first; entry != range.second && !seen_error(); ++entry) {
        const pending_tag &pending = entry->second;
        position last = end_of_marked_statement(pending.marker);
        if (!pending.pattern.empty())
            add_pattern(pending, last);
        else if (last.empty())
            error_at(pending.pragma, "%<#pragma tagprof tag%> must be followed by a function "
                                     "definition or a statement");
        else
            add_statement_tag(pending.pragma, last, pending.marked);
    }
    pending_tags.erase(range.first, range.second);
}

void finish_function(void *data, void *)
{
    tree decl = static_cast<tree>(data);

    if (!decl || TREE_CODE(decl) != FUNCTION_DECL)
        return;
    // A template is never made generic, so its tags are still pending.
    resolve_pending_tags(decl, nullptr);

    function *body = DECL_STRUCT_FUNCTION(decl);
    add_definition(decl,
                   body && body->function_end_locus ? body->function_end_locus : input_location);
}

void finish_declaration(void *data, void *)
{
    tree decl = static_cast<tree>(data);

    if (decl && VAR_OR_FUNCTION_DECL_P(decl) && !current_function_decl)
        add_declaration(decl);
}

void (*on_other_pragma)(cpp_reader *, location_t);

// GCC ignores a misspelt pragma, and with it the region.
void on_unknown_pragma(cpp_reader *reader, location_t location)
{
    const cpp_token *space = cpp_peek_token(reader, 0);

    if (space->type == CPP_NAME &&
        id_equal(HT_IDENT_TO_GCC_IDENT(HT_NODE(space->val.node.node)), "tagprof"))
        error_at(location,
                 "unknown pragma; %<#pragma tagprof%> is followed by %<levels%>, "
                 "%<begin%>, %<end%>, %<tag%>, %<link%>, %<flow%>, %<pattern%>, %<splittable%> or "
                 "%<pipeline%>");
    else if (on_other_pragma)
        on_other_pragma(reader, location);
}

// Input that is preprocessed already takes no directives, and -g3 is not yet ready to hear of one.
void define_macro()
{
    cpp_callbacks *callbacks = cpp_get_callbacks(parse_in);
    const auto on_define = callbacks->define;

    if (cpp_get_options(parse_in)->preprocessed)
        return;
    if (!flag_preprocess_only)
        callbacks->define = nullptr;
    cpp_define(parse_in, "__TAGPROF__=1");
    callbacks->define = on_define;
}

std::vector<const char *> feedback_files;

void start_preprocessor(void *, void *)
{
    if (!flag_preprocess_only) {
        on_other_pragma = cpp_get_callbacks(parse_in)->def_pragma;
        cpp_get_callbacks(parse_in)->def_pragma = on_unknown_pragma;
        follow_line_directives(parse_in);
    }
    for (const char *path : rules_paths())
        add_dependency(parse_in, path);
    for (const char *path : feedback_files)
        if (path)
            add_dependency(parse_in, path);
    define_macro();
    c_register_pragma_with_expansion("tagprof", "levels", parse_levels);
    c_register_pragma_with_expansion("tagprof", "begin", parse_begin);
    c_register_pragma_with_expansion("tagprof", "end", parse_end);
    c_register_pragma_with_expansion("tagprof", "tag", parse_tag);
    c_register_pragma_with_expansion("tagprof", "link", parse_link);
    c_register_pragma_with_expansion("tagprof", "flow", parse_flow);
    c_register_pragma_with_expansion("tagprof", "pattern", parse_pattern);
}

} // namespace

void recall_levels()
{
    for (const fact &levels : recall("levels"))
        if (!declare_levels(levels))
            error_at(UNKNOWN_LOCATION, "%<#pragma tagprof levels%> puts levels in another order "
                                       "than one in a precompiled header");
}

tree start_pragma()
{
    if (statement_marker marker = enclosing_function() ? mark_if_mistakable_for_body() : nullptr)
        doubtful_pragmas.emplace_back(input_location, marker);
    return enclosing_function();
}

void register_pragmas(const char *plugin, const std::string &folder,
                      const std::vector<const char *> &feedback)
{
    if (!c_register_pragma_with_expansion)
        return;
    feedback_files = feedback;
    // That folder holds our headers alone, so no other #include changes its meaning.
    add_path(xstrdup((folder + "include").c_str()), INC_AFTER, true, false);
    register_callback(plugin, PLUGIN_PRAGMAS, start_preprocessor, nullptr);
    register_callback(plugin, PLUGIN_PRE_GENERICIZE, resolve_pending_tags, nullptr);
    register_callback(
        plugin, PLUGIN_PRE_GENERICIZE,
        [](void *function, void *) { find_arms(static_cast<tree>(function)); }, nullptr);
    register_callback(plugin, PLUGIN_FINISH_PARSE_FUNCTION, finish_function, nullptr);
    register_callback(plugin, PLUGIN_FINISH_DECL, finish_declaration, nullptr);
    if (at_class_scope_p)
        register_callback(
            plugin, PLUGIN_FINISH_TYPE,
            [](void *type, void *) { type ? add_class(static_cast<tree>(type)) : void(); },
            nullptr);
}

} // namespace tagprof
