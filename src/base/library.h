/* A shared library that is loaded when it is first needed. A linked one costs every run about 100K of resident memory.
 *
 *   #define CALLS(X) X(foo_open) X(foo_close)
 *   LIBRARY(foo, "libfoo.so.1", "libfoo1", CALLS);
 *
 * Once library_load(&foo_library, err) has succeeded, foo.foo_open(...) may be called. It has the type that the
 * library's header gives it. */
#pragma once

#include "base/error.h"

struct library {
    const char *file;
    const char *package; /* Debian's name for it. */
    const char *names;   /* Each is terminated, and an empty one ends them. */
    void *functions;     /* One pointer for each name. */
    _Atomic bool loaded;
};

// NOLINTBEGIN(bugprone-macro-parentheses): these declare names.
#define LIBRARY_POINTER(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) #function "\0"
#define LIBRARY(name, file, package, CALLS) \
    static struct { \
        CALLS(LIBRARY_POINTER) \
    } name; \
    static struct library name##_library = {file, package, CALLS(LIBRARY_NAME), &name, false}
// NOLINTEND(bugprone-macro-parentheses)

/* Any thread may call it, any number of times. It accepts NULL for either. A library is never unloaded. */
int library_load(struct library *library, struct error *err);
