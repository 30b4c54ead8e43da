#include "plugin/common/dependencies.h"

extern "C" {
#include "lib/format/source.h"
}

#include <xxhash.h>

// lto1 has no preprocessor.
// NOLINTBEGIN(readability-redundant-declaration)
cpp_options *cpp_get_options(cpp_reader *) __attribute__((weak));
mkdeps *cpp_get_deps(cpp_reader *) __attribute__((weak));
void deps_add_dep(mkdeps *, const char *) __attribute__((weak));
void cpp_change_file(cpp_reader *, lc_reason, const char *) __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)

namespace tagprof
{
namespace
{

// A name like that of GCC's "<built-in>", which changes with the contents of the file at PATH.
std::string name_for_contents(const char *path)
{
    byte_array text = {};
    struct stat status = {};
    const uint64_t sum =
        source_read(path, &text, &status) ? XXH3_64bits(text.items, text.count) : status.st_mtime;

    array_free(&text);
    return "<tagprof-" + std::to_string(sum) + ">";
}

} // namespace

// ccache first compares the files that the line markers of -E named.  If one has changed, it
// compares the output of -E itself.  So one marker names the file, and another its contents.
void add_dependency(cpp_reader *reader, const char *path)
{
    if (cpp_get_options(reader)->deps.style != DEPS_NONE)
        deps_add_dep(cpp_get_deps(reader), path);
    if (!flag_preprocess_only || cpp_get_options(reader)->preprocessed)
        return;

    const char *source = LINEMAP_FILE(LINEMAPS_LAST_ORDINARY_MAP(line_table));
    cpp_change_file(reader, LC_RENAME, path);
    cpp_change_file(reader, LC_RENAME, xstrdup(name_for_contents(path).c_str()));
    cpp_change_file(reader, LC_RENAME, source);
}

} // namespace tagprof
