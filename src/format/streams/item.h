/* What the text and the binary formats share. Functions that return a string return NULL or a problem. */
#pragma once

#include "format/streams/streams.h"

/* As streams-bin numbers them. */
enum item_kind {
    ITEM_TUPLE,
    ITEM_WINDOW,
    ITEM_FINAL
};

static inline struct slice item_marker_line(enum item_kind kind)
{
    return kind == ITEM_WINDOW ? SLICE("Punctuation received: WindowMarker")
                               : SLICE("Punctuation received: FinalMarker");
}

/* Writing. */

struct item {
    enum item_kind kind;
    double delay;
};

/* Returns false if there is nothing to write for the row, which it may have rejected. */
bool item_of_row(struct rows *rows, struct row *row, struct item *ret);

/* Whether a plan's rows can be anything but tuples without a delay. */
static inline bool item_needs_look(const struct plan *plan)
{
    return plan->delay_slot != NO_SLOT || plan->mark_slot != NO_SLOT;
}

/* Turns a name in a typed map back into its key. */
const char *item_key_of_name(const struct type *key, struct value *name, struct arena *scratch);

extern const char item_null_problem[];

/* Reading. */

/* Markers that end groups are decoded even so, and taken out later. */
static inline bool item_skips_markers(const struct settings *s)
{
    return s->input_punctuation == INPUT_PUNCTUATION_SKIP && !settings_heed_marks(s);
}

struct item_keys {
    struct key delay;
    struct key mark;
    struct key attributes[];
};

/* Call on cleared rows. Returns NULL when memory has run out. */
const struct item_keys *item_keys_for(const struct format_options *options, struct rows *rows);
/* These put a field in the row. The delay is text or a number. */
void item_put_delay(struct rows *rows, struct row *row, const struct item_keys *keys, struct value delay);
void item_put_mark(struct rows *rows, struct row *row, const struct item_keys *keys, enum item_kind kind);
