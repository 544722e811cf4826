/* The stable link to the current file. Paths are absolute. */
#pragma once

#include "base/error.h"
#include "base/fs.h"

/* Makes the link lead to the file, in one step and durably. It replaces only a link. */
int link_point(const char *link, const char *path, mode_t folder_mode, struct error *err);
/* Refuses a link whose name something else has. */
int link_check(const char *link, struct error *err);
