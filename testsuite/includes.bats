#!/usr/bin/env bats
# scripts/check-includes, on a small tree with a table of its own.
# shellcheck disable=SC2016 # The backquotes are Markdown's.
# bats file_tags=quick

load support/helpers

CHECK=$SOURCE/scripts/check-includes

# add_source FILE [INCLUDED]...
add_source() {
    mkdir -p "$(dirname "$1")"
    echo '#include <stdio.h>' >"$1"
    (($# == 1)) || printf '#include %s\n' "${@:2}" >>"$1"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir doc plugin
    cat >doc/architecture.md <<'END'
| folder | job | uses |
|---|---|---|
| `include` | public | |
| `lib/base` | below `lib/format` | |
| `lib/format` | files | `lib/base` |
| `runtime/arch` | back ends | |
| `tools` | commands | `lib/*`, `runtime/arch` |
END
    add_source include/public.h
    add_source lib/base/array.h
    add_source lib/format/codec.h '"lib/base/array.h"'
    add_source runtime/arch/vax/machine.h
    add_source tools/main.c '"lib/base/array.h"' '"lib/format/generated.pb-c.h"' '"machine.h"'
}

@test "a folder may include from those that it uses, and from those that they do" {
    "$CHECK" .
    sed -i 's,`lib/\*`,`lib/format`,' doc/architecture.md
    "$CHECK" .
}

@test "an include against the table is named with its line, however it is spelt" {
    local name
    for name in '"lib/format/codec.h"' '<lib/format/codec.h>' '"lib/format/generated.pb-c.h"' \
        '"machine.h"' '<public.h>' '"testsuite/unit.h"'; do
        add_source lib/base/table.c "$name"
        fails_with "lib/base/table.c:2: lib/base may not include ${name:1:-1}" "$CHECK" .
    done
    for name in '"../format/codec.h"' '"lib/base/../format/codec.h"' '"array.h"'; do
        add_source lib/base/table.c "$name"
        fails_with "table.c:2: write ${name:1:-1} as a path from the top" "$CHECK" .
    done
}

@test "the table must have each folder, and no other" {
    add_source lib/base/hash/hash.c
    fails_with "lib/base/hash has no row" "$CHECK" .
    rm -r lib/base/hash runtime/arch
    fails_with "architecture.md:6: runtime/arch has no sources" "$CHECK" .
    sed -i '/back ends/d' doc/architecture.md
    fails_with "tools uses runtime/arch, which has no row" "$CHECK" .
}

@test "the table must have no cycle" {
    sed -i 's,`lib/format` | |,& `tools` |,; s,| | `tools`,| `tools`,' doc/architecture.md
    run -1 "$CHECK" .
    equals "$(grep -o '[a-z/]* is on a cycle' <<<"$output" | cut -d' ' -f1 | xargs)" \
        "lib/base lib/format tools"
}
