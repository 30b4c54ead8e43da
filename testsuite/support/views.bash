# shellcheck shell=bash
# What the tests of views and exports share.

# shellcheck disable=SC2034 # For the tests.
KNOWN=(--where function=touch_page)

# record_views [OPTION]...
record_views() {
    build views views.c -O1 -pthread
    record_faults "$@" -- ./views
}

record_names() {
    build names names.c -O1
    record_faults -- ./names
}

# write_as FORMAT [OPTION]...: writes the file report.FORMAT.
write_as() {
    "$TAGPROF" report --format "$1" -o "report.$1" "${@:2}"
}

# browse SCENARIO FILE [BROWSER]: runs a function of page/*.js on the file, by default in Chromium.
browse() {
    needs node "${3:-chromium}"
    needs_file "$SOURCE/node_modules/playwright-core" "the packages that 'npm ci' installs"
    node "$SOURCE/testsuite/page/browse.js" "${3:-chromium}" "$1" "$PWD/$2"
}
