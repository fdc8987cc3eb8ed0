#!/usr/bin/env bash
# A throwaway PostgreSQL server, which listens only on a socket in its own folder.
#
#   postgres.sh run COMMAND...    runs the command with the server's URL in COREDATA_TEST_POSTGRES
#   postgres.sh create            starts a server in a new folder, and prints the folder
#   postgres.sh crash|start|remove FOLDER
#
# POSTGRES_FSYNC=on makes its commits wait for the disk.
set -eu

# Debian keeps the server's programs off the path.
programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
[ -x "$programs/initdb" ] || programs=$(pg_config --bindir)

# The server refuses to run as root.
server() {
    program="$programs/$1"
    shift
    if [ "$(id -u)" -eq 0 ]; then (cd / && runuser -u nobody -- "$program" "$@"); else "$program" "$@"; fi >/dev/null
}

start() (
    # The server must inherit no descriptor: a caller may be waiting for the last copy of one to close.
    for open in /proc/"$BASHPID"/fd/*; do
        descriptor=${open##*/}
        [ "$descriptor" -le 2 ] || exec {descriptor}>&-
    done
    server pg_ctl start --wait -D "$1/data" -l "$1/log" -o "-k $1 -p 5432 -c listen_addresses= -c max_connections=300 \
        -c max_locks_per_transaction=512 -c fsync=${POSTGRES_FSYNC:-off}" </dev/null
)

crash() { server pg_ctl stop --wait -m immediate -D "$1/data"; }

remove() {
    [ -f "$1/data/PG_VERSION" ] || { echo "$1 holds no server." >&2 && exit 1; }
    [ ! -f "$1/data/postmaster.pid" ] || crash "$1"
    rm -r "$1"
}

create() {
    folder=$(mktemp -d /tmp/postgres.XXXXXX)
    [ "$(id -u)" -ne 0 ] || chown nobody "$folder"
    # Its collation is not by bytes, as few servers' is.
    server initdb --no-sync -D "$folder/data" -U tests -A trust -E UTF8 --locale=C --locale-provider=icu --icu-locale=en
    # Only a role of this name needs a password.
    echo "local all guarded scram-sha-256
$(cat "$folder/data/pg_hba.conf")" >"$folder/data/pg_hba.conf"
    start "$folder"
}

case "${1:-}" in
run)
    shift
    create
    trap 'remove "$folder"' EXIT
    trap 'exit 130' INT TERM
    COREDATA_TEST_POSTGRES="postgres:///postgres?host=$folder&port=5432&user=tests" "$@"
    ;;
create) create && echo "$folder" ;;
crash | start | remove) "$1" "$2" ;;
*) sed -n '2,8s/^# \{0,1\}//p' "$0" >&2 && exit 2 ;;
esac
