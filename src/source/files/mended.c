#include "source/files/mended.h"

#include <fnmatch.h>

#include "base/hash.h"
#include "base/json.h"
#include "record/base64.h"
#include "source/files/proof.h"

#define READ_STEP (128 * KIB)
#define PLACES_MAX 8192

struct reject {
    struct buf source;
    struct buf header;
    struct buf footer;
    struct buf original;
    uint64_t place; /* A hash of its source, line and offset, which mending leaves alone. */
};

struct mended {
    int fd;
    const struct source_config *config;
    uint64_t hash;
    struct buf places; /* uint64_t: of its first rejects, sorted. */
    struct buf print;  /* The hash, and the places. */
    uint64_t offset;
    uint64_t line;
    struct buf text; /* From `start` on, it has been read and not parsed. */
    size_t start;

    struct reject next;
    bool has_next;
    struct reject member; /* Its `original` is the piece that is being given out. */
    size_t given;
    bool is_binary;
    bool has_member;
};

bool has_rejects_name(const char *path)
{
    return fnmatch("*.rejects", basename(path), FNM_CASEFOLD) == 0;
}

static int bad_line(const struct mended *m, const char *problem, struct error *err)
{
    return error_set(err, -EILSEQ, "line %ju %s", m->line, problem);
}

/* Returns 0 at the end of the file. The line is followed by a line end. */
static int read_line(struct mended *m, struct slice *ret, struct error *err)
{
    const char *end = NULL;

    m->line++;
    for (size_t searched = m->start;
         !(end = memchr(buf_slice(&m->text).ptr + searched, '\n', m->text.len - searched));) {
        buf_drop_front(&m->text, m->start);
        m->start = 0;
        searched = m->text.len;
        if (m->text.len > 2 * m->config->max_record + 16 * MIB)
            return bad_line(m, "holds a record that is longer than --max-record; raise that, or remove the line", err);

        char *to = buf_reserve(&m->text, READ_STEP);
        const ssize_t count = to ? fs_read_at(m->fd, to, READ_STEP, m->offset) : -ENOMEM;
        if (count < 0)
            return error_system(err, (int)count, "cannot read it");
        if (count == 0 && m->text.len == 0)
            return 0;
        m->offset += (uint64_t)count;
        m->text.len += (size_t)count;
        buf_append(&m->text, "\n", count == 0);
    }
    *ret = slice_between(buf_slice(&m->text).ptr + m->start, end);
    m->start += ret->len + 1;
    return 1;
}

static bool take_text(const struct json_member *member, bool is_base64, struct buf *out)
{
    const struct slice inside = {member->value.ptr + 1, member->value.len - 2};
    char *to = member->value.ptr[0] == '"' ? buf_reserve(out, inside.len) : NULL;
    const char *end = !to ? NULL : is_base64 ? base64_decode(to, inside) : json_text()->unescape(to, inside);

    out->len += end ? (size_t)(end - to) : 0;
    return end != NULL;
}

static bool parse_reject(struct slice line, struct reject *r)
{
    const char *cursor = line.ptr;
    struct json_member member;
    unsigned originals = 0;
    bool is_sound = *cursor == '{';

    r->source.len = r->header.len = r->footer.len = r->original.len = r->place = 0;
    while (is_sound && (cursor == line.ptr || *cursor == ',') && json_text()->next_member(&cursor, &member)) {
        const bool is_base64 = slice_equal(member.name, SLICE("original_base64"));
        struct buf *field = slice_equal(member.name, SLICE("source"))                  ? &r->source
                            : slice_equal(member.name, SLICE("header"))                ? &r->header
                            : slice_equal(member.name, SLICE("footer"))                ? &r->footer
                            : is_base64 || slice_equal(member.name, SLICE("original")) ? &r->original
                                                                                       : NULL;

        if (slice_equal(member.name, SLICE("line")) || slice_equal(member.name, SLICE("offset")))
            r->place += hash_chain(hash_bytes(member.name), hash_bytes(member.value));
        originals += field == &r->original;
        is_sound = !field || take_text(&member, is_base64, field);
    }
    r->place += hash_bytes(buf_slice(&r->source));
    return is_sound && originals == 1 && r->source.len > 0 && *cursor == '}' && cursor == line.ptr + line.len - 1;
}

static int read_next(struct mended *m, struct error *err)
{
    struct slice line = SLICE("");
    int r = 1;

    while (r > 0 && line.len == 0) {
        r = read_line(m, &line, err);
        line = slice_trim((struct slice){line.ptr, line.len - (line.len > 0 && line.ptr[line.len - 1] == '\r')});
    }
    m->has_next = r > 0;
    if (r <= 0)
        return r;
    if (parse_reject(line, &m->next))
        return 0;
    if (m->next.source.failed || m->next.header.failed || m->next.footer.failed || m->next.original.failed)
        return error_memory(err);
    return bad_line(
        m, "is not a reject, which is one JSON object whose source, original and any header are strings; mend it", err);
}

