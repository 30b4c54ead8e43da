# shellcheck shell=bash
# What the tests of other profilers' files share.

# rows METRIC KEYS [OPTION]...: prints "KEY/KEY:SELF/TOTAL/COUNT" for each row, sorted.
rows() {
    "$TAGPROF" report --format json --by "${@:2}" | jq -r --arg metric "$1" '
        [.rows[] | "\(.key | map(. // "-") | join("/")):\(.self[$metric] // "-")/\(.total[$metric] // "-")/\(.count // "-")"]
        | sort | join(" ")'
}
