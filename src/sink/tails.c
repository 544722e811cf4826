#include "sink/tails.h"

#include "base/hash.h"

#define WRITE_STEP (256 * KIB)
#define CHUNK_MAX MIB
#define CACHE_LINE 64

/* Follows the chunk's bytes, little-endian. */
struct chunk_trailer {
    uint64_t previous_end;
    uint32_t length;
    uint32_t hash;
};

/* Where gcc knows that a length is below a page's, it copies with an instruction that is slow to start. */
static size_t unbounded(size_t len)
{
    __asm__("" : "+r"(len));
    return len;
}

static struct tail_page *take_page(struct tails *tails)
{
    struct tail_page *page = tails->free_pages;

    if (page)
        tails->free_pages = page->next;
    else if (!(page = arena_alloc(&tails->pages, sizeof(*page))))
        return NULL;
    page->next = NULL;
    tails->pages_used++;
    return page;
}

bool tail_append(struct tails *tails, struct tail *tail, struct slice bytes)
{
    while (bytes.len > 0) {
        const size_t used = tail->in_memory % TAIL_PAGE_SIZE;
        const size_t len = MIN(bytes.len, TAIL_PAGE_SIZE - used);

        if (used == 0) {
            struct tail_page *page = take_page(tails);

            if (!page)
                return false;
            *(tail->first ? &tail->last->next : &tail->first) = page;
            tail->last = page;
        }
        memcpy(tail->last->bytes + used, bytes.ptr, unbounded(len));
        tail->in_memory += (uint32_t)len;
        bytes = slice_from(bytes, len);
    }
    return true;
}

/* Moves whole pages off the front, until `most` bytes have gone. */
static void move_pages(struct tails *tails, struct tail *tail, size_t most, struct buf *out)
{
    for (size_t moved = 0; tail->first && moved < most; moved += TAIL_PAGE_SIZE) {
        struct tail_page *page = tail->first;
        const size_t len = MIN(tail->in_memory, TAIL_PAGE_SIZE);

        for (size_t line = 0; page->next && line < sizeof(*page); line += CACHE_LINE)
            __builtin_prefetch((const char *)page->next + line);
        buf_append(out, page->bytes, unbounded(len));
        tail->in_memory -= (uint32_t)len;
        tail->first = page->next;
        page->next = tails->free_pages;
        tails->free_pages = page;
        tails->pages_used--;
    }
}

/* Fills `to` from its end, since each chunk leads to the one before. */
static int read_chunks(struct tails *tails, const struct spill *from, const struct tail *tail, char *to,
                       struct error *err)
{
    uint64_t end = tail->chunk_end;

    for (size_t left = tail->spilled; left > 0;) {
        struct chunk_trailer trailer = {0};
        int r = end < sizeof(trailer) ? 0
                                      : stage_read(tails->stage, from->number, end - sizeof(trailer), (char *)&trailer,
                                                   sizeof(trailer), err);
        const size_t len = le32toh(trailer.length);
        const bool plausible = len > 0 && len <= left && len + sizeof(trailer) <= end;

        if (r == 0 && plausible)
            r = stage_read(tails->stage, from->number, end - sizeof(trailer) - len, to + left - len, len, err);
        if (r < 0)
            return r;
        if (!plausible || (uint32_t)hash_bytes((struct slice){to + left - len, len}) != le32toh(trailer.hash))
            return error_set(err, -EBADMSG, "the unfinished file f%ju does not hold what was written to it",
                             from->number);
        left -= len;
        end = le64toh(trailer.previous_end);
    }
    return 0;
}

int tail_take(struct tails *tails, struct spill *from, struct tail *tail, struct buf *out, struct error *err)
{
    char *to = buf_reserve(out, tail_length(tail));
    const int r = to ? read_chunks(tails, from, tail, to, err) : error_memory(err);

    if (r < 0)
        return r;
    out->len += tail->spilled;
    from->live -= tail->spilled;
    move_pages(tails, tail, SIZE_MAX, out);
    *tail = (struct tail){0};
    return 0;
}

static int spill_chunk(struct tails *tails, struct tail *tail, struct error *err)
{
    struct buf *out = &tails->unwritten;
    const size_t start = out->len;

    move_pages(tails, tail, CHUNK_MAX, out);
    if (out->failed)
        return error_memory(err);

    const uint32_t len = (uint32_t)(out->len - start);
    const struct chunk_trailer trailer = {htole64(tail->chunk_end), htole32(len),
                                          htole32((uint32_t)hash_bytes(slice_from(buf_slice(out), start)))};
    BUF_PUSH(out, trailer);
    tail->spilled += len;
    tail->chunk_end = tails->spill.length + out->len;
    tails->spill.live += len;
    return out->len >= WRITE_STEP ? tails_flush(tails, err) : 0;
}

int tail_spill(struct tails *tails, struct tail *tail, struct error *err)
{
    int r = 0;

    while (r == 0 && tail->in_memory > 0)
        r = spill_chunk(tails, tail, err);
    return r;
}

int tails_flush(struct tails *tails, struct error *err)
{
    const struct slice bytes = buf_slice(&tails->unwritten);
    const uint64_t offset = tails->spill.length;

    if (tails->unwritten.failed)
        return error_memory(err);
    tails->unwritten.len = 0;
    tails->spill.length += bytes.len;
    return bytes.len > 0 ? stage_write(tails->stage, tails->spill.number, offset, bytes, err) : 0;
}

void tails_done(struct tails *tails)
{
    buf_done(&tails->unwritten);
    arena_done(&tails->pages);
}
