/* What a source tells those who watch it. None of it affects what is read. */
#pragma once

#include "base/util.h"

/* In bytes as they are stored. */
struct lag {
    uint64_t unread;
    uint64_t lost;            /* They were destroyed unread. It is a lower bound. */
    uint64_t pinned;          /* Of deleted files that are held open, and so still take room on their disk. */
    uint64_t unread_messages; /* Not in bytes, which a broker does not tell. */
};

/* What became of a block. The engine fills in all but `inflation` before it calls landed(). */
struct yield {
    uint64_t written;
    uint64_t rejected;
    const uint64_t *parts; /* The numbers of those that took its records. */
    size_t part_count;
    int64_t inflation; /* How much longer its data is than the stored bytes that it came from. */
};

struct part_range {
    uint64_t first;
    uint64_t last;
};

/* What has become of an input, over all runs. A zeroed one is empty and valid. */
struct input_tally {
    uint64_t written;
    uint64_t rejected;
    struct part_range *ranges; /* Rising: the parts that hold its records. */
    uint32_t range_count;
    bool is_blurred; /* The ranges also take in parts that do not. */
};

enum input_state {
    INPUT_DONE,
    INPUT_UNREAD,
    INPUT_WAITING,
    INPUT_FAILED,
    INPUT_GONE,
    INPUT_SKIPPED,
};

/* It lives until the onlooker returns, but its tally until the source is closed. */
struct input_report {
    const char *shown;
    const char *path; /* Absolute. */
    enum input_state state;
    const char *why;    /* Or NULL. */
    const char *format; /* NULL in looking back. Both are NULL for what the source never took. */
    const struct input_tally *tally;
    uint64_t size;
    uint64_t unread;
    uint64_t lines; /* That have landed. */
};

struct catalog;

/* A source that has one is opened only to be asked. It changes nothing, and tells of its inputs as it opens and
 * resumes. It may tell twice of one that is skipped. */
struct onlooker {
    void (*see)(void *context, const struct input_report *input);
    void *context;
    bool is_running; /* Another process is working on this pipeline. */
    bool looks_back; /* At a pipeline that has run: INPUTs may be gone, and the failures are those that it met. */
    struct catalog *catalog; /* Or NULL. That of the ledger, already loaded. resume() takes what it holds. */
    struct lag lag;          /* Set by resume(). */
};
