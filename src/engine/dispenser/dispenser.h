/* A dispenser hands the records of files to a caller, who answers for each. It is the library's tailrace_source.
 *
 *   dispenser_open -> (take | answer | reject | commit)* -> dispenser_close
 *
 * D1. The stored position of an input never passes a record that has not been acknowledged or set aside.
 * D2. No call but open, commit and close waits for a disk. A thread of its own reads ahead and commits.
 *
 * Any thread may call those between open and close. */
#pragma once

#include "engine/run.h"
#include "source/source.h"

struct dispenser;

/* Its texts last until it is acknowledged or rejected. */
struct dispensed {
    uint64_t id;
    struct slice text; /* Terminated. */
    const char *path;
    uint64_t line;
    uint64_t offset;
    int64_t modified_ms;
    uint32_t attempt;
};

enum taken {
    TAKEN_NOTHING,
    TAKEN_RECORD,
    TAKEN_ALL
};

enum answer {
    ANSWER_ACK,
    ANSWER_FAIL
};

/* Borrows the settings and the control. */
int dispenser_open(const struct settings *settings, struct share share, struct control *control, struct dispenser **ret,
                   struct error *err);
/* Returns an enum taken. */
int dispenser_take(struct dispenser *d, int64_t wait_ms, struct dispensed *ret, struct error *err);
int dispenser_answer(struct dispenser *d, uint64_t id, enum answer answer, struct error *err);
int dispenser_reject(struct dispenser *d, uint64_t id, const char *reason, struct error *err);
int dispenser_commit(struct dispenser *d, struct error *err);
/* Commits and frees. Returns an enum outcome. */
int dispenser_close(struct dispenser *d, struct error *err);
