/* What is known of the values in one place. guess.c gathers it, and guess_type.c draws the conclusion. */
#pragma once

#include "record/guess.h"

/* The numbers are stored. */
enum fact {
    SEEN_BOOLEAN = 1 << 0,
    SEEN_NUMBER = 1 << 1,
    SEEN_TEXT = 1 << 2,
    SEEN_LIST = 1 << 3,
    SEEN_OBJECT = 1 << 4,
    SEEN_KINDS = (1 << 5) - 1,

    NOT_INT64 = 1 << 5,
    NOT_DOUBLE = 1 << 6,
    NOT_TIME = 1 << 7,
    NOT_MICROS = 1 << 8, /* This one also speaks of the values inside. */
    NOT_NANOS = 1 << 9,
    NOT_TEXT = 1 << 10,
    NOT_STRUCT = 1 << 11, /* Its objects have too many different keys. */
    NOT_NESTED = 1 << 12, /* It has met a limit, so its insides are not known. */
    NOT_IN_PATH = 1 << 13,
};

struct guess {
    struct slice name;
    size_t path_len;
    uint32_t facts;
    uint32_t member_count;
    uint8_t whole_digits; /* These two stop at one more than a decimal has. */
    uint8_t scale;
    struct guess *item; /* Of its lists, or of its objects once they are maps. */
    struct guess *first_member;
    struct guess *next;
};
