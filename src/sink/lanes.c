#include "sink/lanes.h"

#include "sink/sink_state.h"

/* Writes those of the parcel's rejects that lie below the offset, and have not been written. */
static int write_rejects(struct sink *sink, struct lane *lane, uint64_t below, unsigned thread, struct error *err)
{
    struct lane_rejects *rest = &sink->lane_rejects;
    size_t count = 0;

    while (count < rest->count && rest->offsets[count] < below)
        count++;
    if (count == 0)
        return 0;
    if (!lane->rejects) {
        if (sink_open_part(sink, NULL, 0, SLICE(""), &lane->rejects, err) < 0)
            return error_code(err);
        lane->rejects->lane = lane;
        lane->rejects_from = rest->offsets[0];
    }
    lane->open_from = MIN(lane->open_from, rest->offsets[0]);
    sink->rejects = lane->rejects;

    const struct slice lines = {rest->lines.ptr, scanner()->through_nth(rest->lines, '\n', count)};
    *rest = (struct lane_rejects){slice_from(rest->lines, lines.len), rest->offsets + count, rest->count - count};
    return sink_reject(sink, lines, count, thread, err);
}

/* With no lane, it is for all that are cut. A part without records was opened for what comes after the cut. */
static int seal_cut(struct sink *sink, const struct lane *lane, unsigned thread, struct error *err)
{
    int r = 0;

    for (struct part *part = sink->open.first, *next; r == 0 && part; part = next) {
        next = part->next;
        if (part->lane && part->lane->is_cut && (!lane || part->lane == lane) && part->records > 0)
            r = sink_seal(sink, part, ROLL_GROUP, thread, err);
    }
    return r;
}

static void end_cut(struct lane *lane)
{
    lane->open_from = lane->is_cut ? NO_OFFSET : lane->open_from;
    lane->is_cut = false;
}

int lane_prepare(struct sink *sink, const struct parcel *parcel, size_t index, unsigned thread, struct error *err)
{
    struct lane *lane = parcel->lane;
    const uint64_t offset = BUF_ITEMS(&parcel->offsets, uint64_t)[index];

    if (lane->is_cut && (write_rejects(sink, lane, offset, thread, err) < 0 || seal_cut(sink, lane, thread, err) < 0))
        return error_code(err);
    end_cut(lane);
    lane->open_from = MIN(lane->open_from, offset);
    return 0;
}

int sink_write_lane(struct sink *sink, struct parcel *parcel, struct slice rejects, unsigned thread, struct error *err)
{
    sink->lane_rejects = (struct lane_rejects){rejects, BUF_ITEMS(&parcel->reject_offsets, uint64_t),
                                               BUF_COUNT(&parcel->reject_offsets, uint64_t)};

    const int r = sink_write(sink, parcel, thread, err);
    return r < 0 ? r : write_rejects(sink, parcel->lane, NO_OFFSET, thread, err);
}

void lane_note_sealed(const struct part *part)
{
    part->lane->is_cut = true;
    if (part->is_rejects)
        part->lane->rejects = NULL;
}

int lanes_save(struct sink *sink, unsigned thread, struct error *err)
{
    if (!sink->sealed.first || !sink->sealed.first->lane)
        return 0;
    if (seal_cut(sink, NULL, thread, err) < 0)
        return error_code(err);
    for (const struct part *part = sink->sealed.first; part; part = part->next) {
        end_cut(part->lane);
        pack_number(&part->lane->sealed, part->number);
        pack_bytes(&part->lane->sealed, slice_of(part->name));
    }
    return 0;
}

void sink_discount_open(const struct sink *sink, uint64_t *written, uint64_t *rejected)
{
    for (const struct part *part = sink->open.first; part; part = part->next)
        *(part->is_rejects ? rejected : written) -= part->records;
}