static int compare_places(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static int take_print(struct mended *m, struct error *err)
{
    if (m->places.len > 0)
        qsort(m->places.ptr, BUF_COUNT(&m->places, uint64_t), sizeof(uint64_t), compare_places);
    m->hash = hash_of_start(m->fd, m->offset);
    pack_number(&m->print, m->hash);
    buf_add(&m->print, buf_slice(&m->places));
    if (m->hash == 0 && m->offset > 0)
        return error_system(err, -EIO, "cannot read it");
    return m->places.failed || m->print.failed ? error_memory(err) : 0;
}

struct slice mended_print(const struct mended *m)
{
    return buf_slice(&m->print);
}

enum mended_likeness mended_compare(const struct mended *m, struct slice earlier_print)
{
    const size_t count = BUF_COUNT(&m->places, uint64_t);
    struct unpacker u = {.rest = earlier_print};

    if (unpack_number(&u) == m->hash)
        return MENDED_SAME;
    if (MAX(u.rest.len / sizeof(uint64_t), count) >= PLACES_MAX)
        return MENDED_EDITED;
    for (size_t at = 0; count > 0 && at + sizeof(uint64_t) <= u.rest.len; at += sizeof(uint64_t)) {
        if (bsearch(u.rest.ptr + at, m->places.ptr, count, sizeof(uint64_t), compare_places))
            return MENDED_EDITED;
    }
    return MENDED_OTHER;
}

/* Half of a file must not land, since it could then not be edited. */
static int check_all(struct mended *m, struct error *err)
{
    do {
        if (read_next(m, err) < 0)
            return error_code(err);
        if (m->has_next && BUF_COUNT(&m->places, uint64_t) < PLACES_MAX)
            BUF_PUSH(&m->places, m->next.place);
    } while (m->has_next);
    if (take_print(m, err) < 0)
        return error_code(err);
    m->offset = m->line = m->text.len = m->start = 0;
    return read_next(m, err);
}

int mended_open(int fd, const struct source_config *config, struct mended **ret, struct error *err)
{
    *ret = calloc(1, sizeof(**ret));
    if (!*ret)
        return error_memory(err);
    **ret = (struct mended){.fd = fd, .config = config};
    return check_all(*ret, err);
}

static bool next_is_of_member(const struct mended *m)
{
    return m->has_next && m->has_member && slice_equal(buf_slice(&m->next.source), buf_slice(&m->member.source)) &&
           slice_equal(buf_slice(&m->next.header), buf_slice(&m->member.header));
}

static void add_line(struct buf *out, struct slice text)
{
    buf_add(out, text);
    buf_append(out, "\n", text.len > 0);
}

static void begin_member(struct mended *m)
{
    struct reject *member = &m->member;
    struct input input = {0};

    member->source.len = member->header.len = member->footer.len = member->original.len = m->given = 0;
    buf_add(&member->source, buf_slice(&m->next.source));
    buf_add(&member->header, buf_slice(&m->next.header));
    buf_add(&member->footer, buf_slice(&m->next.footer));
    input_name(&input, buf_text(&member->source), 0, m->config);
    m->is_binary = input.format->is_binary;
    m->has_member = true;
    for (uint64_t row = 0; row < m->config->settings->skip_rows && !m->is_binary; row++)
        buf_add_char(&member->original, '\n');
    add_line(&member->original, buf_slice(&member->header));
}

int mended_next(struct mended *m, const char **ret_name, uint64_t *ret_hash, struct error *err)
{
    while (next_is_of_member(m)) {
        if (read_next(m, err) < 0)
            return error_code(err);
    }
    if (!m->has_next)
        return 0;
    begin_member(m);
    *ret_name = buf_text(&m->member.source);
    *ret_hash = m->hash;
    return m->member.source.failed || m->member.header.failed || m->member.footer.failed ? error_memory(err) : 1;
}

ssize_t mended_read(struct mended *m, char *to, size_t len, struct error *err)
{
    struct buf *piece = &m->member.original;

    while (m->given == piece->len && (next_is_of_member(m) || m->member.footer.len > 0)) {
        piece->len = m->given = 0;
        if (next_is_of_member(m)) {
            buf_swap(piece, &m->next.original);
            buf_append(piece, "\n", !m->is_binary);
            if (read_next(m, err) < 0)
                return error_code(err);
        } else {
            add_line(piece, buf_slice(&m->member.footer));
            m->member.footer.len = 0;
        }
    }
    if (piece->failed)
        return error_memory(err);

    const size_t count = MIN(len, piece->len - m->given);
    memcpy(to, buf_slice(piece).ptr + m->given, count);
    m->given += count;
    return (ssize_t)count;
}

uint64_t mended_offset(const struct mended *m)
{
    return m->offset;
}

static void reject_done(struct reject *r)
{
    buf_done(&r->source);
    buf_done(&r->header);
    buf_done(&r->footer);
    buf_done(&r->original);
}

void mended_close(struct mended *m)
{
    if (!m)
        return;
    reject_done(&m->next);
    reject_done(&m->member);
    buf_done(&m->text);
    buf_done(&m->places);
    buf_done(&m->print);
    free(m);
}
