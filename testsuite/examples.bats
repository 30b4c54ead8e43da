#!/usr/bin/env bats
# The examples, as a new user would run them.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.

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
    # Two filters are fused, and share the task's instructions.
    equals "$(report '.rows | [(.[].at.operator | sub(".*/"; "")), (map(.self.instructions) | max - min <= 1)] | sort | join(" ")' \
        --by operator --where query=largest-orders --where task=test)" "true sales.plan:28 sales.plan:29"
}

@test "the parser's time goes to its actions, and the rest to its tables" {
    needs bison flex
    cp "$SOURCE"/examples/parser/* .
    bison -d calc.y
    flex calc.l
    $CC -O2 -fplugin="$PLUGIN" -fplugin-arg-tagprof-tags=calc.tags calc.tab.c lex.yy.c -lm -o calc
    awk -f input.awk >input
    record -- ./calc <input
    equals "$(report '.rows[0] | "\(.key.rule) \(.source | test("skip_comment"))"' --by rule)" \
        "calc.l:$(grep -n '{ skip_comment' calc.l | cut -d: -f1) true"
    equals "$(report '[.rows[] | select(.self.samples > 0).key.rule | strings | select(test("table"))] | sort | join(", ")' \
        --by rule)" "yylex (table-driven), yyparse (table-driven)"
    # Each of the 100,000 lines has one power.
    record --latency rule -- ./calc <input
    equals "$(report '.rows[] | select(.source // "" | test("pow")).count' --by rule)" 100000
}

@test "duktape's time goes to opcodes, helpers and malloc included, and to subsystems" {
    needs_file /usr/share/duktape/duktape.c duktape-dev
    local example=$SOURCE/examples/duktape
    $CC -O1 -fplugin="$PLUGIN" -fplugin-arg-tagprof-tags="$example/duktape.tags" -I/usr/share/duktape \
        /usr/share/duktape/duktape.c "$example/run.c" -lm -o run
    equals "$(record -F 4000 -- ./run "$example/words.js") $(report '.notices[] | select(test("rule"))')" "5003 "
    equals "$(report '([.rows[] | select(.key.opcode).self.samples] | add) / .totals.samples > 0.85' --by opcode)" true
    equals "$(report '[.rows[] | select(.key.module | test("/libc")) | select(.self.samples > 0).key.opcode]
        | any(. == "DUK_OP_NEWOBJ" or . == "DUK_OP_ADD_CR")' --by opcode,module --where "module=$(report '.rows[].key.module | strings | select(test("/libc\\."))' --by module)")" true
    equals "$(report '[.rows[] | select(.self.samples > 0).key.subsystem] | contains(["gc", "properties", "strings"])' \
        --by subsystem)" true
    # The script makes one object in each round, and one before.
    record --latency opcode -- ./run "$example/words.js"
    equals "$(report '.rows[].count' --by opcode --where opcode=DUK_OP_NEWOBJ)" 300001
}

@test "the tutorial's commands work, and lead to its finding" {
    needs_file /usr/share/duktape/duktape.c duktape-dev
    sed -n 's/^\$ //p' "$SOURCE/doc/tutorial.md" | sed "s|^gcc |$CC |" >commands
    EXAMPLES=$SOURCE/examples PATH=${TAGPROF%/*}:$PATH run -0 bash -e commands
    equals "${lines[-1]}" "failed with status 1"
    # The lines have 21 characters in the mean, and each is copied for every later one: into a buffer, and
    # from there into a string.
    equals "$(report '.rows[0] | "\(.key.opcode) \(.self.allocated_bytes / (20000 * 20000 / 2 * 21) | round)"' \
        --by opcode --metric allocated_bytes before.data)" "DUK_OP_ADD_RR 2"
}

@test "each kind of the server's requests has its share of wall time, within 3 points" {
    $CC -O2 -fplugin="$PLUGIN" "$SOURCE/examples/server.c" -pthread -o server
    record --latency request -- ./server >truth
    report '.totals.wall_ns as $all | .rows[] | select(.count == 400)
        | "\(.key.request) \(100 * .self.wall_ns / $all)"' --by request | sort | join <(sort -b truth) - >both
    awk '($2 - $3) ^ 2 < 9 { near++ } END { exit near != 3 }' both || { cat both && false; }
}
