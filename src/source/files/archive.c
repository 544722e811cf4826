#include "source/files/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "base/hash.h"
#include "base/library.h"
#include "source/files/file_bytes.h"
#include "source/files/mended.h"

#define READ_STEP (128 * KIB)

// clang-format off
#define FUNCTIONS(X) \
    X(archive_read_new) \
    X(archive_read_free) \
    X(archive_read_support_format_tar) \
    X(archive_read_support_format_zip_seekable) \
    X(archive_read_open) \
    X(archive_read_set_seek_callback) \
    X(archive_read_next_header) \
    X(archive_read_data) \
    X(archive_error_string) \
    X(archive_entry_pathname) \
    X(archive_entry_filetype) \
    X(archive_entry_hardlink) \
    X(archive_entry_size) \
    X(archive_entry_mtime)
// clang-format on
LIBRARY(libarchive, "libarchive.so.13", "libarchive13", FUNCTIONS);

struct open_archive {
    struct archive *handle;
    struct mended *mended; /* In place of the handle. */
    locale_t utf8;
    struct file_bytes bytes;
    struct byte_stream stream;
    uint64_t zip_offset;
    struct error read_error;
    bool broken;
    struct buf name;
    char buffer[READ_STEP];
};

enum archive_kind archive_kind_of(struct slice first)
{
    if (slice_starts_with(first, SLICE("PK\x03\x04")) || slice_starts_with(first, SLICE("PK\x05\x06")))
        return ARCHIVE_ZIP;
    /* The name before the magic is padded with NULs, which text has none of. */
    return first.len >= ARCHIVE_MAGIC_MAX && memcmp(first.ptr + 257, "ustar", 5) == 0 && memchr(first.ptr, '\0', 257)
               ? ARCHIVE_TAR
               : ARCHIVE_NONE;
}

static int fail(struct open_archive *a, long result, struct error *err)
{
    const char *why = libarchive.archive_error_string(a->handle);

    a->broken |= result <= ARCHIVE_FATAL;
    if (a->read_error.code == 0)
        return error_set(err, -EILSEQ, "cannot read the archive: %s; replace it with a sound copy",
                         why ? why : "it is damaged");
    *err = a->read_error;
    return error_code(err);
}

/* A tar file is decompressed by our own codecs, which keep to --memory. */
static la_ssize_t read_tar(struct archive *handle, void *context, const void **ret)
{
    struct open_archive *a = context;
    const ssize_t count = byte_stream_read(&a->stream, a->buffer, sizeof(a->buffer), &a->read_error);

    (void)handle;
    *ret = a->buffer;
    return count < 0 ? -1 : count;
}

/* libarchive's own reading would report an I/O error as damage. */
static la_ssize_t read_zip(struct archive *handle, void *context, const void **ret)
{
    struct open_archive *a = context;
    const ssize_t count = fs_read_at(a->bytes.fd, a->buffer, sizeof(a->buffer), a->zip_offset);

    (void)handle;
    *ret = a->buffer;
    if (count < 0)
        (void)error_system(&a->read_error, (int)count, "cannot read it");
    if (a->read_error.code != 0)
        return -1;
    a->zip_offset += (uint64_t)count;
    return count;
}

static la_int64_t seek_zip(struct archive *handle, void *context, la_int64_t offset, int whence)
{
    struct open_archive *a = context;
    struct file_facts end = {0};

    (void)handle;
    if (whence == SEEK_END && fs_stat(a->bytes.fd, "", 0, &end) < 0)
        return ARCHIVE_FATAL;

    const uint64_t to = (whence == SEEK_CUR ? a->zip_offset : end.size) + (uint64_t)offset;
    if (to > INT64_MAX)
        return ARCHIVE_FATAL;
    a->zip_offset = to;
    return (la_int64_t)to;
}

static int start(struct open_archive *a, enum archive_kind kind, struct error *err)
{
    a->handle = libarchive.archive_read_new();
    if (!a->handle)
        return error_memory(err);
    if (kind == ARCHIVE_ZIP) {
        (void)libarchive.archive_read_support_format_zip_seekable(a->handle);
        (void)libarchive.archive_read_set_seek_callback(a->handle, seek_zip);
    } else {
        (void)libarchive.archive_read_support_format_tar(a->handle);
    }

    const int result =
        libarchive.archive_read_open(a->handle, a, NULL, kind == ARCHIVE_ZIP ? read_zip : read_tar, NULL);
    return result < ARCHIVE_WARN ? fail(a, result, err) : 0;
}

