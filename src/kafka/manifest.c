#include "kafka/manifest.h"

#include "base/hash.h"
#include "base/token.h"
#include "ledger/ledger.h"
#include "store/stage.h"

#define NOTE_PREFIX "tailrace:1:"
#define NUMBER_DIGITS 12
#define MANIFEST "manifest"
#define WITNESS "committed"
/* Giving up costs the files that are open, since their records must be read again. */
#define TRIES 5

/* Repeats a call of the store for as long as a short outage lasts. */
#define PATIENTLY(shelf, call, ...) \
    __extension__({ \
        int result_ = STORE_AWAY; \
        for (int tries_ = 0; result_ == STORE_AWAY && tries_ < TRIES; tries_++) \
            result_ = (shelf)->store->ops->call((shelf)->store, __VA_ARGS__); \
        result_; \
    })

void edition_spell(const struct edition *edition, char *out, size_t room)
{
    (void)snprintf(out, room, NOTE_PREFIX "%ju-%s", edition->number, edition->token);
}

/* Reads NUMBER-TOKEN, and returns what follows, or NULL. */
static const char *take_edition(const char *text, struct edition *ret)
{
    char *end = NULL;
    const uint64_t number = strtoull(text, &end, 10);

    *ret = (struct edition){0};
    if (!is_digit(*text) || *end != '-' || strspn(end + 1, "0123456789abcdef") != EDITION_TOKEN_LEN)
        return NULL;
    ret->number = number;
    memcpy(ret->token, end + 1, EDITION_TOKEN_LEN);
    return end + 1 + EDITION_TOKEN_LEN;
}

struct edition edition_parse(const char *text)
{
    struct edition edition = {0};

    if (slice_starts_with(slice_of(text), SLICE(NOTE_PREFIX)))
        (void)take_edition(text + strlen(NOTE_PREFIX), &edition);
    return edition;
}

/* The name is empty when memory has run out, which the store refuses. */
static const char *name_in(const struct shelf *shelf, const struct edition *edition, const char *file, struct buf *name)
{
    name->len = 0;
    buf_printf(name, "%s%0*ju-%s.%s", shelf->folder, NUMBER_DIGITS, edition->number, edition->token, file);
    return buf_text(name);
}

static int upload_files(const struct shelf *shelf, int stage_fd, const struct manifest *m, struct error *err)
{
    char staged[STAGED_NAME_MAX];
    AUTO_BUF name = {0};
    int r = 0;

    for (struct unpacker u = {.rest = m->files}; r == 0 && u.rest.len > 0; (void)unpack_bytes(&u)) {
        staged_name(unpack_number(&u), staged);
        r = *name_in(shelf, &m->edition, staged, &name) ? PATIENTLY(shelf, upload, stage_fd, staged, name.ptr, err)
                                                        : error_memory(err);
    }
    return r;
}

int manifest_propose(const struct shelf *shelf, int stage_fd, struct manifest *m, struct error *err)
{
    char token[TOKEN_LEN + 1];
    AUTO_BUF body = {0};
    AUTO_BUF bytes = {0};
    AUTO_BUF name = {0};

    if (token_new(token, err) < 0)
        return error_code(err);
    (void)snprintf(m->edition.token, sizeof(m->edition.token), "%.*s", EDITION_TOKEN_LEN, token);
    pack_number(&body, m->offset);
    pack_number(&body, m->next_id);
    pack_bytes(&body, m->files);
    pack_number(&bytes, STATE_FORMAT_VERSION);
    pack_number(&bytes, hash_bytes(buf_slice(&body)));
    buf_add(&bytes, buf_slice(&body));
    if (body.failed || bytes.failed || !*name_in(shelf, &m->edition, MANIFEST, &name))
        return error_memory(err);
    if (upload_files(shelf, stage_fd, m, err) < 0)
        return error_code(err);
    return PATIENTLY(shelf, put, name.ptr, buf_slice(&bytes), true, err);
}

int manifest_read(const struct shelf *shelf, struct manifest *m, struct buf *bytes, struct error *err)
{
    AUTO_BUF name = {0};

    if (!*name_in(shelf, &m->edition, MANIFEST, &name))
        return error_memory(err);
    if (shelf->store->ops->get(shelf->store, name.ptr, bytes, err) < 0)
        return error_code(err);

    struct unpacker u = {.rest = buf_slice(bytes)};
    const uint64_t version = unpack_number(&u);
    const uint64_t hash = unpack_number(&u);
    if (version != STATE_FORMAT_VERSION || hash != hash_bytes(u.rest))
        return error_set(err, -EUCLEAN, "%s%s is damaged, or of a later tailrace; restore it from a backup",
                         shelf->root, name.ptr);
    m->offset = unpack_number(&u);
    m->next_id = unpack_number(&u);
    m->files = unpack_bytes(&u);
    return 0;
}

