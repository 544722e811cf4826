#include "sink/after/shipment.h"

#include <limits.h>

#include "sink/after/rewrite.h"

/* For the number of a taken name. */
#define NUMBER_ROOM 6

static uint64_t copy_number(const struct shipment *s)
{
    return STAGE_FIRST_SIDE_NUMBER | s->original->id >> 3 << 1;
}

static uint64_t checksum_file_number(const struct shipment *s)
{
    return copy_number(s) + 1;
}

static int recognise_original(const struct shipment *s, const struct shipping *by, struct error *err)
{
    return by->config->store->ops->recognise(by->config->store, &s->original->at, err);
}

int shipment_load(struct shipment *s, struct published_file *file, struct shipping *by, struct error *err)
{
    const char *destination = by->config->plan->destination;
    struct unpacker u = {.rest = file->progress};

    *s = (struct shipment){.original = file, .result = *file, .folder = destination ? destination : ""};
    if (file->progress.len == 0)
        return 0;
    s->is_prepared = s->is_resumed = true;
    s->folder = arena_copy(&by->texts, unpack_bytes(&u)).ptr;
    s->stage_identity = unpack_number(&u);
    s->carriage = (enum carriage)unpack_number(&u);
    s->result = published_unpack(&u, &by->texts);
    s->result.kind = file->kind;
    return by->texts.failed ? error_memory(err) : free_names_hold(&by->names, s->result.at.name, err);
}

void shipment_put(const struct shipment *s, struct transaction *t)
{
    struct published_file file = *s->original;
    AUTO_BUF progress = {0};

    if (s->is_prepared) {
        pack_bytes(&progress, slice_of(s->folder));
        pack_number(&progress, s->stage_identity);
        pack_number(&progress, s->carriage);
        published_pack(&s->result, &progress);
    }
    file.progress = buf_slice(&progress);
    t->value.failed |= progress.failed;
    published_put(&file, ENTRY_OWED_DELIVERY, t);
}

static bool has_room_for(const struct shipping *by, const char *name, size_t more, const char *what)
{
    if (strlen(basename(name)) + more <= NAME_MAX)
        return true;
    report(by->config->reporter, "the name %s is too long for the file to %s; choose shorter names", name, what);
    return false;
}

int shipment_name_is_taken(const struct after_plan *plan, struct store *store, const char *name, struct error *err)
{
    const int taken = store->ops->exists(store, name, err);
    AUTO_BUF beside = {0};

    if (taken != 0 || !plan->checksum_file || strlen(basename(name)) + strlen(CHECKSUM_FILE_SUFFIX) > NAME_MAX)
        return taken;
    buf_printf(&beside, "%s" CHECKSUM_FILE_SUFFIX, name);
    return *buf_text(&beside) ? store->ops->exists(store, beside.ptr, err) : error_memory(err);
}

static int is_taken(void *context, const char *name, struct error *err)
{
    const struct shipping *by = context;

    return shipment_name_is_taken(by->config->plan, by->outlet.store, name, err);
}

static int choose_name(struct shipment *s, struct shipping *by, const struct codec *codec, struct error *err)
{
    AUTO_BUF wanted = {0};
    AUTO_BUF name = {0};

    buf_printf(&wanted, "%s%s%s", s->original->at.name, codec ? "." : "", codec ? codec->extension : "");
    if (!*buf_text(&wanted))
        return error_memory(err);
    if (by->config->plan->replaces)
        buf_swap(&wanted, &name);
    else if (free_names_find(&by->names, wanted.ptr, NUMBER_IF_TAKEN, is_taken, by, &name, err) < 0)
        return error_code(err);
    s->result.at.folder = s->folder;
    s->result.at.name = arena_copy(&by->texts, buf_slice(&name)).ptr;
    return by->texts.failed ? error_memory(err) : 0;
}

static int read_original(struct shipment *s, struct shipping *by, const struct codec *codec, struct error *err)
{
    const struct after_plan *plan = by->config->plan;
    const struct rewrite how = {.stage = s->carriage == CARRIAGE_COPY ? by->outlet.stage : NULL,
                                .number = copy_number(s),
                                .codec = codec,
                                .level = plan->level,
                                .digests = plan->checksum_file,
                                .stop = by->stop};
    AUTO_CLOSE int fd = fs_open(by->config->root_fd, s->original->at.name, O_RDONLY | O_NOFOLLOW);
    AUTO_BUF path = {0};

    published_add_path(s->original, plan->root, &path);
    if (fd < 0)
        return error_system(err, fd, "cannot read %s", buf_text(&path));
    if (rewrite_file(&how, fd, buf_text(&path), &s->result, err) < 0)
        return error_code(err);
    /* A copy of damage must not get a checksum that vouches for it. */
    if (!codec && !s->original->is_shared)
        s->result.checksum = s->original->checksum;
    s->result.has_checksum = true;
    return 0;
}

/* In the form that sha256sum --check reads. */
static int stage_checksum_file(struct shipment *s, struct shipping *by, struct error *err)
{
    const char *name = basename(s->result.at.name);
    AUTO_BUF line = {0};

    if (strpbrk(name, "\\\n\r"))
        buf_add_char(&line, '\\');
    for (size_t i = 0; i < SHA256_SIZE; i++)
        buf_printf(&line, "%02x", s->result.digest[i]);
    buf_add_text(&line, "  ");
    for (const char *p = name; *p; p++)
        buf_add(&line, *p == '\\'   ? SLICE("\\\\")
                       : *p == '\n' ? SLICE("\\n")
                       : *p == '\r' ? SLICE("\\r")
                                    : (struct slice){p, 1});
    buf_add_char(&line, '\n');
    s->result.has_checksum_file = true;
    return line.failed ? error_memory(err)
                       : outlet_stage_bytes(&by->outlet, checksum_file_number(s), buf_slice(&line), err);
}

