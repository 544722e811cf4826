/* For a user of the file source whose records land one by one. */
#pragma once

#include "source/source.h"

/* Moves an input's position into a block of records that is on its way, and has none ahead of it: to the last place
 * between records at or below `offset`. Returns that place's offset. The block needs its bytes and `before`. */
uint64_t file_source_land_part(struct source *source, const struct block *block, uint64_t offset);
