// The tokens of the pragma that is being parsed.
#ifndef TAGPROF_PLUGIN_COMMON_TOKENS_H
#define TAGPROF_PLUGIN_COMMON_TOKENS_H

#include "plugin/common/gcc.h"

#include "c-family/c-pragma.h"

// A link-time compiler has no parser.
// NOLINTNEXTLINE(readability-redundant-declaration)
cpp_ttype pragma_lex(tree *, location_t *) __attribute__((weak));

namespace tagprof
{

// Each function that is false has reported why, except for accept.
class token_reader
{
public:
    // USAGE is the pragma's form, for messages.  Call advance next.
    explicit token_reader(const char *usage) : m_usage(usage)
    {
    }

    location_t location() const
    {
        return m_pragma;
    }

    bool accept(cpp_ttype type)
    {
        if (m_type != type)
            return false;
        advance();
        return true;
    }

    bool expect(cpp_ttype type, const char *what)
    {
        return accept(type) || complain(what);
    }

    bool complain(const char *what) const
    {
        error_at(m_pragma, "expected %s in %<#pragma tagprof %s%>", what, m_usage);
        return false;
    }

protected:
    // It may be a keyword, as `operator` is in C++.
    bool is_word() const
    {
        return m_type == CPP_NAME || m_type == CPP_KEYWORD;
    }

    bool word(std::string &text, const char *what)
    {
        if (!is_word())
            return complain(what);
        text = IDENTIFIER_POINTER(m_value);
        advance();
        return true;
    }

    bool is_at_end() const
    {
        return m_type == CPP_EOF || complain("the end of the line");
    }

    void advance()
    {
        m_type = pragma_lex(&m_value, nullptr);
    }

    const location_t m_pragma = input_location;
    const char *m_usage;
    cpp_ttype m_type = CPP_EOF;
    tree m_value = NULL_TREE;
};

} // namespace tagprof

#endif