static int publish_file(const struct shelf *shelf, const struct edition *edition, struct unpacker *files,
                        uint64_t *count, struct error *err)
{
    char staged[STAGED_NAME_MAX];
    AUTO_BUF from = {0};

    staged_name(unpack_number(files), staged);

    AUTO_FREE char *to = slice_copy(unpack_bytes(files));
    if (!to || !*name_in(shelf, edition, staged, &from))
        return error_memory(err);

    const int r = PATIENTLY(shelf, move, from.ptr, to, false, err);
    if (r == -EEXIST)
        return error_set(err, r, "%s%s already exists; move it away, or give each group names of its own", shelf->root,
                         to);
    *count += r == 0;
    return r == -ENOENT ? 0 : r;
}

struct survey {
    const struct shelf *shelf;
    struct edition edition;
    struct buf outdated; /* Terminated prefixes. */
};

static int note_outdated(void *context, const char *name, uint64_t size, struct error *err)
{
    struct survey *s = context;
    struct edition found;
    const char *end = take_edition(name + strlen(s->shelf->folder), &found);

    (void)size;
    (void)err;
    if (!end || found.number > s->edition.number || strcmp(found.token, s->edition.token) == 0)
        return 0;

    /* A whole number goes at once, with the uploads that were never finished, which no listing shows. */
    const struct slice prefix = slice_between(name, found.number < s->edition.number ? end - EDITION_TOKEN_LEN : end);
    FOR_EACH_NAME (known, &s->outdated) {
        if (slice_equal(slice_of(known), prefix))
            return 0;
    }
    buf_add(&s->outdated, prefix);
    buf_add_char(&s->outdated, '\0');
    return 0;
}

static int remove_outdated(const struct shelf *shelf, const struct edition *edition, struct error *err)
{
    struct survey s = {shelf, *edition, {0}};
    int r = PATIENTLY(shelf, list, shelf->folder, note_outdated, &s, err);

    if (s.outdated.failed)
        r = error_memory(err);
    FOR_EACH_NAME (prefix, &s.outdated) {
        r = r < 0 ? r : PATIENTLY(shelf, clear, prefix, err);
    }
    buf_done(&s.outdated);
    return r;
}

int manifest_witness(const struct shelf *shelf, const struct manifest *m, struct error *err)
{
    AUTO_BUF name = {0};

    return *name_in(shelf, &m->edition, WITNESS, &name) ? PATIENTLY(shelf, put, name.ptr, SLICE(""), true, err)
                                                        : error_memory(err);
}

int manifest_fulfil(const struct shelf *shelf, const struct manifest *m, uint64_t *count, struct error *err)
{
    for (struct unpacker u = {.rest = m->files}; u.rest.len > 0 && !u.bad;) {
        if (publish_file(shelf, &m->edition, &u, count, err) < 0)
            return error_code(err);
    }
    return remove_outdated(shelf, &m->edition, err);
}

static int note_witness(void *context, const char *name, uint64_t size, struct error *err)
{
    struct survey *s = context;
    struct edition found;
    const char *end = take_edition(name + strlen(s->shelf->folder), &found);

    (void)size;
    (void)err;
    if (end && strcmp(end, "." WITNESS) == 0 && found.number > s->edition.number)
        s->edition = found;
    return 0;
}

int shelf_last_witness(const struct shelf *shelf, struct edition *ret, struct error *err)
{
    struct survey s = {.shelf = shelf};
    const int r = PATIENTLY(shelf, list, shelf->folder, note_witness, &s, err);

    *ret = s.edition;
    return r;
}

struct search {
    const struct shelf *shelf;
    uint64_t number;
    uint64_t offset_max;
    struct manifest best; /* Its files are not kept. */
};

static int note_unwitnessed(void *context, const char *name, uint64_t size, struct error *err)
{
    struct search *s = context;
    struct manifest found = {0};
    AUTO_BUF bytes = {0};
    const char *end = take_edition(name + strlen(s->shelf->folder), &found.edition);

    (void)size;
    if (!end || strcmp(end, "." MANIFEST) != 0 || found.edition.number != s->number)
        return 0;

    const int r = manifest_read(s->shelf, &found, &bytes, err);
    if (r == 0 && found.files.len > 0 && found.offset <= s->offset_max && found.offset > s->best.offset)
        s->best = (struct manifest){.edition = found.edition, .offset = found.offset};
    return r;
}

int shelf_find_unwitnessed(const struct shelf *shelf, uint64_t offset, struct edition *ret, struct error *err)
{
    if (shelf_last_witness(shelf, ret, err) < 0)
        return error_code(err);

    struct search s = {.shelf = shelf, .number = ret->number + 1, .offset_max = offset};
    const int r = PATIENTLY(shelf, list, shelf->folder, note_unwitnessed, &s, err);
    *ret = s.best.edition;
    return r;
}
