/* Takes the first records of a source through the transform, as a run would, and lands nothing. */
#pragma once

#include "engine/inspect/sheet.h"
#include "engine/transform.h"

/* A zeroed one is empty and valid. */
struct trial_run {
    uint64_t written;
    uint64_t rejected;
    struct buf records;   /* A packed name and record for each of the first few. */
    struct buf rejects;   /* A packed place and reason for the first of each kind. */
    struct buf problems;  /* const char *: those kinds. */
    struct buf first_key; /* Of the first record's partition. */
    struct buf header;    /* Of its file. */
    struct buf columns;   /* As --fields takes them, if the records have decided them. */
    struct buf schema;    /* As --schema takes it, if the records have decided the types. */
};

/* The source has resumed without a ledger. A pipe is given a few seconds. */
int trial_run_take(struct trial_run *t, const struct job *job, struct source *source, struct error *err);
void trial_run_show(const struct trial_run *t, struct sheet *sheet);
void trial_run_done(struct trial_run *t);
