#pragma once

#include <sqlite3.h>

#include "base/error.h"

/* Copies a database in WAL mode into memory, as of one moment, and makes or changes no file. It holds up a writer only
 * while it copies. Returns 0 if there is no such file, and otherwise 1. Close *ret even if it fails. */
int sqlite_copy(const char *path, sqlite3 **ret, struct error *err);
