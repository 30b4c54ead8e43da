#!/usr/bin/env bats
# Credentials stay out of recordings, reports and databases. unit/secrets-test.c has their forms.
# released/0.1/secrets.data is that release's recording of `true` with the arguments below.
# bats file_tags=quick

load support/helpers

ARGUMENTS=(--password=hunter2 postgresql://me:hunter2@db/x)
MASKED="true --password=*** postgresql://me:***@db/x"
RELEASED=$SOURCE/testsuite/released/0.1
export TAGPROF_DB=profiles.db

# unpack_recording: prints the records of the standard input, which has one chunk.
unpack_recording() {
    tail -c +25 | zstd -dc
}

# query DATABASE SQL: prints the bytes of the first column.
query() {
    python3 -c 'import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as db:
    for row in db.execute(sys.argv[2]): sys.stdout.buffer.write(row[0])' "$@"
}

@test "credentials are masked before they are recorded, and the command still gets them" {
    needs zstd
    equals "$(record --no-samples -- echo "${ARGUMENTS[@]}")" "${ARGUMENTS[*]}"
    equals "$(unpack_recording <tagprof.data | grep -aoE 'echo [ -~]*')" "${MASKED/true/echo}"
}

@test "credentials in an older recording, or another profiler's file, are masked when it is read" {
    local format
    for format in text json html callgrind; do
        run -0 "$TAGPROF" report --format $format "$RELEASED/secrets.data"
        [[ $output != *hunter2* ]]
    done
    equals "$(report .metadata.command "$RELEASED/secrets.data")" "$MASKED"
    printf '%s\n' "# callgrind format" "cmd: true ${ARGUMENTS[*]}" "events: Ir" fn=main "1 5" >calls
    equals "$(report .metadata.command calls)" "$MASKED"
}

@test "a database gets no credentials, in its metadata or in its copy of an older recording" {
    needs zstd python3
    "$TAGPROF" db load --meta origin=https://ci:hunter2@git/x "$RELEASED/secrets.data"
    run -1 grep -a hunter2 profiles.db
    equals "$(query profiles.db 'SELECT content FROM recording_part' | unpack_recording |
        grep -aoE 'true [ -~]*')" "$MASKED"
    "$TAGPROF" report --format trace db:1 | jq -e .traceEvents
}

@test "credentials in an older trial are masked when it is read" {
    needs python3
    zcat "$RELEASED/profiles.db.gz" >profiles.db
    query profiles.db "UPDATE metadata SET value = 'true ${ARGUMENTS[*]}' WHERE key = 'command'"
    equals "$(report .metadata.command db:1)" "$MASKED"
    contains "$("$TAGPROF" db show 1)" "$MASKED"
    contains "$("$TAGPROF" db list --show command --where "command is \"true ${ARGUMENTS[*]}\"")" \
        "$MASKED"
    run "$TAGPROF" db check 1 --where 'command is "true --password"'
    contains "$output" "no trial meets"
    [[ $output != *hunter2* ]]
}

# mode_after_load DATABASE
mode_after_load() {
    "$TAGPROF" db load --db "$1" "$RELEASED/secrets.data" >/dev/null && stat -c %a "$1"
}

@test "a database file is private, unless its owner has shared it" {
    umask 022
    equals "$(mode_after_load new.db)" 600
    chmod 640 new.db
    equals "$(mode_after_load new.db)" 640
    zcat "$RELEASED/profiles.db.gz" | tee old.db >team.db
    chmod 664 team.db
    equals "$(mode_after_load old.db) $(mode_after_load team.db)" "600 664"
}
