/* The encoding of stored state: numbers as LEB128, bytes after their length. */
#pragma once

#include "base/buf.h"

void pack_number(struct buf *b, uint64_t number);
void pack_bytes(struct buf *b, struct slice bytes);

/* Reading past the end yields zeros and empty slices, and sets `bad`. */
struct unpacker {
    struct slice rest;
    bool bad;
};

uint64_t unpack_number(struct unpacker *u);
struct slice unpack_bytes(struct unpacker *u);
