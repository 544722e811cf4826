/* The sink's side of lanes. See ledger/lane.h.
 *
 * Sealing a part only marks its lane as cut. The lane's other parts follow before it takes a record or is saved. */
#pragma once

#include "sink/sink.h"

/* Those of a parcel that are still to be written. */
struct lane_rejects {
    struct slice lines;
    const uint64_t *offsets;
    size_t count;
};

/* In place of sink_write() and sink_reject(), for a parcel that has a lane. `rejects` has a line for each of the
 * parcel's `reject_offsets`. */
int sink_write_lane(struct sink *sink, struct parcel *parcel, struct slice rejects, unsigned thread, struct error *err);
/* Takes what is in open parts off the two counts. */
void sink_discount_open(const struct sink *sink, uint64_t *written, uint64_t *rejected);

/* For the sink's own files. The first comes before the parcel's record of that index is added, and may seal its part.
 */
int lane_prepare(struct sink *sink, const struct parcel *parcel, size_t index, unsigned thread, struct error *err);
void lane_note_sealed(const struct part *part);
/* Seals what must end with the sealed parts, and lists all of those in their lanes. */
int lanes_save(struct sink *sink, unsigned thread, struct error *err);
