#include "plugin/common/paths.h"

#include "file-prefix-map.h"
#include "toplev.h"

extern "C" {
#include "lib/format/source.h"
}

namespace tagprof
{
namespace
{

// Frees TEXT.  Null is the empty string.
std::string take(char *text)
{
    std::string copy = text ? text : "";

    free(text);
    return copy;
}

std::string resolve(const std::string &directory, const std::string &name)
{
    return take(source_path(directory.c_str(), name.c_str()));
}

// Empty if there is no such file.
std::string without_links(const std::string &path)
{
    return take(realpath(path.c_str(), nullptr));
}

std::string remap(const std::string &path)
{
    return remap_debug_filename(path.c_str());
}

// GCC takes it from $PWD, which may have symbolic links.  Those are followed, so that all parts of
// a build spell one folder alike, unless a prefix map relies on them.
const std::string &working_directory()
{
    static const std::string logical = get_src_pwd();
    static const std::string physical = without_links(logical);

    return physical.empty() || remap(logical) != logical ? logical : physical;
}

// The absolute path of the file at PATH.  After a symbolic link, ".." does not lead back.
std::string absolute(const std::string &path)
{
    std::string lexical = resolve(working_directory(), path);

    if (path.find("..") == std::string::npos)
        return lexical;

    std::string real = without_links(path);
    if (real.empty() && in_lto_p)
        real = without_links(resolve(get_src_pwd(), path));
    return real.empty() || real == without_links(lexical) ? lexical : real;
}

// With -ffile-prefix-map=$TOP=. a name starts from $TOP, wherever the compiler runs.  A link-time
// compiler cannot tell such names from others, and the compilers before it must agree with it.
bool is_mapped_to_relative(const std::string &path)
{
    return !flag_generate_lto && !in_lto_p && remap(path) != path && remap(path)[0] != '/';
}

std::string choose_name(const std::string &path)
{
    std::string name = remap(path);

    if (path.empty() || path[0] == '<' || (name != path && !is_mapped_to_relative(path)))
        return name;

    const std::string wanted = resolve("", name != path ? name : remap(absolute(path)));
    if (resolve(unit_directory(), name) == wanted)
        return name;

    std::string way_up;
    if (wanted[0] != '/' && !strchr("/.", unit_directory()[0]))
        while (resolve(unit_directory(), way_up + ".") != ".")
            way_up += "../";
    return way_up + wanted;
}

} // namespace

const std::string &unit_directory()
{
    static const std::string directory =
        main_input_filename && is_mapped_to_relative(main_input_filename)
            ? "."
            : resolve(remap(working_directory()), ".");

    return directory;
}

const std::string &file_name(const char *path)
{
    static std::map<std::string, std::string, std::less<>> names;
    const auto known = names.find(path);

    return known != names.end() ? known->second : names[path] = choose_name(path);
}

std::string resolved_file_name(const char *path)
{
    return resolve(unit_directory(), file_name(path));
}

} // namespace tagprof
