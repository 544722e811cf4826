/* What the sink tells those who watch it. Call these while holding it. */
#pragma once

#include "sink/sink.h"

/* The numbers of the parts that have taken records since the last call. They live until the next write. */
const uint64_t *sink_take_written_parts(struct sink *sink, size_t *ret_count);
/* The wall time of the first record of the oldest open part that is not visible yet, or NEVER. */
int64_t sink_oldest_hidden(const struct sink *sink);
