/* What is to happen to a file once it is published, as the settings have it. engine/job_after.c fills it in. */
#pragma once

#include "base/modes.h"
#include "codec/codec.h"
#include "sink/after/command_line.h"

#define CHECKSUM_FILE_SUFFIX ".sha256"
#define SUCCESS_FILE_NAME "_SUCCESS"

/* Paths are absolute, and those of folders end in a slash. What was not asked for is NULL, 0 or false. */
struct after_plan {
    const char *root; /* Or its URL. */
    const char *tag;  /* Of the pipeline and its root. */
    bool replaces;    /* A taken name is replaced, and not numbered. */
    struct modes modes;

    const struct codec *codec;
    int level;
    const char *destination;
    bool checksum_file;
    const char *link;
    bool link_follows_growth; /* It leads to the file that grows, and not to the last whole one. */
    const char *announce;     /* Or "-". */
    struct command_line command;
    uint64_t keep_ms;
    uint64_t keep_size;
    bool success_file;
};

/* Whether a file gives up the name that it was published under. */
static inline bool after_relocates(const struct after_plan *plan)
{
    return plan->codec || plan->destination;
}

static inline bool after_delivers(const struct after_plan *plan)
{
    return after_relocates(plan) || plan->checksum_file || plan->announce || (plan->link && !plan->link_follows_growth);
}

static inline bool after_deletes(const struct after_plan *plan)
{
    return plan->keep_ms > 0 || plan->keep_size > 0;
}

/* Whether files have work owed. Other threads then commit to the ledger too. */
static inline bool after_has_chores(const struct after_plan *plan)
{
    return after_delivers(plan) || plan->command.count > 0 || after_deletes(plan);
}
