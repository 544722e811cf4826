#!/bin/sh
# Usage: need_packages.sh PACKAGE...
# Names and installs those of the Debian packages that are missing. Without apt, it only names them.
set -eu

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This step needs your distribution's equivalents of these Debian packages: $*"
    exit 0
fi

installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package}\n' "$@" 2>/dev/null || true)
missing=
for package in "$@"; do
    echo "$installed" | grep -qxF "installed:$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing missing Debian packages:$missing"
sudo=
if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get update && apt-get install$missing" >&2
        exit 1
    fi
    sudo=sudo
fi

# One unreachable third-party source fails the update, though the packages may well be available.
$sudo apt-get -qq update || echo "apt-get update failed; trying the package lists as they are." >&2
# shellcheck disable=SC2086 # $missing is a list of words.
$sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=120 install --yes --no-install-recommends $missing
