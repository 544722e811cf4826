#include "store/s3/upload.h"

#include <stdio.h>

#include "base/token.h"
#include "store/s3/parallel.h"

#define PART_SIZE (16 * MIB)
/* The server copies these itself, so they are larger. */
#define COPIED_PART_SIZE (256 * MIB)

/* Beside the errors: the upload is of no more use, and a new one may succeed. */
#define BEGIN_AGAIN (-ERESTART)

struct writing {
    struct s3_client *client;
    const struct s3_object *object;
    struct s3_upload *upload;
    size_t part_count;
    char **etags;        /* NULL for each part that the server lacks. */
    atomic_bool is_void; /* The server's word on one part, which outweighs a broken connection of another. */
};

static void describe(const struct writing *w, struct s3_call *call)
{
    const struct buf *given = &w->client->object_headers;
    const char *type = w->object->content_type;

    buf_add(&call->headers, buf_slice(given));
    http_add_header(&call->headers, S3_TOKEN_HEADER, w->object->token);
    if (!*http_header(&(struct http_reply){.headers = *given}, "content-type"))
        http_add_header(&call->headers, "content-type", type && *type ? type : "application/octet-stream");
}

static int show(const struct writing *w, struct s3_call *call, struct error *err)
{
    if (!w->object->replace)
        http_add_header(&call->headers, "if-none-match", "*");
    call->once = true;
    return s3_call(w->client, call, err);
}

static int put(const struct writing *w, struct error *err)
{
    AUTO_CALL call = {
        .method = "PUT", .doing = "publish", .name = w->object->name, .body = w->object->body, .needs_etag = true};

    describe(w, &call);
    return show(w, &call, err);
}

static int save(struct s3_upload *upload, struct error *err)
{
    return upload->save ? upload->save(upload, err) : 0;
}

static int create(const struct writing *w, struct buf *id, struct error *err)
{
    AUTO_CALL call = {.method = "POST",
                      .doing = "upload",
                      .name = w->object->name,
                      .result = "InitiateMultipartUploadResult",
                      .once = true};

    s3_add_query(&call, "uploads", "");
    describe(w, &call);
    if (s3_call(w->client, &call, err) < 0)
        return error_code(err);
    buf_add_text(id, answer_text(&call.answer, "UploadId"));
    return *buf_text(id) ? 0 : error_set(err, STORE_AWAY, "the server gave the upload of %s no id", w->object->name);
}

/* One that could not be aborted would stay for good. */
static bool has_witness(const struct writing *w)
{
    return w->object->wants_witness && !w->client->may_not_abort;
}

static int begin(struct writing *w, struct error *err)
{
    struct s3_upload *upload = w->upload;
    const uint64_t parts_max = w->client->parts_max;
    const bool had_strays = upload->may_have_strays;

    upload->part_size =
        MAX(w->object->copy_of ? COPIED_PART_SIZE : PART_SIZE, (w->object->size + parts_max - 1) / parts_max);
    upload->may_have_strays = true;
    upload->may_be_complete = false;
    upload->completion.len = 0;
    if (save(upload, err) < 0 || (has_witness(w) && upload->witness.len == 0 && create(w, &upload->witness, err) < 0) ||
        create(w, &upload->id, err) < 0)
        return error_code(err);
    upload->may_have_strays = had_strays;
    return save(upload, err);
}

static uint64_t size_of_part(const struct writing *w, size_t index)
{
    return MIN(w->upload->part_size, w->object->size - index * w->upload->part_size);
}

static void add_copy_source(const struct writing *w, size_t index, struct s3_call *call)
{
    const struct s3_address *address = &w->client->address;
    const uint64_t start = index * w->upload->part_size;
    AUTO_BUF key = {0};
    AUTO_BUF text = {0};

    s3_add_key(address, w->object->copy_of, &key);
    buf_printf(&text, "/%.*s/", SLICE_ARG(address->bucket));
    http_add_encoded(&text, buf_slice(&key), true);
    http_add_header(&call->headers, "x-amz-copy-source", buf_text(&text));
    text.len = 0;
    buf_printf(&text, "bytes=%ju-%ju", start, start + size_of_part(w, index) - 1);
    if (w->part_count > 1)
        http_add_header(&call->headers, "x-amz-copy-source-range", buf_text(&text));
    call->headers.failed |= key.failed || text.failed;
}

/* Some servers take fewer parts than AWS does, and say so only by refusing one. */
static void learn_parts_max(struct s3_client *c, uint64_t taken)
{
    pthread_mutex_lock(&c->lock);
    c->parts_max = MIN((uint64_t)c->parts_max, taken);
    pthread_mutex_unlock(&c->lock);
}

