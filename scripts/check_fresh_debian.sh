#!/bin/sh
# Usage: sudo [SUITE=bookworm] [MIRROR=URL] check_fresh_debian.sh [install] [package] [demo] [test]
# Tries the last commit in bare Debian roots, as a user who has sudo. docs/install.md describes the checks.
# shellcheck disable=SC2016 # Commands in single quotes are for the shell inside a root.
set -eu

checks=${*:-install package demo test}
for check in $checks; do
    case $check in
    install | package | demo | test) ;;
    *) echo "There is no check $check. Choose from: install package demo test" >&2 && exit 2 ;;
    esac
done
[ "$(id -u)" -eq 0 ] || { echo "Bootstrapping needs root. Run it with sudo." >&2 && exit 2; }

repository=$(dirname "$(dirname "$(realpath "$0")")")
"$repository/scripts/need_packages.sh" debootstrap git
work=$(mktemp -d "${TMPDIR:-/var/tmp}/tailrace-fresh.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
trap 'exit 1' INT TERM

# Usage: inside ROOT USER COMMANDS. Its mounts and processes end with it.
inside() {
    unshare --mount --pid --fork --kill-child sh -ec '
        mount --bind "$1" "$1"
        mount -t proc proc "$1/proc"
        mount --rbind /dev "$1/dev"
        mount --rbind /sys "$1/sys"
        exec chroot "$1" su --login --whitelist-environment=http_proxy,https_proxy "$2" --command "set -e; $3"
    ' sh "$work/$1" "$2" "$3"
}

new_root() {
    cp -a "$work/bare" "$work/$1"
}

new_root_with_clone() {
    new_root "$1"
    git -c safe.directory="$repository" -C "$repository" bundle create --quiet "$work/$1/srv/tailrace.bundle" HEAD
    inside "$1" user '
        sudo apt-get -qq install --yes --no-install-recommends git make >/dev/null
        git clone --quiet --bare /srv/tailrace.bundle origin.git
        git -c advice.detachedHead=false clone --quiet "file://$PWD/origin.git" tailrace'
}

# The main job, and one run for each library that is loaded on first use.
try_the_command() {
    cp "$repository/scripts/try_installed.sh" "$work/$1/srv/"
    inside "$1" user 'sh /srv/try_installed.sh'
}

check_install() {
    [ -d "$work/builder" ] || new_root_with_clone builder
    inside builder user '
        cd tailrace
        sudo make install
        [ -z "$(find . -user root)" ]
        cd
        mv tailrace away
        cc /usr/local/share/doc/tailrace/examples/source.c $(pkg-config --cflags --libs tailrace) -o source
        ./source input=/etc/passwd | cmp - /etc/passwd'
    try_the_command builder
    inside builder user '
        mv away tailrace
        sudo make -C tailrace uninstall >/dev/null
        [ -z "$(find /usr/local -name "*tailrace*")" ]'
}

check_package() {
    [ -d "$work/builder" ] || new_root_with_clone builder
    inside builder user 'make -C tailrace package'
    new_root customer
    cp "$work"/builder/home/user/tailrace/build/tailrace_*.deb "$work/customer/srv/"
    inside customer user 'sudo apt-get -qq install --yes --no-install-recommends /srv/tailrace_*.deb >/dev/null'
    try_the_command customer
    inside customer user '
        sudo apt-get -qq install --yes --no-install-recommends systemd >/dev/null
        sudo dpkg-reconfigure tailrace
        id tailrace
        systemd-analyze verify --man=no tailrace@example.service
        sudo apt-get -qq purge --yes tailrace >/dev/null
        [ -z "$(find /usr /etc/tailrace -name "*tailrace*" 2>/dev/null)" ]'
}

check_target() {
    new_root_with_clone "$1"
    inside "$1" user "make -C tailrace $1"
    rm -rf --one-file-system "${work:?}/$1"
}

echo "Bootstrapping Debian"
unshare --mount debootstrap --variant=minbase --include=sudo "${SUITE:-bookworm}" "$work/bare" ${MIRROR:+"$MIRROR"} >/dev/null
cp /etc/hosts "$work/bare/etc/"
echo "127.0.0.1 $(hostname)" >>"$work/bare/etc/hosts"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$work/bare/usr/sbin/policy-rc.d" # No package starts a service.
printf 'Defaults env_keep += "http_proxy https_proxy"\nuser ALL=(ALL) NOPASSWD: ALL\n' >"$work/bare/etc/sudoers.d/user"
inside bare root 'useradd --create-home user; apt-get -qq update'

for check in $checks; do
    echo "Checking: $check"
    case $check in
    install) check_install ;;
    package) check_package ;;
    *) check_target "$check" ;;
    esac
    echo "Passed: $check"
done
