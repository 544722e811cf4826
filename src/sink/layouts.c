#include "sink/layouts.h"

#include "base/hash.h"

/* A piece becomes a page for each column, so wide tables need larger ones. */
#define PIECE_SIZE_PER_COLUMN (32 * KIB)
#define PIECE_SIZE_USUAL MIB
#define PIECE_SIZE_MIN (4 * KIB)
#define PIECE_SIZE_MAX (4 * MIB)
#define PIECES_IN_MEMORY 128
#define PIECES_IN_FILE_MIN 8

static void free_layout(struct shared_layout *layout)
{
    parquet_layout_free(layout->columns);
    buf_done(&layout->header);
    free(layout);
}

/* Returns NULL for a damaged header, or when memory has run out. */
static struct shared_layout *add_layout(struct layouts *all, uint64_t id, struct slice header)
{
    struct shared_layout *layout = calloc(1, sizeof(*layout));

    if (!layout)
        return NULL;
    *layout = (struct shared_layout){.id = id, .columns = parquet_layout_new(header)};
    buf_add(&layout->header, header);
    if (layout->columns && !layout->header.failed && map_put(&all->by_id, map_number_key(&layout->id), layout))
        return layout;
    free_layout(layout);
    return NULL;
}

static void use(const struct layouts *all, struct shared_layout *layout, struct draft *draft)
{
    const size_t wanted = MAX(parquet_column_count(layout->columns) * PIECE_SIZE_PER_COLUMN, PIECE_SIZE_USUAL);
    const size_t affordable = MIN(all->memory / PIECES_IN_MEMORY, PIECE_SIZE_MAX);

    layout->users++;
    draft->layout = layout;
    draft->layout_id = layout->id;
    draft->piece_size = MIN(wanted, affordable);
    if (all->roll_size > 0)
        draft->piece_size = MIN(draft->piece_size, MAX(all->roll_size / PIECES_IN_FILE_MIN, PIECE_SIZE_MIN));
}

int layouts_begin_part(struct layouts *all, struct draft *draft, struct slice header, struct error *err)
{
    const uint64_t id = hash_bytes(header) >> 1 | 1;
    struct shared_layout *layout = map_get(&all->by_id, map_number_key(&id));

    if (!layout && !(layout = add_layout(all, id, header)))
        return error_memory(err);
    use(all, layout, draft);
    return 0;
}

int layouts_resume_part(struct layouts *all, struct draft *draft, struct error *err)
{
    struct shared_layout *layout = map_get(&all->by_id, map_number_key(&draft->layout_id));

    if (layout)
        use(all, layout, draft);
    return layout || draft->layout_id == 0
               ? 0
               : error_set(err, -EBADMSG, "its ledger lacks the columns of an unfinished file");
}

void layouts_end_part(struct layouts *all, struct draft *draft)
{
    struct shared_layout *layout = draft->layout;

    draft->layout = NULL;
    if (--layout->users > 0)
        return;
    if (layout->in_ledger)
        BUF_PUSH(&all->ended, layout->id);
    map_remove(&all->by_id, map_number_key(&layout->id));
    free_layout(layout);
}

static int load_layout(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    struct shared_layout *layout = add_layout(context, id, unpack_bytes(value));

    (void)err;
    value->bad |= !layout;
    if (layout)
        layout->in_ledger = true;
    return 0;
}

int layouts_load(struct layouts *all, struct ledger *ledger, struct error *err)
{
    return ledger_load(ledger, ENTRY_LAYOUT, load_layout, all, err);
}

void layouts_save(struct layouts *all, struct transaction *t)
{
    struct shared_layout *layout;

    for (size_t i = 0; i < BUF_COUNT(&all->ended, uint64_t); i++)
        transaction_remove(t, ENTRY_LAYOUT, BUF_ITEMS(&all->ended, uint64_t)[i]);
    all->ended.len = 0;
    for (size_t cursor = 0; (layout = map_next(&all->by_id, &cursor)); layout->in_ledger = true) {
        if (layout->in_ledger)
            continue;
        pack_bytes(&t->value, buf_slice(&layout->header));
        transaction_put(t, ENTRY_LAYOUT, layout->id);
    }
}

void layouts_done(struct layouts *all)
{
    struct shared_layout *layout;

    for (size_t cursor = 0; (layout = map_next(&all->by_id, &cursor));)
        free_layout(layout);
    map_done(&all->by_id);
    buf_done(&all->ended);
}