static int send_part(void *context, size_t index, struct error *err)
{
    struct writing *w = context;
    AUTO_CALL call = {.method = "PUT", .doing = "upload", .name = w->object->name};

    if (w->etags[index])
        return 0;
    buf_printf(&call.query, "partNumber=%zu", index + 1);
    s3_add_query(&call, "uploadId", w->upload->id.ptr);
    if (w->object->copy_of) {
        call.result = "CopyPartResult";
        add_copy_source(w, index, &call);
    } else {
        call.needs_etag = true;
        call.body = w->object->body;
        call.body.offset += index * w->upload->part_size;
        call.body.len = size_of_part(w, index);
    }

    const int r = s3_call(w->client, &call, err);
    if (r == 0) {
        w->etags[index] = strdup(call.result ? answer_text(&call.answer, "ETag") : http_header(&call.reply, "etag"));
        return w->etags[index] ? 0 : error_memory(err);
    }
    if (index > 0 && s3_failed_with(&call, "InvalidArgument")) {
        learn_parts_max(w->client, index);
        w->is_void = true;
    }
    if (s3_failed_with(&call, "NoSuchUpload"))
        w->is_void = true;
    if (w->is_void)
        err->code = BEGIN_AGAIN;
    return error_code(err);
}

static int note_completing(struct s3_upload *upload, bool may_be_complete, struct error *err)
{
    if (upload->witness.len == 0 || upload->may_be_complete == may_be_complete)
        return 0;
    upload->may_be_complete = may_be_complete;
    return save(upload, err);
}

static void add_completion(const struct writing *w, struct buf *out)
{
    buf_add_text(out, "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    for (size_t i = 0; i < w->part_count; i++) {
        buf_printf(out, "<Part><PartNumber>%zu</PartNumber><ETag>", i + 1);
        answer_add_escaped(out, w->etags[i]);
        buf_add_text(out, "</ETag></Part>");
    }
    buf_add_text(out, "</CompleteMultipartUpload>");
}

static int complete(const struct writing *w, struct error *err)
{
    AUTO_CALL call = {
        .method = "POST", .doing = "publish", .name = w->object->name, .result = "CompleteMultipartUploadResult"};
    AUTO_BUF own = {0};
    struct buf *completion = w->upload->is_shared ? &w->upload->completion : &own;

    if (completion->len == 0)
        add_completion(w, completion);
    if (completion->failed)
        return error_memory(err);
    call.body.bytes = buf_slice(completion);
    s3_add_query(&call, "uploadId", w->upload->id.ptr);
    http_add_header(&call.headers, "content-type", "application/xml");

    const bool may_have_been = w->upload->may_be_complete;
    if (note_completing(w->upload, true, err) < 0)
        return error_code(err);

    const int r = show(w, &call, err);
    /* After a conflict the server may drop the upload, which then must not pass for completed. */
    const bool may_be = w->upload->is_shared ? r != -EBUSY : may_have_been;
    if (r < 0 && r != STORE_AWAY && note_completing(w->upload, may_be, err) < 0)
        return error_code(err);
    if (r == -ENOENT || r == -EBUSY || s3_failed_with(&call, "InvalidPart"))
        err->code = BEGIN_AGAIN;
    if (r == 0)
        w->upload->id.len = 0;
    return r < 0 ? error_code(err) : 0;
}

/* The server checked each part as it came, and the source never changes. So one of the right size is right. */
static void note_part(void *context, uint64_t number, uint64_t size, const char *etag)
{
    struct writing *w = context;

    if (number >= 1 && number <= w->part_count && !w->etags[number - 1] && size == size_of_part(w, number - 1))
        w->etags[number - 1] = strdup(etag);
}

static int send_in_parts(struct writing *w, struct error *err)
{
    struct s3_upload *upload = w->upload;
    const bool resumes = upload->id.len > 0;

    if (resumes && upload->completion.len > 0)
        return complete(w, err);
    if (!resumes && begin(w, err) < 0)
        return error_code(err);
    w->part_count = (w->object->size + upload->part_size - 1) / upload->part_size;
    w->etags = (char **)calloc(w->part_count, sizeof(*w->etags));
    if (!w->etags)
        return error_memory(err);

    int r = resumes ? s3_list_parts(w->client, w->object->name, upload->id.ptr, note_part, w, err) : 0;
    w->is_void = r == -ENOENT;
    if (r == 0 || r == -EACCES)
        r = s3_in_parallel(w->client, w->part_count, send_part, w, err);
    if (w->is_void && (r == -ENOENT || r == STORE_AWAY))
        r = err->code = BEGIN_AGAIN;
    if (r == 0)
        r = complete(w, err);
    for (size_t i = 0; i < w->part_count; i++)
        free(w->etags[i]);
    free((void *)w->etags);
    return r;
}

