#!/bin/sh
# Makes or updates the Python environment of tests/interop/, with the packages that its requirements name.
set -eu
cd "$(dirname "$0")/.."

folder=${TAILRACE_INTEROP:-build/interop}
mkdir -p "$folder"
exec 9>"$folder/venv.lock"
flock 9
[ -x "$folder/venv/bin/pip" ] || "${PYTHON:-/usr/bin/python3}" -m venv "$folder/venv"
cat tests/interop/requirements/*.txt >"$folder/wanted.txt"
cmp -s "$folder/wanted.txt" "$folder/installed.txt" && exit 0
"$folder/venv/bin/pip" install --quiet --disable-pip-version-check -r "$folder/wanted.txt"
mv "$folder/wanted.txt" "$folder/installed.txt"
