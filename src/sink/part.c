#include "sink/part.h"

#include "base/checksum.h"

_Static_assert(offsetof(struct part, key) == offsetof(struct part, group) + sizeof(uint64_t), "they make one key");

struct part *part_new(uint64_t group, struct slice key)
{
    struct part *part = calloc(1, sizeof(*part) + key.len);

    if (!part)
        return NULL;
    part->group = group;
    part->key_len = (uint32_t)key.len;
    memcpy(part->key, key.ptr, key.len);
    return part;
}

void part_free(struct part *part)
{
    free(part->name);
    free(part);
}

void part_note_stored(struct part *part, struct slice bytes)
{
    part->stored += bytes.len;
    part->proof = stage_proof(bytes);
    part->checksum = checksum_add(part->checksum, bytes);
}

void part_pack(const struct part *part, struct buf *out)
{
    pack_number(out, part->group);
    pack_bytes(out, part_key(part));
    pack_number(out, part->is_rejects);
    pack_number(out, part->layout);
    pack_bytes(out, slice_of(part->grows ? part->name : ""));
    target_pack(&part->target, out);
    pack_number(out, part->records);
    pack_number(out, part->stored);
    pack_number(out, part->proof);
    pack_number(out, part->checksum);
    pack_number(out, part->shown);
    pack_number(out, part->shown_checksum);
    pack_number(out, part->sum.length);
    pack_number(out, part->sum.checksum);
    tail_pack(&part->tail, out);
    draft_pack(&part->draft, out);
    pack_number(out, (uint64_t)part->opened_ms);
    pack_number(out, (uint64_t)part->written_ms);
}

struct part *part_unpack(uint64_t number, struct unpacker *u)
{
    const uint64_t group = unpack_number(u);
    struct part *part = part_new(group, unpack_bytes(u));

    if (!part)
        return NULL;
    part->number = number;
    part->in_ledger = true;
    part->is_rejects = unpack_number(u) != 0;
    part->layout = unpack_number(u);

    const struct slice name = unpack_bytes(u);
    part->grows = part->is_visible = name.len > 0;
    if (part->grows && !(part->name = strndup(name.ptr, name.len))) {
        part_free(part);
        return NULL;
    }
    part->target = target_unpack(u);
    part->records = unpack_number(u);
    part->stored = unpack_number(u);
    part->proof = unpack_number(u);
    part->checksum = (uint32_t)unpack_number(u);
    part->shown = unpack_number(u);
    part->shown_checksum = (uint32_t)unpack_number(u);
    part->sum.length = unpack_number(u);
    part->sum.checksum = (uint32_t)unpack_number(u);
    part->tail = tail_unpack(u);
    part->draft = draft_unpack(u);
    part->opened_ms = (int64_t)unpack_number(u);
    part->written_ms = (int64_t)unpack_number(u);
    return part;
}

void part_list_add(struct part_list *list, struct part *part)
{
    part->previous = list->last;
    part->next = NULL;
    *(list->last ? &list->last->next : &list->first) = part;
    list->last = part;
    list->count++;
}

void part_list_remove(struct part_list *list, struct part *part)
{
    *(part->previous ? &part->previous->next : &list->first) = part->next;
    *(part->next ? &part->next->previous : &list->last) = part->previous;
    list->count--;
}

void part_list_free(struct part_list *list)
{
    for (struct part *part = list->first, *next; part; part = next) {
        next = part->next;
        part_free(part);
    }
    *list = (struct part_list){0};
}
