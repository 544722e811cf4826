/* Where the records of a block came from. */
#pragma once

#include "base/scan.h"

struct source_names {
    const char *shown; /* In messages and rejects. */
    struct slice path; /* {source} */
    struct slice name; /* {source.name} */
    struct slice stem; /* {source.stem} */
};

/* {source.base} */
static inline struct slice source_base(const struct source_names *names)
{
    const char *dot = names->name.len > 1 ? memrchr(names->name.ptr + 1, '.', names->name.len - 1) : NULL;

    return dot ? slice_between(names->name.ptr, dot) : names->name;
}

/* Lines are counted only when someone asks, from the place that was asked for last. */
struct origin {
    const struct source_names *names;
    const char *at;
    uint64_t offset;              /* Of `at` in its input. */
    uint64_t line;                /* From 1. */
    const struct slice *captures; /* Of --path-pattern. */
    char line_end;
    int64_t written_ms; /* When the input was, or 0 for now. It dates times that have no year. */
};

static inline void origin_move(struct origin *o, const char *to)
{
    if (to >= o->at)
        o->line += scanner()->count(slice_between(o->at, to), o->line_end);
    else
        o->line -= scanner()->count(slice_between(to, o->at), o->line_end);
    o->offset += (uint64_t)(to - o->at);
    o->at = to;
}
