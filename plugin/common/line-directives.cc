#include "plugin/common/line-directives.h"

// lto1 has no preprocessor.
// NOLINTBEGIN(readability-redundant-declaration)
cpp_callbacks *cpp_get_callbacks(cpp_reader *) __attribute__((weak));
cpp_options *cpp_get_options(cpp_reader *) __attribute__((weak));
cpp_buffer *cpp_get_buffer(cpp_reader *) __attribute__((weak));
_cpp_file *cpp_get_file(cpp_buffer *) __attribute__((weak));
const char *cpp_get_path(_cpp_file *) __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)

namespace tagprof
{
namespace
{

struct stretch {
    physical_shift shift;
    size_t directive; // Its number from 1, or 0.
};

// A file that is being read.
struct open_file {
    const cpp_buffer *buffer;
    stretch latest;
};

void (*on_other_change)(cpp_reader *, const line_map_ordinary *);
std::vector<line_directive> directives;
std::map<location_t, stretch> stretches = {{0, {}}}; // From each location on.
std::vector<open_file> open_files;

bool is_predefinitions(const line_map_ordinary *map)
{
    return LINEMAP_FILE(map)[0] == '<' && strcmp(LINEMAP_FILE(map), "<stdin>") != 0;
}

// The map before MAP had reached the line after the directive.  MAP starts at that line's first
// location after `# 1`, and at its second after `#line 1`, if it has a second.
stretch follow_directive(cpp_reader *reader, const line_map_ordinary *map, const stretch &before)
{
    const line_map_ordinary *last = map - 1;
    const bool has_columns = last->m_column_and_range_bits > last->m_range_bits;
    const int next_line =
        int(SOURCE_LINE(last, MAP_START_LOCATION(map) - !has_columns)) + before.shift.lines;
    const char *path = cpp_get_path(cpp_get_file(cpp_get_buffer(reader)));
    const physical_shift shift = {*path ? path : "<stdin>", next_line - int(LINEMAP_LINE(map))};

    // As after `#pragma GCC system_header`, or a generator's own way back.
    if (shift.lines == 0 && strcmp(shift.file, LINEMAP_FILE(map)) == 0 && !before.directive)
        return {};
    directives.push_back({MAP_START_LOCATION(map), LINEMAP_FILE(map), LINEMAP_LINE(map)});
    return {shift, directives.size()};
}

void on_file_change(cpp_reader *reader, const line_map_ordinary *map)
{
    const cpp_buffer *buffer = cpp_get_buffer(reader);

    if (map && buffer == open_files.back().buffer) {
        if (!is_predefinitions(map) && !is_predefinitions(map - 1))
            open_files.back().latest = follow_directive(reader, map, open_files.back().latest);
    } else if (map && map->reason == LC_ENTER) {
        open_files.push_back({buffer, {}});
    } else if (open_files.size() > 1) {
        open_files.pop_back();
    }
    if (map && !directives.empty())
        stretches[MAP_START_LOCATION(map)] = open_files.back().latest;
    if (on_other_change)
        on_other_change(reader, map);
}

const stretch &stretch_at(location_t location)
{
    if (directives.empty())
        return stretches.begin()->second;
    location = linemap_resolve_location(line_table, location, LRK_MACRO_EXPANSION_POINT, nullptr);
    return std::prev(stretches.upper_bound(get_pure_location(location)))->second;
}

std::vector<std::string> read_lines(const char *path)
{
    std::vector<std::string> lines(1);
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : nullptr;

    for (int byte; file && (byte = getc(file)) != EOF;) {
        if (byte == '\n')
            lines.emplace_back();
        else
            lines.back() += char(byte);
    }
    if (file)
        fclose(file);
    return lines;
}

} // namespace

void follow_line_directives(cpp_reader *reader)
{
    if (cpp_get_options(reader)->preprocessed)
        return;
    open_files.push_back({cpp_get_buffer(reader), {}});
    on_other_change = std::exchange(cpp_get_callbacks(reader)->file_change, on_file_change);
}

const std::vector<line_directive> &line_directives()
{
    return directives;
}

const line_directive *directive_at(location_t location)
{
    const size_t number = stretch_at(location).directive;

    return number ? &directives[number - 1] : nullptr;
}

physical_shift shift_at(location_t location)
{
    return stretch_at(location).shift;
}

std::string text_at(location_t location)
{
    static std::map<std::string, std::vector<std::string>> files;
    const expanded_location where = expand_location(location);
    const physical_shift shift = shift_at(location);
    const char *path = shift.file ? shift.file : where.file;

    if (!path)
        return "";

    std::vector<std::string> &lines = files[path];
    if (lines.empty())
        lines = read_lines(path);

    const size_t line = size_t(where.line + shift.lines) - 1;
    const size_t column = size_t(where.column) - 1;
    return line < lines.size() && column < lines[line].size() ? lines[line].substr(column) : "";
}

} // namespace tagprof
