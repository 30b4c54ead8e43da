#!/usr/bin/env bats
# On real and on random programs, the count at every instruction address is callgrind's.
# shellcheck disable=SC2153 # SOURCE comes from the environment.

load support/helpers
# shellcheck source=testsuite/programs/programs.sh
source "$SOURCE/testsuite/programs/programs.sh"

matches_at_each_level() {
    local level
    for level in -O0 -O2 -O3 -Os; do
        program_build "$1" program "$CC" "$CXX" "$level" -fplugin="$PLUGIN"
        matches_callgrind ./program 1
    done
}

@test "duktape matches callgrind at -O0, -O2, -O3 and -Os" {
    needs_file "$DUKTAPE_DIR/duktape.c" duktape-dev
    matches_at_each_level duktape
}

@test "stb_image matches callgrind at -O0, -O2, -O3 and -Os" {
    needs_file /usr/include/stb/stb_image.h libstb-dev
    matches_at_each_level stb-image
}

@test "nlohmann-json matches callgrind at -O0, -O2, -O3 and -Os" {
    needs_file /usr/include/nlohmann/json.hpp nlohmann-json3-dev
    matches_at_each_level json
}

@test "vector kernels match callgrind at -O0, -O2, -O3 and -Os" {
    matches_at_each_level kernels
}

@test "a threaded program matches callgrind under LTO, CET and --gc-sections" {
    needs_file /usr/include/stb/stb_image.h libstb-dev
    program_build threads program "$CC" "$CXX" -O2 -g -flto -fcf-protection -ffunction-sections \
        -Wl,--gc-sections -fplugin="$PLUGIN"
    matches_callgrind ./program 1
}

@test "with lean sites, every program matches callgrind" {
    needs_file "$DUKTAPE_DIR/duktape.c" duktape-dev
    needs_file /usr/include/stb/stb_image.h libstb-dev
    needs_file /usr/include/nlohmann/json.hpp nlohmann-json3-dev
    local name
    for name in "${PROGRAMS[@]}"; do
        program_build "$name" program "$CC" "$CXX" "$(program_level "$name")" -fplugin="$PLUGIN" "$LEAN"
        matches_callgrind ./program 1
    done
}

@test "csmith's programs, with pragmas put in at random, match callgrind" {
    needs csmith valgrind
    needs_file /usr/include/csmith/csmith.h libcsmith-dev
    local levels=(-O0 -O2 -O3 -Os) sites=(inline lean) seed status compared=0
    for ((seed = 1; seed <= ${CSMITH_SEEDS:-16}; seed++)); do
        status=0
        csmith_matches_callgrind "$seed" "${levels[seed % 4]}" \
            -fplugin-arg-tagprof-sites="${sites[seed / 4 % 2]}" || status=$?
        ((status == 0 || status == 77)) || { echo "seed $seed differs" && false; }
        compared=$((compared + (status == 0)))
    done
    ((2 * compared > ${CSMITH_SEEDS:-16}))
}

# decisions_in FILE: without GCC's serial numbers of symbols, one of which goes to the plugin's notes,
# and without the lines of unrolled vector loops, which the plugin supplies where GCC has lost them.
decisions_in() {
    grep optimized: "$1" | sed -E 's,/[0-9]+,,g; s/[0-9:]+( optimized: loop unrolled)/\1/'
}

# vector_types DUMP: each function's vector variables, whose order follows their SSA numbers.
vector_types() {
    awk '/^;; Function/ { sub(/, symbol_order=[0-9]+/, ""); name = $0; print } /^  vector/ { sub(/[0-9_.]*;$/, ""); print name, $0 }' "$1" | sort
}

@test "without pragmas, GCC inlines and vectorises as it does without the plugin" {
    needs_file /usr/include/stb/stb_image.h libstb-dev
    needs_file /usr/include/nlohmann/json.hpp nlohmann-json3-dev
    local file flags=(-O3 -c -idirafter /usr/include -fopt-info-all-optimized=decisions -fdump-tree-optimized-nouid=gimple)
    for file in kernels-driver.c stb-read.c json-driver.cc; do
        build_plain object.o "$PROGRAMS_DIR/$file" "${flags[@]}"
        mv decisions plain-decisions
        mv gimple plain-gimple
        build_plain object.o "$PROGRAMS_DIR/$file" "${flags[@]}" -fplugin="$PLUGIN"
        grep -q 'vectorized' decisions
        grep -q 'Inlin' decisions
        cmp <(decisions_in plain-decisions) <(decisions_in decisions)
        cmp <(vector_types plain-gimple) <(vector_types gimple)
        rm decisions gimple
    done
}
