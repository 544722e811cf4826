#!/bin/sh
# Usage: package.sh BUILD FOLDER
# Makes FOLDER/tailrace_VERSION_ARCHITECTURE.deb from what is built in BUILD.
set -eu

repository=$(dirname "$(dirname "$(realpath "$0")")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/debian/tailrace
umask 022

DESTDIR=$root "$repository/scripts/install.sh" install "$1" /usr >/dev/null
library=$(find "$root" -type f -name 'libtailrace.so.*')
strip --strip-unneeded "$root/usr/bin/tailrace" "$library"
gzip -9n "$root/usr/share/man/man1/tailrace.1"
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
mv "$root/usr/share/doc/tailrace/LICENSE" "$root/usr/share/doc/tailrace/copyright"
mkdir -p "$root/etc/tailrace"
cp -R "$repository/packaging/debian" "$root/DEBIAN"
chmod -R u=rwX,go=rX "$root/DEBIAN"

# No tool sees the libraries that are loaded on first use. The sources name each with its package: see base/library.h.
loaded=$(find "$repository/src" -name '*.c' -exec sed -En 's/.*"lib[^"]+\.so\.[0-9.]+", "([^"]+)".*/\1/p' {} + | sort -u)
printf 'Source: tailrace\n\nPackage: tailrace\nArchitecture: any\n' >"$scratch/debian/control"
linked=$(cd "$scratch" && dpkg-shlibdeps -O "$root/usr/bin/tailrace" "$library")
version=$(sed -n 's/^Version: //p' "$(find "$root" -name tailrace.pc)")
architecture=$(dpkg --print-architecture)

# shellcheck disable=SC2086 # $loaded is a list of words.
sed -i -e "s/@version@/$version/" -e "s/@architecture@/$architecture/" -e "s/@size@/$(du -sk "$root" | cut -f1)/" \
    -e "s/@depends@/${linked#shlibs:Depends=}$(printf ', %s' $loaded)/" "$root/DEBIAN/control"
(cd "$root" && find usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$root" "$2/tailrace_${version}_$architecture.deb"
