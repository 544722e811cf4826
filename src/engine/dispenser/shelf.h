/* The trays that have not landed, and which record goes out next. A zeroed shelf is empty. It does no locking.
 *
 *   shelf_add -> (shelf_take -> shelf_fail)* -> shelf_take -> shelf_settle -> shelf_next_to_land */
#pragma once

#include "engine/dispenser/tray.h"

struct shelf {
    struct tray *newest;
    struct buf open;    /* struct tray *: those with unanswered records, by id. */
    struct map last_of; /* The newest tray of each input. */
    struct tray *to_land;
    struct buf failed; /* uint64_t: ids, from `failed_taken` on. */
    size_t failed_taken;
    uint64_t shelved; /* Ids count from 1, so these two are also the last ids. */
    uint64_t taken;
    uint64_t settled;
    size_t cost;
    size_t waiting_cost; /* Of the trays that still have records to take. */
};

/* A record and its tray. */
struct spot {
    struct tray *tray;
    struct serving *serving;
    uint64_t id;
};

/* Owns the tray, even if it returns false because memory has run out. */
bool shelf_add(struct shelf *s, struct tray *tray);
void shelf_done(struct shelf *s);

/* Failed records come first. Returns false if there is none, and no new one either, or `may_be_new` is false. */
bool shelf_take(struct shelf *s, bool may_be_new, struct spot *ret);
bool shelf_has(struct shelf *s, bool may_be_new);
/* Finds a record that has been taken and is not settled. */
bool shelf_find(const struct shelf *s, uint64_t id, struct spot *ret);
/* Returns false when memory has run out. */
bool shelf_fail(struct shelf *s, struct spot spot);
/* The record's life is over. */
void shelf_settle(struct shelf *s, struct spot spot);

/* Takes off a tray that is done and has none ahead of it, or returns NULL. The caller frees it. */
struct tray *shelf_next_to_land(struct shelf *s);
