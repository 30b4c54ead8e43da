# For scripts/check-includes.  The first file has the table, and the others are the sources.
#
# A row is "| `FOLDER` | its job | `USED`, `USED`... |".  A folder may include from those that it
# uses, and from whatever they may.  `PARENT/*` stands for each row just below PARENT.

function complain(place, message) {
    print place ": " message
    status = 1
}

# The row that covers PATH.  The back ends under an arch/ share its row.
function folder_of(path) {
    sub(/\/[^\/]*$/, "", path)
    sub(/\/arch\/[^\/]*$/, "/arch", path)
    return path
}

function read_row(    cells, words, count, i) {
    split($0, cells, /\|/)
    split(cells[2], words, /`/)
    if (words[2] in row_line)
        complain(table ":" FNR, words[2] " has a row already")
    rows[++row_count] = words[2]
    row_line[words[2]] = FNR
    count = split(cells[4], words, /`/)
    for (i = 2; i < count; i += 2)
        uses[row_count, ++use_count[row_count]] = words[i]
}

# Lets ROW include from the rows that USED names.
function allow(row, used,    is_found, i) {
    for (i = 1; i <= row_count; i++)
        if (used == rows[i] || (used == folder_of(rows[i]) "/*" && rows[i] != row))
            is_found = may[row, rows[i]] = 1
    if (!is_found)
        complain(table ":" row_line[row], row " uses " used ", which has no row")
}

# Warshall's transitive closure.  A folder that reaches itself is on a cycle.
function close_table(    i, j, k) {
    for (i = 1; i <= row_count; i++)
        for (j = 1; j <= use_count[i]; j++)
            allow(rows[i], uses[i, j])
    for (k = 1; k <= row_count; k++)
        for (i = 1; i <= row_count; i++)
            for (j = 1; j <= row_count; j++)
                if ((rows[i], rows[k]) in may && (rows[k], rows[j]) in may)
                    may[rows[i], rows[j]] = 1
    for (i = 1; i <= row_count; i++)
        if ((rows[i], rows[i]) in may)
            complain(table ":" row_line[rows[i]], rows[i] " is on a cycle")
}

function note_source(path,    name) {
    is_source[path] = 1
    if (!(folder_of(path) in has_sources))
        folders[++folder_count] = folder_of(path)
    has_sources[folder_of(path)] = 1
    name = path
    sub(/.*\//, "", name)
    if (path ~ /\/arch\/[^\/]*\//)
        back_end_folder[name] = folder_of(path)
}

# The folder that FILE takes NAME from: "" if that is not the project's, or "?" if it is spelt
# relative to FILE.  The path alone decides, since a generated file may not exist yet.
function target_of(file, name, is_quoted,    beside) {
    beside = file
    sub(/[^\/]*$/, name, beside)
    if (name ~ /^(include|lib|plugin|runtime|tools|testsuite|examples)\//)
        return name ~ /\.\.\// ? "?" : folder_of(name)
    if (("include/" name) in is_source)
        return "include"
    if (is_quoted && (name ~ /\.\// || beside in is_source))
        return "?"
    return is_quoted && name in back_end_folder ? back_end_folder[name] : ""
}

function check_include(    name, from, to) {
    match($0, /["<][^">]*/)
    name = substr($0, RSTART + 1, RLENGTH - 1)
    from = folder_of(FILENAME)
    to = target_of(FILENAME, name, substr($0, RSTART, 1) == "\"")
    if (to == "?")
        complain(FILENAME ":" FNR, "write " name " as a path from the top of the tree")
    else if (to != "" && to != from && from in row_line && !((from, to) in may))
        complain(FILENAME ":" FNR, from " may not include " name "; see " table)
}

BEGIN {
    table = ARGV[1]
    for (argument = 2; argument < ARGC; argument++)
        note_source(ARGV[argument])
}

FILENAME == table && /^\| `/ { read_row() }
FILENAME != table && !is_closed++ { close_table() }
FILENAME != table && /^[ \t]*#[ \t]*include[ \t]*["<]/ { check_include() }

END {
    for (each = 1; each <= folder_count; each++)
        if (!(folders[each] in row_line))
            complain(table, folders[each] " has no row")
    for (each = 1; each <= row_count; each++)
        if (!(rows[each] in has_sources))
            complain(table ":" row_line[rows[each]], rows[each] " has no sources")
    exit status
}
