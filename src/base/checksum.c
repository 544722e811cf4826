#include "base/checksum.h"

#include <isa-l/crc.h>
#include <stdio.h>
#include <zlib.h>

#include "base/fs.h"

#define READ_STEP (128 * KIB)

uint32_t checksum_add(uint32_t before, struct slice bytes)
{
    return crc32_gzip_refl(before, (const unsigned char *)bytes.ptr, bytes.len);
}

uint32_t checksum_join(uint32_t first, uint32_t second, uint64_t second_len)
{
    return (uint32_t)crc32_combine(first, second, (z_off_t)second_len);
}

static int add_step(void *checksum, struct slice bytes)
{
    *(uint32_t *)checksum = checksum_add(*(uint32_t *)checksum, bytes);
    return 0;
}

int checksum_file(int fd, uint64_t len, uint32_t *ret)
{
    *ret = 0;
    return fs_read_steps(fd, len, READ_STEP, add_step, ret);
}

void checksum_spell(uint32_t checksum, char ret[CHECKSUM_TEXT_MAX])
{
    (void)snprintf(ret, CHECKSUM_TEXT_MAX, "crc32:%08x", checksum);
}
