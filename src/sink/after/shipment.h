/* One file's way to its last name, with its checksum file.
 *
 *   shipment_load -> shipment_prepare -> [sync the stage] -> shipment_put -> [the commit]
 *   -> shipment_place -> [settle] -> shipment_follow_up -> [settle]
 *
 * It is publishing once more: what the commit lists, and is gone from where it waited, has been placed. An original
 * goes only once its copy is durable. */
#pragma once

#include "sink/after/outlet.h"
#include "sink/free_names.h"

/* The numbers are stored. */
enum carriage {
    CARRIAGE_NONE,
    CARRIAGE_RENAME,
    CARRIAGE_COPY
};

struct shipment {
    struct published_file *original;
    struct published_file result;
    const char *folder; /* Of its outlet. */
    uint64_t stage_identity;
    enum carriage carriage;
    bool is_prepared;
    bool is_resumed; /* It was prepared before, so any of the rest may have been done. */
};

/* What the shipments of one batch share. */
struct shipping {
    const struct after_config *config;
    const atomic_bool *stop;
    struct outlet outlet;
    struct free_names names;
    struct arena texts;
    struct sync_set left; /* The folders that files have left. */
    bool is_far;          /* The destination is on another file system. */
};

/* Returns 1 if a file has the name, or has been taken before its checksum file, and otherwise 0. */
int shipment_name_is_taken(const struct after_plan *plan, struct store *store, const char *name, struct error *err);

int shipment_load(struct shipment *s, struct published_file *file, struct shipping *by, struct error *err);
int shipment_prepare(struct shipment *s, struct shipping *by, struct error *err);
void shipment_put(const struct shipment *s, struct transaction *t);
/* Returns -EAGAIN if it must be put as not prepared, and begun again. */
int shipment_place(struct shipment *s, struct shipping *by, struct error *err);
int shipment_follow_up(struct shipment *s, struct shipping *by, struct error *err);
