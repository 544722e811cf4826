#include "source/files/proof.h"

#include "base/hash.h"
#include "source/files/archive.h"
#include "source/files/file_bytes.h"

/* Two compressed files that agree this far are taken to agree throughout. */
#define COMPARED_MAX MIB
#define HASHED_STEP (128 * KIB)

struct probe {
    struct file_source *source;
    struct input input;
    struct file_bytes bytes;
    struct reader reader;
    struct error unused;
};

static void probe_start(struct probe *p, struct file_source *s, struct input *input, int fd)
{
    p->source = s;
    file_bytes_init(&p->bytes, fd);
    reader_start(&p->reader, input ? input : &p->input, file_bytes_raw(&p->bytes), s->config);
}

static void probe_done(struct probe *p)
{
    if (p->bytes.failure < 0)
        p->source->proof_failure = p->bytes.failure;
    reader_done(&p->reader);
}

enum proof prove_position(struct file_source *s, int fd, const struct position *position)
{
    CLEANUP(probe_done) struct probe p = {0};
    struct slice next;

    probe_start(&p, s, NULL, fd);

    const int proved = reader_prove(&p.reader, position, &p.unused);
    if (proved <= 0)
        return proved == 0 && reader_ended_alike(&p.reader, position) ? PROOF_SHORT : PROOF_NONE;
    reader_complete(&p.reader);
    return reader_peek(&p.reader, 1, &next, &p.unused) == 0 && next.len == 0 ? PROOF_AT_END : PROOF_MORE;
}

static bool read_all(struct probe *p, int fd, char *to, size_t len, uint64_t offset)
{
    const ssize_t count = fs_read_at(fd, to, len, offset);

    if (count < 0)
        p->bytes.failure = (int)count;
    return count == (ssize_t)len;
}

static bool has_bytes_at(struct probe *p, int fd, struct slice bytes, uint64_t offset)
{
    AUTO_FREE char *there = malloc(bytes.len + 1);

    return there && read_all(p, fd, there, bytes.len, offset) && memcmp(there, bytes.ptr, bytes.len) == 0;
}

bool is_copy_of(struct file_source *s, int copy_fd, int original_fd)
{
    CLEANUP(probe_done) struct probe p = {0};
    struct file_facts facts;
    struct slice start;
    char end[PROOF_SIZE];

    probe_start(&p, s, NULL, copy_fd);
    p.reader.stream.encoding = NULL;
    if (reader_peek(&p.reader, PROOF_SIZE, &start, &p.unused) < 0 || !has_bytes_at(&p, original_fd, start, 0))
        return false;
    if (p.reader.stream.codec)
        return reader_peek(&p.reader, COMPARED_MAX, &start, &p.unused) == 0 && has_bytes_at(&p, original_fd, start, 0);
    if (fs_stat(copy_fd, "", 0, &facts) < 0)
        return false;

    const size_t len = MIN(facts.size, sizeof(end));
    return read_all(&p, copy_fd, end, len, facts.size - len) &&
           has_bytes_at(&p, original_fd, (struct slice){end, len}, facts.size - len);
}

uint64_t hash_of_start(int fd, uint64_t len)
{
    AUTO_FREE char *bytes = malloc(MIN(len, HASHED_STEP) + 1);
    uint64_t hash = 0;

    for (uint64_t offset = 0; bytes && offset < len; offset += HASHED_STEP) {
        const size_t step = MIN(len - offset, HASHED_STEP);

        if (fs_read_at(fd, bytes, step, offset) != (ssize_t)step)
            return 0;
        hash = hash_chain(hash, hash_bytes((struct slice){bytes, step}));
    }
    return hash;
}

bool skip_to_end(struct file_source *s, struct file *file, int fd, bool by_records)
{
    CLEANUP(probe_done) struct probe p = {0};
    struct block block = {0};
    struct slice first;

    probe_start(&p, s, &file->whole->input, fd);
    if (reader_peek(&p.reader, ARCHIVE_MAGIC_MAX, &first, &p.unused) < 0 || p.reader.stream.codec ||
        archive_kind_of(first) != ARCHIVE_NONE)
        return false;

    int r = by_records ? SOURCE_BLOCK : reader_walk_to(&p.reader, file->facts.size, &p.unused);
    while (by_records && r == SOURCE_BLOCK && p.reader.position.offset < file->facts.size)
        r = reader_next(&p.reader, (struct demand){256 * KIB, NO_LIMIT}, &block, &p.unused);
    if (by_records && r == SOURCE_IDLE)
        (void)reader_release_lines(&p.reader, &block);
    reader_mark_end(&p.reader, &block);
    file->position = by_records ? block.end : p.reader.position;
    buf_done(&block.data);
    return r >= 0;
}
