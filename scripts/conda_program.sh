#!/bin/sh
# Usage: scripts/conda_program.sh PROGRAM PACKAGE
# Installs a program from conda-forge, once, under ${TAILRACE_INTEROP:-build/interop}, and prints its path.
set -eu

program=$1
package=$2
mkdir -p "${TAILRACE_INTEROP:-build/interop}"
prefix=$(cd "${TAILRACE_INTEROP:-build/interop}" && pwd)/conda-$program

# Debian has no conda client. This is the conda project's own library.
install_with_rattler() {
    "${PYTHON:-/usr/bin/python3}" -m venv "$prefix.client"
    "$prefix.client/bin/pip" install --quiet --disable-pip-version-check py-rattler==0.28.0
    "$prefix.client/bin/python" - "$prefix" "$package" <<'END'
import asyncio, sys, rattler
prefix, package = sys.argv[1:]
records = asyncio.run(rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()))
asyncio.run(rattler.install(records, prefix, show_progress=False))
END
    rm -rf "$prefix.client"
}

exec 9>"$prefix.lock"
flock 9
if [ "$(cat "$prefix/installed" 2>/dev/null)" != "$package" ]; then
    rm -rf "$prefix"
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2
    else
        install_with_rattler >&2
    fi
    echo "$package" >"$prefix/installed"
fi
echo "$prefix/bin/$program"
