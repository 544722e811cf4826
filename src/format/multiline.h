/* Records of several lines, such as stack traces. A record is known to have ended only when the next one starts. */
#pragma once

#include "base/regex.h"
#include "format/format.h"

/* Only so much of a line decides whether it starts a record. */
#define MULTILINE_LOOKAHEAD 4096

struct multiline {
    struct regex *regex; /* NULL for a prefix. */
    bool regex_continues;
    struct slice prefix;
    struct slice joiner;
};

/* Returns 1 if the settings ask for it, and otherwise 0. */
int multiline_open(struct multiline *m, const struct settings *settings, struct error *err);
void multiline_done(struct multiline *m);

/* MATCH_YES if the line starts a record. A line on which the regex gives up starts one, which is rejected. */
static inline enum match multiline_starts(const struct multiline *m, struct matcher *matcher, struct slice line)
{
    if (!m->regex)
        return slice_starts_with(line, m->prefix) ? MATCH_NO : MATCH_YES;

    const enum match match = matcher_run(matcher, (struct slice){line.ptr, MIN(line.len, MULTILINE_LOOKAHEAD)});
    return match == MATCH_GAVE_UP || !m->regex_continues ? match : match == MATCH_YES ? MATCH_NO : MATCH_YES;
}

size_t cut_multiline(const struct multiline *m, struct slice data, size_t limit, struct cut *cut);

/* The text of a record's lines, with the joiner in place of their line ends. */
struct slice multiline_join(const struct multiline *m, struct slice lines, bool has_cr, struct arena *scratch);

extern const char regex_gave_up[];
