/* XXH3. Its values are stored in the state, and the algorithm has been frozen since xxHash 0.8.0. */
#pragma once

#include "base/util.h"

uint64_t hash_bytes(struct slice bytes);
uint64_t hash_chain(uint64_t before, uint64_t next);
