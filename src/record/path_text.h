/* Puts data into a path so that it stays data. `path` is below the root, and holds what comes before. */
#pragma once

#include "base/buf.h"

#define STATE_FOLDER ".tailrace"
#define REJECTS_FOLDER "_rejects"
#define NULL_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* Percent-encodes as Hive does, so that the value is within one component and distinct values stay distinct. */
void path_add_value(struct buf *path, struct slice value);
/* The same for each part between slashes. A slash that would make an empty component is encoded. */
void path_add_folders(struct buf *path, struct slice value);
/* For an input's own relative path, which stays as it is unless a component means something else to us or to Linux. */
void path_add_source(struct buf *path, struct slice source);
