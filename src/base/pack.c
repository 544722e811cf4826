#include "base/pack.h"

void pack_number(struct buf *b, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buf_add_char(b, (char)(number | 0x80));
    buf_add_char(b, (char)number);
}

void pack_bytes(struct buf *b, struct slice bytes)
{
    pack_number(b, bytes.len);
    buf_add(b, bytes);
}

uint64_t unpack_number(struct unpacker *u)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64 && u->rest.len > 0; shift += 7) {
        const unsigned char byte = (unsigned char)u->rest.ptr[0];

        u->rest = slice_from(u->rest, 1);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    u->bad = true;
    return 0;
}

struct slice unpack_bytes(struct unpacker *u)
{
    const uint64_t len = unpack_number(u);

    if (len > u->rest.len) {
        u->bad = true;
        return SLICE("");
    }

    const struct slice bytes = {u->rest.ptr, len};
    u->rest = slice_from(u->rest, len);
    return bytes;
}
