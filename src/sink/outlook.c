#include "sink/outlook.h"

#include "base/clock.h"
#include "sink/sink_state.h"

const uint64_t *sink_take_written_parts(struct sink *sink, size_t *ret_count)
{
    *ret_count = BUF_COUNT(&sink->written_parts, uint64_t);
    sink->written_parts.len = 0;
    return BUF_ITEMS(&sink->written_parts, uint64_t);
}

int64_t sink_oldest_hidden(const struct sink *sink)
{
    const struct part *part = sink->config.stage ? sink->open.first : NULL;

    while (part && part->grows)
        part = part->next;
    return part ? part->opened_ms : NEVER;
}
