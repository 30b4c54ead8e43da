#!/usr/bin/env bats
# The examples, as a new user would run them.

load support/helpers

@test "the query engine's answers are right, and its time goes to queries and operators" {
    local engine=$SOURCE/examples/query-engine compiler
    read -ra compiler <<<"$CC -O2"
    "${compiler[@]}" -fplugin="$PLUGIN" "$engine"/*.c -rdynamic -o query-engine
    record -- ./query-engine --rows 200000 --repeat 20 --verify "$engine/sales.plan" \
        -- "${compiler[@]}" -fplugin="$PLUGIN"
    equals "$(report '"\(.counts) \(.levels)"')" 'exact ["query","pipeline","operator","task"]'
    # The hash table is shared code, which only the tag register can give to its callers.
    equals "$(report '[.rows[] | select(.self.samples > 0).key] | length >= 3 and all(.query and .operator)' \
        --by query,operator --where symbol=hash_find)" true
    contains "$(report '.rows[].key.line' --by line --where 'operator=scan sales')" sales.plan:
}
