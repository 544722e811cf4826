#!/bin/sh
# Usage: scripts/conda_program.sh PROGRAM PACKAGE
# Installs a program from conda-forge, once, under ${TAILRACE_INTEROP:-build/interop}, and prints its path.
set -eu

program=$1
package=$2
mkdir -p "${TAILRACE_INTEROP:-build/interop}"
prefix=$(cd "${TAILRACE_INTEROP:-build/interop}" && pwd)/conda-$program

exec 9>"$prefix.lock"
flock 9
if [ "$(cat "$prefix/installed" 2>/dev/null)" != "$package" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "$program comes from conda-forge, which takes micromamba. Install micromamba as the Mamba project's" \
            "guide says, put it on the PATH, and run this again." >&2
        exit 1
    fi
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2
    echo "$package" >"$prefix/installed"
fi
echo "$prefix/bin/$program"
