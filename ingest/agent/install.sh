#!/bin/sh
# Installs dfl-gateway from a dflweb server and starts it. The arguments are dfl-gateway's own:
#
#   curl -fsS SERVER/gateway/install.sh | DFL_GATEWAY_TOKEN=... sh -s -- auto --server SERVER --format F
#
# With systemd it goes into /opt/dfl-gateway and runs as a service. Without systemd, or when
# DFL_GATEWAY_HOME names a folder to install into, it runs in the foreground.
set -eu

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

server_in() {
    while [ $# -gt 0 ]; do
        case $1 in
        --server) printf %s "${2:-}" && return ;;
        --server=*) printf %s "${1#*=}" && return ;;
        esac
        shift
    done
}

# Everything is inside a function, so that a download that was cut off runs nothing.
main() {
    server=$(server_in "$@")
    token=${DFL_GATEWAY_TOKEN:-}
    unset DFL_GATEWAY_TOKEN
    [ -n "$server" ] || fail "give the server's address with --server"
    [ -n "$token" ] || fail "put the gateway's token in DFL_GATEWAY_TOKEN"
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "python3 must be 3.11 or later, as in Raspberry Pi OS 12 and Debian 12"
    python3 -c 'import ensurepip' 2>/dev/null || fail "first run: sudo apt install python3-venv"

    if [ -d /run/systemd/system ] && [ -z "${DFL_GATEWAY_HOME:-}" ]; then
        home=/opt/dfl-gateway run=as_root
    else
        home=${DFL_GATEWAY_HOME:-$HOME/.local/lib/dfl-gateway} run=command
    fi

    umask 022
    download=$(mktemp -d)
    trap 'rm -rf "$download"' EXIT
    wheel=$download/@WHEEL@
    curl -fsS -o "$wheel" --url "${server%/}/gateway/@WHEEL@"
    echo "Installing dfl-gateway into $home" >&2
    $run python3 -m venv "$home"
    $run "$home/bin/pip" install -q --disable-pip-version-check --force-reinstall --no-deps "$wheel"
    $run "$home/bin/pip" install -q --disable-pip-version-check --prefer-binary "$wheel"
    rm -rf "$download"

    if [ $run = as_root ]; then
        # Through a pipe, because sudo logs arguments and variables.
        printf %s "$token" |
            as_root "$home/bin/dfl-gateway" "$@" --token-file /dev/stdin --install-service
    else
        DFL_GATEWAY_TOKEN=$token exec "$home/bin/dfl-gateway" "$@"
    fi
}

main "$@"
