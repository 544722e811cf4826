#pragma once

#include "source/source.h"

/* `path` is that below the INPUT, so that hosts agree wherever they have mounted it. All generations of a log belong to
 * one share. */
bool share_takes(struct share share, const char *path);
