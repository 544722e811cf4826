#!/bin/sh
# Usage: [DESTDIR=FOLDER] install.sh install|uninstall BUILD PREFIX
# Installs what is built in BUILD, or removes the files that installing would write.
set -eu

action=$1
build=$2
prefix=$(realpath --canonicalize-missing --no-symlinks -- "$3")
umask 022

install_build() {
    cmake --install "$build" --prefix "$prefix"
    # It would be root's after sudo, and stand in the way of its owner's next install.
    rm -f "$build/install_manifest.txt"
}

if [ "$action" = install ]; then
    install_build
else
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    (export DESTDIR="$scratch" && install_build >/dev/null)
    find "$scratch" -depth \( ! -type d -o -path "$scratch/*/tailrace" -o -path "$scratch/*/doc/tailrace/*" \) -printf '%P\n' | while IFS= read -r file; do
        path="${DESTDIR:-}/$file"
        if [ -d "$scratch/$file" ]; then
            [ ! -d "$path" ] || rmdir --ignore-fail-on-non-empty -- "$path"
        else
            rm -fv -- "$path"
        fi
    done
fi

# The dynamic linker finds a library in /usr/local only through its cache.
case $prefix in
/usr | /usr/local) [ -n "${DESTDIR:-}" ] || PATH=$PATH:/sbin ldconfig ;;
esac
