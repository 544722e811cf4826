#!/bin/sh
# Builds the Python package beside the library, from the objects that are there, and prints a folder for PYTHONPATH.
# It needs the environment that interop_venv.sh makes.
set -eu
cd "$(dirname "$0")/.."

build=$(realpath "${TAILRACE_BUILD:-build}")
python=$(realpath "${TAILRACE_INTEROP:-build/interop}")/venv/bin/python
trap 'cmake -S . -B "$build" --log-level=WARNING -DTAILRACE_PYTHON=OFF >&2' EXIT
cmake -S . -B "$build" --log-level=WARNING -DTAILRACE_PYTHON=ON -DPython_EXECUTABLE="$python" >&2
cmake --build "$build" --parallel "$(nproc)" --target python_package >&2
cp python/tailrace/*.py "$build/python/tailrace/"
echo "$build/python"