int archive_open(int fd, enum archive_kind kind, const struct source_config *config, struct open_archive **ret,
                 struct error *err)
{
    struct open_archive *a = calloc(1, sizeof(*a));

    if (!a)
        return error_memory(err);
    file_bytes_init(&a->bytes, fd);
    a->stream = (struct byte_stream){.raw = file_bytes_raw(&a->bytes), .memory = config->memory, .complete = true};
    /* libarchive converts names to the thread's locale, and drops those that it cannot convert. */
    a->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

    const int r = kind == ARCHIVE_REJECTS                      ? mended_open(fd, config, &a->mended, err)
                  : library_load(&libarchive_library, err) < 0 ? error_code(err)
                                                               : start(a, kind, err);
    if (r < 0)
        archive_close(a);
    else
        *ret = a;
    return r;
}

void archive_close(struct open_archive *a)
{
    if (!a)
        return;
    if (a->handle)
        (void)libarchive.archive_read_free(a->handle);
    mended_close(a->mended);
    if (a->utf8)
        freelocale(a->utf8);
    byte_stream_done(&a->stream);
    buf_done(&a->name);
    free(a);
}

static void add_safe_name(const char *name, struct buf *out)
{
    while (*name) {
        const struct slice component = {name, strcspn(name, "/")};

        if (!slice_starts_with(SLICE("."), component)) {
            buf_add_text(out, out->len > 0 ? "/" : "");
            buf_add(out, slice_equal(component, SLICE("..")) ? SLICE("%2E.") : component);
        }
        name += component.len + (name[component.len] == '/');
    }
    if (out->len == 0)
        buf_add_text(out, "unnamed");
}

/* tar stops at its end marker, and the compression's checksum comes after that. */
static int check_rest(struct open_archive *a, struct error *err)
{
    ssize_t count = a->stream.codec != NULL;

    while (count > 0)
        count = byte_stream_read(&a->stream, a->buffer, sizeof(a->buffer), err);
    return (int)count;
}

static int next_mended(struct open_archive *a, struct archive_member *ret, struct error *err)
{
    const int r = mended_next(a->mended, &ret->name, &ret->hash, err);

    if (r <= 0)
        return r;
    a->name.len = 0;
    add_safe_name(ret->name, &a->name);
    ret->name = buf_text(&a->name);
    ret->is_file = true;
    return a->name.failed ? error_memory(err) : 1;
}

int archive_next(struct open_archive *a, struct archive_member *ret, struct error *err)
{
    if (a->mended)
        return next_mended(a, ret, err);

    const locale_t before = uselocale(a->utf8);
    struct archive_entry *entry = NULL;
    const int result = libarchive.archive_read_next_header(a->handle, &entry);
    const bool has_entry = result == ARCHIVE_OK || result == ARCHIVE_WARN;
    const char *name = has_entry ? libarchive.archive_entry_pathname(entry) : NULL;

    (void)uselocale(before);
    if (!has_entry)
        return result == ARCHIVE_EOF && a->read_error.code == 0 ? check_rest(a, err) : fail(a, ARCHIVE_FATAL, err);
    a->name.len = 0;
    add_safe_name(name ? name : "", &a->name);
    *ret = (struct archive_member){
        .name = buf_text(&a->name),
        .is_file = libarchive.archive_entry_filetype(entry) == AE_IFREG && !libarchive.archive_entry_hardlink(entry),
        .hash = hash_bytes(buf_slice(&a->name)) + (uint64_t)libarchive.archive_entry_size(entry) * 31 +
                (uint64_t)libarchive.archive_entry_mtime(entry),
    };
    return a->name.failed ? error_memory(err) : 1;
}

static ssize_t read_member(void *context, char *to, size_t len, uint64_t offset, struct error *err)
{
    struct open_archive *a = context;

    (void)offset;
    if (a->mended)
        return mended_read(a->mended, to, len, err);

    const la_ssize_t count = libarchive.archive_read_data(a->handle, to, len);
    return count < 0 ? fail(a, count, err) : count;
}

struct raw_bytes archive_member_bytes(struct open_archive *a)
{
    return (struct raw_bytes){.read = read_member, .context = a, .is_sequential = true};
}

const struct mended *archive_mended(const struct open_archive *a)
{
    return a->mended;
}

uint64_t archive_offset(const struct open_archive *a)
{
    return a->mended ? mended_offset(a->mended) : MAX(a->zip_offset, a->bytes.anchor_end);
}

bool archive_can_go_on(const struct open_archive *a)
{
    return !a->broken && a->read_error.code == 0;
}
