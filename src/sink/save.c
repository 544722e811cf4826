/* The sink's side of a commit, and of recovery. */
#include "sink/sink_state.h"

/* A spill is written anew once it is mostly chunks that are no longer needed. */
#define SPILL_WASTE_MIN (16 * MIB)

int sink_spill(struct sink *sink, struct error *err)
{
    struct tails *tails = &sink->tails;
    int r = 0;

    if (tails->pages_used > 0 && tails->spill.number == 0)
        tails->spill.number = sink->next_number++;
    for (struct part *part = sink->open.first; r == 0 && part && tails->pages_used > 0; part = part->next) {
        for (size_t i = 0; r == 0 && i < PART_TAILS; i++)
            r = tail_spill(tails, part_tail(part, i), err);
    }
    return r < 0 ? r : tails_flush(tails, err);
}

static int compact_spill(struct sink *sink, struct error *err)
{
    struct tails *tails = &sink->tails;
    struct spill old = tails->spill;
    AUTO_BUF bytes = {0};
    int r = 0;

    if (old.number == 0 || (old.live > 0 && old.length < old.live * 4 + SPILL_WASTE_MIN))
        return 0;
    tails->spill = (struct spill){.number = old.live > 0 ? sink->next_number++ : 0};
    for (struct part *part = sink->open.first; r == 0 && part && old.live > 0; part = part->next) {
        for (size_t i = 0; r == 0 && i < PART_TAILS; i++) {
            struct tail *tail = part_tail(part, i);

            if (tail->spilled == 0)
                continue;
            bytes.len = 0;
            part->dirty = true;
            r = tail_take(tails, &old, tail, &bytes, err);
            if (r == 0)
                r = tail_append(tails, tail, buf_slice(&bytes)) ? tail_spill(tails, tail, err) : error_memory(err);
        }
    }
    stage_retire(sink->config.stage, old.number);
    return r;
}

static int write_out(struct sink *sink, unsigned thread, struct error *err)
{
    int r = 0;

    for (struct part *part = sink->open.first; r == 0 && part; part = part->next) {
        if (tail_length(&part->tail) > 0)
            r = pieces_cut(sink->pieces, part, SLICE(""), false, thread, err);
    }
    if (r == 0)
        r = pieces_settle(sink->pieces, NULL, thread, err);
    if (r == 0)
        part_list_free(&sink->sealed);
    return r;
}

static int save_sealed(struct sink *sink, struct transaction *t, struct error *err)
{
    for (const struct part *part = sink->sealed.first; part; part = part->next) {
        struct sealed_part sealed = sealed_part_of(part, part->grows ? SEALED_CLOSE : SEALED_WHOLE);

        sealed.file.is_rejects |= sink->sets_aside;

        const int r = part->grows && !part->is_visible ? 0 : publisher_add(sink->config.publisher, &sealed, t, err);
        if (r < 0)
            return r;
        if (part->in_ledger)
            transaction_remove(t, ENTRY_OPEN_PART, part->number);
    }
    part_list_free(&sink->sealed);
    return 0;
}

int sink_save(struct sink *sink, struct transaction *t, unsigned thread, struct error *err)
{
    if (!sink->changed)
        return 0;
    sink->changed = false;
    if (!sink->config.stage)
        return write_out(sink, thread, err);
    if (lanes_save(sink, thread, err) < 0)
        return error_code(err);

    int r =
        sink->config.in_place ? sink_save_growth(sink, t, thread, err) : pieces_settle(sink->pieces, NULL, thread, err);
    if (r == 0)
        r = compact_spill(sink, err);
    if (r == 0)
        r = sink_spill(sink, err);
    if (r < 0)
        return r;
    for (struct part *part = sink->open.first; part; part = part->next) {
        if (part->dirty) {
            part_pack(part, &t->value);
            transaction_put(t, ENTRY_OPEN_PART, part->number);
            part->dirty = false;
            part->in_ledger = true;
        }
    }
    pack_number(&t->value, sink->next_id);
    pack_number(&t->value, sink->next_number);
    pack_number(&t->value, sink->tails.spill.number);
    pack_number(&t->value, sink->tails.spill.length);
    transaction_put(t, ENTRY_SINK, 0);
    groups_save(&sink->groups, t);
    layouts_save(&sink->layouts, t);
    return save_sealed(sink, t, err);
}

static int load_counters(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct sink *sink = context;
    struct spill *spill = &sink->tails.spill;

    (void)id;
    sink->next_id = unpack_number(value);
    sink->next_number = unpack_number(value);
    spill->number = unpack_number(value);
    spill->length = unpack_number(value);
    return spill->number > 0 && !value->bad
               ? stage_recover(sink->config.stage, spill->number, &(struct staged_bytes){.length = spill->length}, err)
               : 0;
}

static int load_part(void *context, uint64_t number, struct unpacker *value, struct error *err)
{
    struct sink *sink = context;
    struct part *part = part_unpack(number, value);
    const int r = part ? sink_add_part(sink, part, err) : error_memory(err);

    if (r < 0 || value->bad)
        return r;
    if (layouts_resume_part(&sink->layouts, &part->draft, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < PART_TAILS; i++)
        sink->tails.spill.live += part_tail(part, i)->spilled;

    const struct staged_bytes bytes = {part->stored, part->proof, part->checksum};
    return part->stored > 0 ? stage_recover(sink->config.stage, number, &bytes, err) : 0;
}

int sink_load(struct sink *sink, struct ledger *ledger, struct error *err)
{
    if (ledger_load(ledger, ENTRY_SINK, load_counters, sink, err) < 0 || groups_load(&sink->groups, ledger, err) < 0 ||
        layouts_load(&sink->layouts, ledger, err) < 0)
        return error_code(err);
    return ledger_load(ledger, ENTRY_OPEN_PART, load_part, sink, err);
}
