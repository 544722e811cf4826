/* The checksum of published files: the CRC-32 of gzip, zip and Python's zlib.crc32(). That of no bytes is 0. */
#pragma once

#include "base/util.h"

#define CHECKSUM_TEXT_MAX sizeof("crc32:01234567")

uint32_t checksum_add(uint32_t before, struct slice bytes);
uint32_t checksum_join(uint32_t first, uint32_t second, uint64_t second_len);
/* Of a file's first `len` bytes. Returns -ENODATA if it has fewer. */
int checksum_file(int fd, uint64_t len, uint32_t *ret);
void checksum_spell(uint32_t checksum, char ret[CHECKSUM_TEXT_MAX]);
