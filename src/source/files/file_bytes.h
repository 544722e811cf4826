/* The stored bytes of an open file, read so that a truncation cannot go unnoticed: after each read, the bytes before it
 * must still be what they were. */
#pragma once

#include "source/reader.h"

#define ANCHOR_SIZE 1024

struct file_bytes {
    int fd;      /* Borrowed. */
    int failure; /* Of a read, or 0. */
    bool doubts_zeros;
    uint64_t doubted_end; /* The file ended in zeros there when last read, or 0. */
    int64_t doubted_until;
    uint64_t anchor_end;
    size_t anchor_len;
    char anchor[ANCHOR_SIZE];
};

void file_bytes_init(struct file_bytes *b, int fd);
/* Reads fail with -ESTALE once the file has been cut or rewritten. */
struct raw_bytes file_bytes_raw(struct file_bytes *b);
bool file_bytes_are_intact(const struct file_bytes *b);
