#include "sink/room.h"

#include "sink/sink_state.h"

static uint64_t bytes_of(const struct part *part)
{
    return part->stored + part->in_flight + tail_length(&part->tail);
}

static uint64_t bytes_in(const struct part_list *list)
{
    uint64_t sum = 0;

    for (const struct part *part = list->first; part; part = part->next)
        sum += bytes_of(part);
    return sum;
}

struct sink_room sink_measure(const struct sink *sink)
{
    return (struct sink_room){bytes_in(&sink->open), bytes_in(&sink->sealed), sink->open.count + sink->sealed.count};
}

int sink_end_largest(struct sink *sink, unsigned thread, struct error *err)
{
    const uint64_t mean = bytes_in(&sink->open) / MAX(sink->open.count, 1);
    int r = 0;

    for (struct part *part = sink->open.first, *next; r == 0 && part; part = next) {
        next = part->next;
        if (bytes_of(part) >= mean)
            r = sink_seal(sink, part, ROLL_SIZE, thread, err);
    }
    return r;
}