static int abort_known(struct s3_client *c, const char *name, struct s3_upload *upload, struct error *err)
{
    struct buf *const ids[] = {&upload->witness, &upload->id};

    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        if (ids[i]->len > 0 && s3_abort(c, name, ids[i]->ptr, err) < 0)
            return error_code(err);
        ids[i]->len = 0;
    }
    return 0;
}

struct sighting {
    const struct s3_upload *upload;
    bool of_upload;
    bool of_witness;
};

static int note_upload(void *context, const char *name, const char *id, struct error *err)
{
    struct sighting *s = context;

    (void)name, (void)err;
    s->of_upload |= strcmp(id, s->upload->id.ptr) == 0;
    s->of_witness |= strcmp(id, s->upload->witness.ptr) == 0;
    return 0;
}

/* Returns S3_TAKEN if the witness says that the upload was completed. */
static int ask_witness(const struct writing *w, struct error *err)
{
    struct sighting seen = {.upload = w->upload};

    if (!w->upload->may_be_complete || w->upload->witness.len == 0 || w->upload->id.len == 0)
        return 0;

    const int r = s3_list_uploads(w->client, w->object->name, false, note_upload, &seen, err);
    if (r < 0)
        return r == -EACCES ? 0 : r;
    return seen.of_witness && !seen.of_upload ? S3_TAKEN : 0;
}

/* Returns 1 if the object is there already. Without leave to list, S3 answers 403 for a name that is free. */
static int look(const struct writing *w, bool is_taken, struct error *err)
{
    const struct s3_object *object = w->object;
    struct s3_facts facts;
    const int r = s3_examine(w->client, object->name, &facts, err);

    if (r <= 0)
        return r == -EACCES && !is_taken ? 0 : r;
    if (strcmp(facts.token, object->token) == 0 && facts.size == object->size)
        return 1;
    return object->replace ? 0 : error_set(err, -EEXIST, "%s%s already exists", w->client->where->root, object->name);
}

/* A copy always goes in parts, since only there do all servers heed the condition. */
static bool goes_in_parts(const struct writing *w)
{
    const struct s3_object *object = w->object;

    if (object->copy_of || has_witness(w) || w->upload->id.len > 0)
        return object->size > 0;
    return object->body.is_file && object->size > PART_SIZE;
}

int s3_write(struct s3_client *c, const struct s3_object *object, struct s3_upload *upload, struct error *err)
{
    struct writing w = {.client = c, .object = object, .upload = upload};
    int r = 0;

    for (unsigned tries = 1;; tries++) {
        /* In this order, one that is completed just now is not thought to have been taken. */
        const int told = ask_witness(&w, err);
        const int found = told < 0 ? told : look(&w, r == -EEXIST, err);

        if (found != 0 || told != 0)
            return found != 0 ? MIN(found, 0) : S3_TAKEN;
        if (r == BEGIN_AGAIN && abort_known(c, object->name, upload, err) < 0)
            return error_code(err);
        r = goes_in_parts(&w) ? send_in_parts(&w, err) : put(&w, err);
        if (r != STORE_AWAY && r != BEGIN_AGAIN && r != -EEXIST && r != -EBUSY)
            return r;
        if (!s3_back_off(c, tries))
            return err->code = STORE_AWAY;
    }
}

void s3_report_taken(const struct s3_client *c, const char *name, const char *folder, const char *kept)
{
    report(c->where->reporter,
           "%s%s was uploaded and is gone already, so it is not published again; if nobody has taken it, upload %s%s "
           "there, and otherwise remove that",
           c->where->root, name, folder, kept);
}

int s3_upload_abandon(struct s3_client *c, const char *name, struct s3_upload *upload, struct error *err)
{
    if (abort_known(c, name, upload, err) < 0 ||
        (upload->may_have_strays && s3_abort_all(c, name, UPLOADS_NEVER_USED, err) < 0))
        return error_code(err);
    upload->may_have_strays = false;
    return 0;
}

int s3_write_once(struct s3_client *c, const struct s3_object *object, struct error *err)
{
    struct s3_upload upload = {0};
    struct error unused;
    const int r = s3_write(c, object, &upload, err);

    (void)s3_upload_abandon(c, object->name, &upload, &unused);
    buf_done(&upload.id);
    return r;
}

int s3_write_new(struct s3_client *c, struct s3_object object, struct error *err)
{
    char token[TOKEN_LEN + 1];

    object.token = token;
    return token_new(token, err) < 0 ? error_code(err) : s3_write_once(c, &object, err);
}
