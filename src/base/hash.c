#include "base/hash.h"

#include <xxhash.h>

uint64_t hash_bytes(struct slice bytes)
{
    return XXH3_64bits(bytes.ptr, bytes.len);
}

uint64_t hash_chain(uint64_t before, uint64_t next)
{
    const uint64_t both[] = {htole64(before), htole64(next)};

    return hash_bytes((struct slice){(const char *)both, sizeof(both)});
}
