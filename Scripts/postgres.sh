#!/usr/bin/env bash
# Throwaway PostgreSQL servers. Each has a folder of its own, and unless it is exposed listens only on a socket in it.
#
#   postgres.sh run COMMAND...    runs the command with a server's URL in COREDATA_TEST_POSTGRES
#   postgres.sh create            starts a server, and prints its folder
#   postgres.sh standby FOLDER    starts a synchronous standby of that server, and prints its folder
#   postgres.sh pooler FOLDER     starts PgBouncer before that server, in transaction mode, and prints its folder
#   postgres.sh expose FOLDER     also listens on loopback, for TLS with a password only, and prints the port
#   postgres.sh crash|start|promote|remove FOLDER
#
# POSTGRES_FSYNC=on makes commits wait for the disk. POSTGRES_POOLED=yes makes `run` give the URL of a pooler.
# POOL_SIZE is how many sessions a pooler shares out.
set -eu

# Debian keeps the servers' programs off the path.
programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
[ -x "$programs/initdb" ] || programs=$(pg_config --bindir)
PATH="$programs:$PATH:/usr/sbin"

# The servers refuse to run as root. They must inherit no descriptor: a caller may be waiting for the last copy of one to close.
server() (
    for open in /proc/"$BASHPID"/fd/*; do
        descriptor=${open##*/}
        [ "$descriptor" -le 2 ] || exec {descriptor}>&-
    done
    cd /
    if [ "$(id -u)" -eq 0 ]; then runuser -u nobody -- "$@"; else "$@"; fi </dev/null >/dev/null
)

new_folder() {
    folder=$(mktemp -d /tmp/postgres.XXXXXX)
    [ "$(id -u)" -ne 0 ] || chown nobody "$folder"
}

# A socket's name has the port in it.
port() { cat "$1/port" 2>/dev/null || echo 5432; }

start() {
    server pg_ctl start --wait -D "$1/data" -l "$1/log" -o "-k $1 -p $(port "$1") -c max_connections=300 \
        -c max_locks_per_transaction=512 -c fsync=${POSTGRES_FSYNC:-off}"
}

crash() { server pg_ctl stop --wait -m immediate -D "$1/data"; }

promote() { server pg_ctl promote --wait -D "$1/data"; }

remove() {
    if [ -f "$1/pooler.ini" ]; then
        kill -KILL "$(cat "$1/pooler.pid")"
    else
        [ -f "$1/data/PG_VERSION" ] || { echo "$1 holds no server." >&2 && exit 1; }
        [ ! -f "$1/data/postmaster.pid" ] || crash "$1"
    fi
    rm -r "$1"
}

create() {
    new_folder
    # Its collation is not by bytes, as few servers' is.
    server initdb --no-sync -D "$folder/data" -U tests -A trust -E UTF8 --locale=C --locale-provider=icu --icu-locale=en
    echo "listen_addresses = ''" >>"$folder/data/postgresql.conf"
    # Only a role of this name needs a password, and only it may come over TCP.
    printf '%s\n' "local all guarded scram-sha-256" "hostssl all guarded 127.0.0.1/32 scram-sha-256" \
        "local all all trust" "local replication all trust" >"$folder/data/pg_hba.conf"
    start "$folder"
}

ask() { psql -qAtX -h "$1" -p 5432 -U tests -d postgres -c "$2"; }

standby() {
    new_folder
    server pg_basebackup --no-sync --checkpoint=fast --write-recovery-conf -h "$1" -p 5432 -U tests -D "$folder/data"
    start "$folder"
    ask "$1" "ALTER SYSTEM SET synchronous_standby_names = '*'"
    server pg_ctl reload -D "$1/data"
    for _ in $(seq 600); do
        [ "$(ask "$1" "SELECT sync_state FROM pg_stat_replication")" != sync ] || return 0
        sleep 0.1
    done
    echo "The standby did not catch up." >&2 && exit 1
}

# All else is as PgBouncer has it by default.
pooler() {
    new_folder
    printf '%s\n' "[databases]" "* = host=$1 port=5432" "[pgbouncer]" "unix_socket_dir = $folder" "listen_port = 5432" \
        "auth_type = trust" "auth_file = $folder/users" "pidfile = $folder/pooler.pid" "logfile = $folder/log" \
        "pool_mode = transaction" "${POOL_SIZE:+default_pool_size = $POOL_SIZE}" >"$folder/pooler.ini"
    echo '"tests" ""' >"$folder/users"
    server pgbouncer --daemon --quiet "$folder/pooler.ini"
    for _ in $(seq 600); do
        [ ! -S "$folder/.s.PGSQL.5432" ] || [ ! -s "$folder/pooler.pid" ] || return 0
        sleep 0.05
    done
    echo "PgBouncer did not start." >&2 && exit 1
}

# The certificate is its own authority, and is in server.crt in the server's data folder.
expose() {
    server openssl req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 1 -subj /CN=127.0.0.1 \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$1/data/server.key" -out "$1/data/server.crt" 2>/dev/null
    printf '%s\n' "listen_addresses = '127.0.0.1'" "ssl = on" >>"$1/data/postgresql.conf"
    crash "$1"
    # The server does not start if the port is taken.
    for _ in $(seq 20); do
        echo $((20000 + RANDOM % 10000)) >"$1/port"
        ! start "$1" 2>/dev/null || return 0
    done
    cat "$1/log" >&2 && exit 1
}

case "${1:-}" in
run)
    shift
    create
    started=("$folder")
    trap 'for each in "${started[@]}"; do remove "$each"; done' EXIT
    trap 'exit 130' INT TERM
    if [ -n "${POSTGRES_POOLED:-}" ]; then
        pooler "${started[0]}"
        started=("$folder" "${started[@]}")
    fi
    COREDATA_TEST_POSTGRES="postgres:///postgres?host=$folder&port=5432&user=tests" "$@"
    ;;
create | standby | pooler)
    "$@"
    echo "$folder"
    ;;
expose)
    expose "$2"
    port "$2"
    ;;
crash | start | promote | remove) "$1" "$2" ;;
*) sed -n '2,12s/^# \{0,1\}//p' "$0" >&2 && exit 2 ;;
esac
