#include "sink/sealed_part.h"

#include "base/clock.h"

struct sealed_part sealed_part_of(const struct part *part, enum sealed_step step)
{
    const bool closes = step == SEALED_CLOSE;

    return (struct sealed_part){
        .file = {.at = {.folder = "",
                        .name = part->name,
                        .staged = part->number,
                        .size = closes ? part->shown : part->stored,
                        .stamp = part->stamp},
                 .records = part->records,
                 .checksum = closes ? part->shown_checksum : part->checksum,
                 .time_ms = closes ? part->written_ms : wall_ms(),
                 .reason = part->reason,
                 .is_rejects = part->is_rejects,
                 .grew_in_place = part->grows,
                 .has_checksum = true,
                 .kind = ENTRY_SEALED_PART},
        .step = step,
        .proof = part->proof,
        .target = part->target,
    };
}

void sealed_part_put(const struct sealed_part *part, struct transaction *t)
{
    published_pack(&part->file, &t->value);
    pack_number(&t->value, part->step);
    pack_number(&t->value, part->proof);
    target_pack(&part->target, &t->value);
    pack_bytes(&t->value, slice_of(part->wanted == part->file.at.name ? "" : part->wanted));
    pack_number(&t->value, part->needs_name);
    pack_number(&t->value, part->replaces);
    transaction_put(t, ENTRY_SEALED_PART, part->file.at.staged);
}

struct sealed_part sealed_part_unpack(struct unpacker *u, struct arena *texts)
{
    struct sealed_part part = {.file = published_unpack(u, texts)};

    part.file.kind = ENTRY_SEALED_PART;
    part.step = (enum sealed_step)unpack_number(u);
    part.proof = unpack_number(u);
    part.target = target_unpack(u);

    const struct slice wanted = unpack_bytes(u);
    part.wanted = wanted.len > 0 ? arena_copy(texts, wanted).ptr : part.file.at.name;
    part.needs_name = unpack_number(u) != 0;
    part.replaces = unpack_number(u) != 0;
    return part;
}
