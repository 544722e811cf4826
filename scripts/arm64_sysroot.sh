#!/bin/bash
# Usage: arm64_sysroot.sh BUILD_FOLDER PACKAGE...
# Unpacks arm64 Debian packages into BUILD_FOLDER/sysroot, for cmake/aarch64.cmake. apt works on private lists and
# a private cache, so this needs no root and leaves the host's packages alone. Also writes two launchers:
#   BUILD_FOLDER/qemu/run PROGRAM...   runs any arm64 program under qemu
#   BUILD_FOLDER/qemu/tailrace ...     runs the arm64 tailrace
set -euo pipefail
shopt -s nullglob

build=$(realpath -m "$1")
shift
sysroot=$build/sysroot
apt=$build/apt

# Copies the host's package sources. Ubuntu keeps arm64 in a separate archive of ports.
copy_sources() {
    local file
    for file in /etc/apt/sources.lis[t] /etc/apt/sources.list.d/*.{list,sources}; do
        sed -E 's#://([a-z0-9-]+\.)*(archive|security)\.(ubuntu[^/]+)/ubuntu#://ports.\3/ubuntu-ports#' \
            "$file" >"$apt/sources/${file##*/}"
    done
}

private_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$apt/sources" \
        -o Dir::State="$apt" -o Dir::State::status="$apt/status" -o Dir::Cache="$apt" \
        -o Debug::NoLocking=true "$@"
}

download() {
    mkdir -p "$apt"/{sources,lists/partial,archives/partial}
    touch "$apt/status"
    copy_sources
    private_apt update || echo "apt-get update failed for some sources; trying the others." >&2
    private_apt install --yes --download-only --no-install-recommends "$@"
}

unpack() {
    local deb link
    mkdir -p "$sysroot"
    for deb in "$apt"/archives/*.deb; do
        case ${deb##*/} in
        libc6* | libc-* | libgcc* | linux-libc-dev*) ;; # The cross compiler has its own, and two must not mix.
        *) dpkg-deb --extract "$deb" "$sysroot" ;;
        esac
    done
    # Absolute links would lead out to the host's files.
    find "$sysroot" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
}

write_launchers() {
    mkdir -p "$build/qemu"
    cat >"$build/qemu/run" <<END
#!/bin/sh
exec qemu-aarch64 -L /usr/aarch64-linux-gnu \\
    -E "LD_LIBRARY_PATH=$sysroot/usr/lib/aarch64-linux-gnu:$sysroot/lib/aarch64-linux-gnu" "\$@"
END
    cat >"$build/qemu/tailrace" <<END
#!/bin/sh
exec "$build/qemu/run" "$build/tailrace" "\$@"
END
    chmod +x "$build"/qemu/{run,tailrace}
}

if [[ $(cat "$sysroot/.packages" 2>/dev/null) != "$*" ]]; then
    if ! command -v apt-get >/dev/null; then
        echo "The arm64 libraries come from apt, so this needs Debian or Ubuntu: $*" >&2
        exit 1
    fi
    echo "Unpacking arm64 packages into $sysroot: $*"
    rm -rf "$sysroot" "$apt"
    download "$@"
    unpack
    rm -rf "$apt"
    echo "$*" >"$sysroot/.packages"
fi
write_launchers
