/* Tells an onlooker how each file stands, and why. Without an onlooker these do nothing. */
#pragma once

#include "source/files/name_filter.h"
#include "source/source.h"

struct file_source;

bool is_file_source(const struct source *source);

void explain_skipped(const struct source_config *config, const char *shown, const char *path, const char *why);
/* For the names of a folder that a walk never looks at. */
void explain_hidden(const struct source_config *config, const char *shown, const char *path, const struct buf *names);
/* Why the filter has not taken a file. `path` is below its INPUT. */
const char *explain_filter(struct name_filter *filter, const char *path);
/* Call once the first listing has been applied to the catalog. */
void explain_inputs(struct file_source *s);
