# shellcheck shell=bash
# A PostgreSQL server of one's own. It listens on a socket in a new folder, and on no port.

POSTGRESQL_PASSWORD=open-sesame-7

# Prints the folder of the server's programs, or fails.
postgresql_programs() {
    local initdb
    initdb=$(command -v initdb || find /usr/lib/postgresql -name initdb 2>/dev/null | sort -V | tail -n 1)
    [[ -n $initdb ]] && command -v psql >/dev/null && dirname "$initdb"
}

# The server refuses to run as root.
as_postgresql_owner() {
    local user=()
    ((EUID)) || user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    (cd / && "${user[@]}" "$(postgresql_programs)/$1" "${@:2}" >/dev/null 3>&-)
}

# start_postgresql [SETTING=VALUE]...: exports POSTGRESQL_FOLDER.
start_postgresql() {
    local setting options="-c listen_addresses=''"
    unset "${!PG@}"
    POSTGRESQL_FOLDER=$(mktemp -d /tmp/tagprof-pg.XXXXXX)
    export POSTGRESQL_FOLDER PGPASSFILE=$POSTGRESQL_FOLDER/none
    echo "$POSTGRESQL_PASSWORD" >"$POSTGRESQL_FOLDER/password"
    ((EUID)) || chown -R nobody "$POSTGRESQL_FOLDER"
    for setting in "unix_socket_directories=$POSTGRESQL_FOLDER" "$@"; do
        options+=" -c $setting"
    done
    as_postgresql_owner initdb --no-sync --encoding=UTF8 --locale=C.UTF-8 --username=tester \
        --auth=scram-sha-256 --pwfile="$POSTGRESQL_FOLDER/password" "$POSTGRESQL_FOLDER/data" &&
        as_postgresql_owner pg_ctl start --wait --pgdata="$POSTGRESQL_FOLDER/data" \
            --log="$POSTGRESQL_FOLDER/log" --options="$options"
}

stop_postgresql() {
    [[ -n ${POSTGRESQL_FOLDER-} ]] || return 0
    as_postgresql_owner pg_ctl stop --wait --mode=immediate --pgdata="$POSTGRESQL_FOLDER/data" || true
    rm -rf "$POSTGRESQL_FOLDER"
}

# postgresql_url DATABASE
postgresql_url() {
    echo "postgresql://tester:$POSTGRESQL_PASSWORD@/$1?host=$POSTGRESQL_FOLDER"
}

# new_database ENGINE NAME: prints where an empty one is.
new_database() {
    if [[ $1 == sqlite ]]; then
        rm -f "$2.db"
        echo "$PWD/$2.db"
    else
        psql -X -q -c 'SET client_min_messages = error' -c "DROP DATABASE IF EXISTS $2" \
            -c "CREATE DATABASE $2" "$(postgresql_url postgres)" && postgresql_url "$2"
    fi
}

# sql STATEMENT: runs it in $TAGPROF_DB with the engine's own client.
sql() {
    if [[ $TAGPROF_DB == postgresql:* ]]; then
        psql -X -q -A -t -v ON_ERROR_STOP=1 -c "$1" "$TAGPROF_DB"
    else
        sqlite3 -cmd '.timeout 60000' "$TAGPROF_DB" "$1"
    fi
}
