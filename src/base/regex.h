/* Regular expressions: PCRE2 in UTF-8 mode, compiled to machine code where that is possible, with a limit on
 * backtracking. Any thread may use a regex, through a matcher of its own. */
#pragma once

#include "base/error.h"

struct regex;
struct matcher;

enum regex_use {
    REGEX_ANYWHERE,
    REGEX_WHOLE,
    REGEX_FOR_FIELDS,          /* A dot matches a newline, groups may share a name, and the text must be valid UTF-8. */
    REGEX_FOR_FIELDS_BY_BYTES, /* The same, and quicker, for a pattern that never splits a character. */
};

/* A bad pattern is a usage error that names the option. */
int regex_new(const char *pattern, enum regex_use use, const char *option, struct regex **ret, struct error *err);
/* The two free functions accept NULL. */
void regex_free(struct regex *regex);

struct regex_group {
    const char *name;
    unsigned number;
};

/* The named groups, in the pattern's order. */
size_t regex_groups(const struct regex *regex, const struct regex_group **ret);

/* Returns NULL when memory has run out. */
struct matcher *matcher_new(const struct regex *regex);
void matcher_free(struct matcher *matcher);

static inline void matcher_free_at(struct matcher **matcher)
{
    matcher_free(*matcher);
}

#define AUTO_MATCHER CLEANUP(matcher_free_at) struct matcher

enum match {
    MATCH_NO,
    MATCH_YES,
    MATCH_GAVE_UP
};

/* Bytes that are not UTF-8 match nothing. */
enum match matcher_run(struct matcher *matcher, struct slice text);
/* After MATCH_YES on that text. Its ptr is NULL if the group took no part. */
struct slice matcher_group(const struct matcher *matcher, struct slice text, unsigned number);
