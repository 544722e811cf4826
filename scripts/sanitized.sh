#!/bin/sh
# Usage: sanitized.sh COMMAND...
# Runs a command in the environment that sanitizer builds need.
set -eu

# A finding exits with 99, which no test can take for one of tailrace's own statuses.
# The fault shim is preloaded ahead of the ASan runtime, so the link order must go unchecked.
export ASAN_OPTIONS="exitcode=99:verify_asan_link_order=0:${ASAN_OPTIONS:-}"
export UBSAN_OPTIONS="exitcode=99:halt_on_error=1:print_stacktrace=1:${UBSAN_OPTIONS:-}"
export TSAN_OPTIONS="exitcode=99:halt_on_error=1:second_deadlock_stack=1:${TSAN_OPTIONS:-}"

# Older runtimes crash at start-up on kernels that randomise more than 28 bits of an address.
if setarch -R true 2>/dev/null; then
    exec setarch -R "$@"
fi
exec "$@"
