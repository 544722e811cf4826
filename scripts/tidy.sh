#!/bin/bash
# Usage: tidy.sh BUILD_FOLDER JOBS FILE...
# Runs clang-tidy on the files in parallel, without its counts of suppressed warnings.
set -euo pipefail

build=$1 jobs=$2
shift 2

# The compile commands are GCC's, and may hold flags that Clang lacks.
printf '%s\0' "$@" |
    xargs -0 -n 1 -P "$jobs" clang-tidy -p "$build" --quiet \
        --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
