/* For a user of the file source whose records land one by one. */
#pragma once

#include "source/source.h"

/* Moves an input's position to a place inside a block that is on its way, and has none ahead of it. The block's yield
 * is what that passes. */
void file_source_land_part(struct source *source, const struct block *block, const struct position *position);
