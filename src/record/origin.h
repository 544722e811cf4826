/* Where the records of a block came from. */
#pragma once

#include "base/scan.h"

struct source_names {
    const char *shown;  /* In messages and rejects. */
    struct slice path;  /* {source} */
    struct slice name;  /* {source.name} */
    struct slice stem;  /* {source.stem} */
    struct slice topic; /* {topic} */
    uint64_t partition; /* {partition} */
};

/* Of a record that came as a message, and whose offset therefore does not count bytes. */
struct message_place {
    uint64_t offset;
    uint32_t start; /* In its block. */
    uint32_t len;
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
    uint64_t line;                /* From 1. A message has none, and its offset stands in. */
    const struct slice *captures; /* Of --path-pattern. */
    char line_end;
    struct slice frame; /* See reject_add_frame(). */
    int64_t written_ms; /* When the input was, or 0 for now. It dates times that have no year. */
    /* NULL, or the message that `at` is in, with `at` at the block's start. A place that starts after all ends them. */
    const struct message_place *message;
};

static inline void origin_move(struct origin *o, const char *to)
{
    if (o->message) {
        while (o->at + o->message->start > to)
            o->message--;
        while (o->at + o->message[1].start <= to)
            o->message++;
        o->offset = o->line = o->message->offset;
        return;
    }
    if (to >= o->at)
        o->line += scanner()->count(slice_between(o->at, to), o->line_end);
    else
        o->line -= scanner()->count(slice_between(to, o->at), o->line_end);
    o->offset += (uint64_t)(to - o->at);
    o->at = to;
}
