/* Files without records: those of --write-empty, and shards that were dealt none. */
#pragma once

#include "engine/attempt.h"

/* Call just before the run's files end. */
int empty_files_at_end(struct attempt *a, struct error *err);
/* Call before writing a marker, which may come before the first record. */
int empty_file_for_marker(struct attempt *a, const struct input *input, struct shape *shape, struct error *err);
/* Call just before the files of an input that has its own end. */
int empty_file_for_input(struct attempt *a, const struct input *input, struct shape *shape, struct error *err);
