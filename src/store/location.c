#include "store/location.h"

#include "base/hash.h"
#include "store/s3/s3.h"
#include "store/shared.h"

#define SCHEME_END "://"
/* Enough for the name of a file of rejects. */
#define NAME_ROOM_MIN 100

static int open_folder(const struct location *where, int root_fd, int stage_fd, const char *stage_path,
                       struct store **ret, struct error *err)
{
    (void)stage_path;
    return local_store_open(root_fd, where->root, stage_fd, ret, err);
}

static const struct store_kind folder = {.scheme = "", .open = open_folder, .open_shared = shared_folder_open};

static const struct store_kind remote_kinds[] = {
    {
        .scheme = "s3://",
        .option_prefix = "s3-",
        .is_remote = true,
        .file_max = (uint64_t)5 << 40,
        .path_max = 1024,
#ifdef TAILRACE_S3
        .check = s3_check,
        .open = s3_store_open,
        .probe = s3_store_probe,
        .open_shared = s3_shared_open,
#endif
    },
};

static const struct store_kind *kind_of(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(remote_kinds); i++) {
        if (slice_starts_with(slice_of(text), slice_of(remote_kinds[i].scheme)))
            return &remote_kinds[i];
    }
    return strstr(text, SCHEME_END) ? NULL : &folder;
}

int location_refuse_password(const char *text, struct error *err)
{
    const char *scheme_end = strstr(text, SCHEME_END);
    const char *host = scheme_end ? scheme_end + strlen(SCHEME_END) : "";

    if (strcspn(host, ":@") < strcspn(host, "/{"))
        return error_usage(err, "the output's URL has a name, a password or a port in it; keys go in AWS_ACCESS_KEY_ID "
                                "and AWS_SECRET_ACCESS_KEY, and a server in --s3-endpoint");
    return 0;
}

/* It is named for the bucket, for people, and by a hash of all of the root. */
static int add_local_root(const struct location *where, struct slice bucket, struct buf *out, struct error *err)
{
    const char *state_home = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");

    if (where->settings && where->settings->state)
        buf_add_text(out, where->settings->state);
    else if (state_home && *state_home == '/')
        buf_printf(out, "%s/tailrace", state_home);
    else if (home && *home)
        buf_printf(out, "%s/.local/state/tailrace", home);
    else
        return error_usage(err, "neither HOME nor XDG_STATE_HOME is set, so there is no place for the state; name one "
                                "with --state");
    buf_printf(out, "/%.*s-%.*s-%016jx/", (int)strcspn(where->root, ":"), where->root, (int)MIN(bucket.len, 64),
               bucket.ptr, hash_bytes(slice_of(where->root)));
    return out->failed ? error_memory(err) : 0;
}

static int parse_remote(struct location *where, struct arena *arena, struct error *err)
{
    const char *bucket = where->root + strlen(where->kind->scheme);
    const char *slash = strchr(bucket, '/');
    AUTO_BUF path = {0};

    if (!where->kind->open)
        return error_usage(err, "this tailrace was built without %s; build it again with libcurl and libcrypto",
                           where->kind->scheme);
    if (!slash)
        return error_usage(err, "it needs a bucket's name and then a file's, as in %sbucket/logs/{id}.jsonl",
                           where->kind->scheme);
    if (strlen(slash + 1) + NAME_ROOM_MIN > where->kind->path_max)
        return error_usage(err, "its folders leave no room for a name within the limit of %zu bytes; shorten them",
                           where->kind->path_max);
    if (add_local_root(where, slice_between(bucket, slash), &path, err) < 0)
        return error_code(err);
    where->name_max = where->kind->path_max - strlen(slash + 1);
    where->local_root = arena_copy(arena, buf_slice(&path)).ptr;
    return arena->failed ? error_memory(err) : 0;
}

int location_parse(const char *root, const struct settings *settings, const struct reporter *reporter,
                   struct arena *arena, struct location *ret, struct error *err)
{
    *ret = (struct location){
        .kind = kind_of(root), .root = root, .local_root = root, .settings = settings, .reporter = reporter};
    if (!ret->kind)
        return error_usage(err, "tailrace writes to local and mounted folders and to S3; give a path, or s3://");
    if (location_refuse_password(root, err) < 0)
        return error_code(err);
    return ret->kind->is_remote ? parse_remote(ret, arena, err) : 0;
}

static int refuse_options_of(const struct store_kind *kind, const struct settings *s, struct error *err)
{
    const struct option_row *option;

    for (size_t i = 0; (option = option_at(i)); i++) {
        if (slice_starts_with(slice_of(option->name), slice_of(kind->option_prefix)) && settings_has(s, option))
            return error_usage(err, "--%s is for output to %s; remove it", option->name, kind->scheme);
    }
    return 0;
}

int location_check(const struct location *where, struct error *err)
{
    const struct store_kind *kind = where->kind;
    const struct settings *s = where->settings;

    for (size_t i = 0; i < COUNT_OF(remote_kinds); i++) {
        if (kind != &remote_kinds[i] && refuse_options_of(&remote_kinds[i], s, err) < 0)
            return error_code(err);
    }
    if (kind->is_remote && (s->in_place || s->if_exists == IF_EXISTS_APPEND))
        return error_usage(err, "a file in %s cannot grow; remove %s, and put {id} in the name", kind->scheme,
                           s->in_place ? "--in-place" : "--if-exists append");
    if (kind->file_max > 0 && s->roll_size >= kind->file_max)
        return error_usage(err, "a file in %s must stay under %juG; lower --roll-size", kind->scheme,
                           kind->file_max >> 30);
    return kind->check ? kind->check(where, err) : 0;
}
