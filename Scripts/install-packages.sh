#!/bin/sh
# Installs the Debian packages that the build needs, and any named as arguments, if they are missing.
set -eu

# FoundationXML links libxml2. A toolchain that was only unpacked also lacks the C runtime's files and git.
wanted="libsqlite3-dev zlib1g-dev libncurses-dev libpq-dev libxml2 libc6-dev g++ binutils git $*"

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install what matches: $wanted" >&2
    exit 0
fi

missing=""
for package in $wanted; do
    dpkg-query --show --showformat='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing" >&2
sudo=""
[ "$(id -u)" -eq 0 ] || sudo="sudo"
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