static int prepare_original(struct shipment *s, struct shipping *by, struct error *err)
{
    const struct after_plan *plan = by->config->plan;
    const struct published_file *file = s->original;
    const struct codec *codec =
        plan->codec &&
                has_room_for(by, file->at.name, strlen(plan->codec->extension) + 1 + NUMBER_ROOM, "be compressed")
            ? plan->codec
            : NULL;

    s->carriage = codec || (plan->destination && by->is_far) ? CARRIAGE_COPY
                  : plan->destination                        ? CARRIAGE_RENAME
                                                             : CARRIAGE_NONE;
    if (s->carriage != CARRIAGE_NONE && choose_name(s, by, codec, err) < 0)
        return error_code(err);
    if (s->carriage == CARRIAGE_COPY || !file->has_checksum || (plan->checksum_file && !file->has_digest))
        return read_original(s, by, codec, err);
    return 0;
}

int shipment_prepare(struct shipment *s, struct shipping *by, struct error *err)
{
    const struct after_plan *plan = by->config->plan;
    const struct published_file *file = s->original;
    const bool must_read = !file->has_checksum || (plan->checksum_file && !file->has_digest);

    s->result = *file;
    s->result.progress = SLICE("");
    s->stage_identity = by->outlet.stage_identity;
    s->is_prepared = true;
    if (after_relocates(plan) || (must_read && !by->config->location->kind->is_remote)) {
        const int found = recognise_original(s, by, err);

        if (found == FOUND_NOTHING || found == FOUND_ANOTHER) {
            report(by->config->reporter, "%s%s has been %s since it was published, so it is left at that", plan->root,
                   file->at.name, found == FOUND_NOTHING ? "taken away" : "changed");
            return 0;
        }
        if (found < 0 || prepare_original(s, by, err) < 0)
            return error_code(err);
    }
    if (!plan->checksum_file || !s->result.has_digest ||
        !has_room_for(by, s->result.at.name, strlen(CHECKSUM_FILE_SUFFIX), "have a checksum file"))
        return 0;
    return stage_checksum_file(s, by, err);
}

/* Returns 1 if it is still to be placed. */
static int is_waiting(const struct shipment *s, struct shipping *by, struct error *err)
{
    uint64_t stamp = 0;

    if (s->carriage == CARRIAGE_RENAME) {
        const int found = recognise_original(s, by, err);

        return found < 0 ? found : found == FOUND_OURS;
    }
    if (!s->is_resumed)
        return 1;

    const struct staged_bytes bytes = {.length = s->result.at.size};
    int r = stage_recover_sealed(by->outlet.stage, copy_number(s), &bytes, &stamp, err);

    /* A destination that is not mounted, or has been emptied, must not cost the original. */
    if (r == 0 && s->stage_identity != by->outlet.stage_identity &&
        by->outlet.store->ops->recognise(by->outlet.store, &s->result.at, err) != FOUND_OURS)
        r = -EBADMSG;
    if (r != -EBADMSG)
        return r;

    const int found = recognise_original(s, by, err);
    return found < 0 ? found : found == FOUND_OURS ? -EAGAIN : 0;
}

int shipment_place(struct shipment *s, struct shipping *by, struct error *err)
{
    struct store *store = by->outlet.store;
    struct store *root = by->config->store;
    const char *name = s->result.at.name;
    const bool replaces = by->config->plan->replaces;

    if (s->carriage == CARRIAGE_NONE)
        return 0;

    int r = is_waiting(s, by, err);
    if (r >= 0 && s->is_resumed &&
        (store->ops->adopt(store, name, err) < 0 || root->ops->rely_on(root, s->original->at.name, &by->left, err) < 0))
        return error_code(err);
    if (r > 0)
        r = s->carriage == CARRIAGE_COPY ? store->ops->publish(store, copy_number(s), name, replaces, err)
                                         : local_store_take(store, root, s->original->at.name, name, replaces, err);
    if (r == -EXDEV && s->carriage == CARRIAGE_RENAME) {
        by->is_far = true;
        return -EAGAIN;
    }
    return r == -EEXIST ? -EAGAIN : r;
}

static int show_checksum_file(struct shipment *s, struct shipping *by, struct error *err)
{
    struct store *store = by->outlet.store;
    AUTO_BUF name = {0};

    buf_printf(&name, "%s" CHECKSUM_FILE_SUFFIX, s->result.at.name);
    if (!*buf_text(&name))
        return error_memory(err);
    if (s->is_resumed && store->ops->adopt(store, name.ptr, err) < 0)
        return error_code(err);

    const int is_staged = s->is_resumed ? stage_has(by->outlet.stage, checksum_file_number(s), err) : 1;
    if (is_staged < 0 || (!is_staged && s->stage_identity == by->outlet.stage_identity))
        return is_staged;
    if (!is_staged && (stage_checksum_file(s, by, err) < 0 || outlet_sync_stage(&by->outlet, err) < 0))
        return error_code(err);
    return store->ops->publish(store, checksum_file_number(s), name.ptr, true, err);
}

int shipment_follow_up(struct shipment *s, struct shipping *by, struct error *err)
{
    struct store *root = by->config->store;
    const int found = s->carriage == CARRIAGE_COPY ? recognise_original(s, by, err) : FOUND_NOTHING;

    if (found < 0 || (found == FOUND_OURS && store_remove(root, &s->original->at, &by->left, err) < 0))
        return error_code(err);
    if (s->carriage == CARRIAGE_RENAME)
        local_store_drop_folders(root, s->original->at.name);
    return s->result.has_checksum_file ? show_checksum_file(s, by, err) : 0;
}
