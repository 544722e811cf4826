#include "engine/inspect/residents.h"

#include "record/path_text.h"
#include "source/files/discover.h"

static bool is_tag(const char *name)
{
    return strlen(name) == JOB_TAG_LEN && strspn(name, "0123456789abcdef") == JOB_TAG_LEN;
}

static int list_folder(const char *path, struct buf *names)
{
    AUTO_CLOSE int fd = fs_open_folder(AT_FDCWD, path);

    return fd < 0 ? fd : fs_list(fd, names);
}

static void let_go(struct resident *r)
{
    ledger_close(r->ledger);
    r->ledger = NULL;
    description_done(&r->description);
}

/* Returns 1 if the folder has a ledger with a description. */
static int take_up(struct resident *r, const char *folder, struct error *err)
{
    const int viewed = sqlite_ledger_view(folder, &r->ledger, err);

    r->ledger_path = folder;
    if (viewed <= 0)
        return viewed;
    return description_load(&r->description, r->ledger, err) < 0 ? error_code(err) : r->description.tag != NULL;
}

/* Several roots may share a --state, and the names there cannot be told from a root alone. */
static int take_up_apart(struct resident *r, const char *tag, struct buf *path, struct error *err)
{
    AUTO_BUF names = {0};
    const int listed = list_folder(r->question->state, &names);

    if (listed < 0)
        return error_system(err, listed, "cannot read --state %s", r->question->state);
    FOR_EACH_NAME (name, &names) {
        path->len = 0;
        buf_printf(path, "%s/%s", r->question->state, name);

        const int taken = is_tag(name) ? take_up(r, buf_text(path), err) : 0;
        const struct description *d = &r->description;
        if (taken < 0 || (taken > 0 && strcmp(d->tag, tag) == 0 && strcmp(d->own.root, r->absolute_root) == 0))
            return taken;
        let_go(r);
    }
    return 0;
}

static int note_sealed_part(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    (void)id;
    (void)value;
    (void)err;
    ((struct resident *)context)->has_sealed_parts = true;
    return 0;
}

/* Returns 1, or 0 for a pipeline that has not made its first commit. */
static int open_resident(struct resident *r, const char *tag, struct buf *apart, struct error *err)
{
    /* The witness is read first, since a run moves it only after the ledger. */
    const uint64_t witnessed = state_peek_witness(r->stage_path);
    int taken = take_up(r, r->stage_path, err);

    if (taken == 0 && !r->ledger && r->question->state)
        taken = take_up_apart(r, tag, apart, err);
    if (taken == 0 && witnessed > 0 && !r->ledger)
        return error_usage(err, "there is no ledger in %s; if the run had --state, name the same folder here",
                           r->stage_path);
    if (taken < 0 || progress_load(&r->progress, r->ledger, err) < 0 ||
        ledger_load(r->ledger, ENTRY_SEALED_PART, note_sealed_part, r, err) < 0)
        return error_code(err);
    if (r->progress.commit < witnessed)
        return error_set(err, -EBADMSG, "its ledger ends at commit %ju of %ju", r->progress.commit, witnessed);
    r->is_running = state_is_in_use(r->stage_path);
    return taken;
}

/* Returns 1 if it was visited. */
static int visit_one(struct resident r, const char *tag, resident_visitor *visit, void *context, struct error *err)
{
    AUTO_BUF stage = {0};
    AUTO_BUF apart = {0};
    AUTO_BUF output = {0};

    buf_printf(&stage, "%s" STATE_FOLDER "/%s", r.location.local_root, tag);
    r.stage_path = buf_text(&stage);

    int result = open_resident(&r, tag, &apart, err);
    if (result > 0) {
        buf_add_text(&output, r.root);
        template_spell(&r.description.name, &output);
        r.output = buf_text(&output);
        result = visit(context, &r, err) < 0 ? error_code(err) : 1;
    }
    let_go(&r);
    return result == -EBADMSG ? state_explain_damage_in(r.stage_path, apart.len > 0 ? apart.ptr : NULL, err) : result;
}

static int refuse_other_options(const struct settings *question, struct error *err)
{
    const struct option_row *option;

    for (size_t i = 0; (option = option_at(i)); i++) {
        const bool is_for_questions = strcmp(option->name, "input") == 0 || strcmp(option->name, "output") == 0 ||
                                      strcmp(option->name, "state") == 0 || strncmp(option->name, "s3-", 3) == 0;

        if (!is_for_questions && settings_has(question, option))
            return error_usage(err, "--%s is for run and check; remove it", option->name);
    }
    return question->output ? 0 : error_usage(err, "name the output's folder, as in: tailrace status out/");
}

/* The output's template will do for its folder. */
static int add_root(const char *output, struct buf *root, struct error *err)
{
    CLEANUP(arena_done) struct arena arena = {0};
    struct file_facts facts;
    struct template name;

    if (strchr(output, '{') && fs_stat(AT_FDCWD, output, 0, &facts) < 0) {
        if (template_parse(output, ~0U, &arena, &name, err) < 0)
            return error_code(err);
        buf_add(root, template_take_root(&name, &arena));
    } else {
        buf_printf(root, "%s%s", output, output[strlen(output) - 1] == '/' ? "" : "/");
    }
    return root->failed || arena.failed ? error_memory(err) : 0;
}

static int no_pipeline(const char *root, const struct buf *names, struct error *err)
{
    FOR_EACH_NAME (name, names) {
        if (slice_starts_with(slice_of(name), SLICE("group-")) || slice_starts_with(slice_of(name), SLICE("member-")))
            return error_usage(err,
                               "%s is written by a Kafka consumer group, whose state is in Kafka; ask with "
                               "kafka-consumer-groups.sh --describe",
                               *root ? root : "./");
    }
    return error_usage(err,
                       "%s holds no pipeline's state; name the folder before the output's first placeholder (a "
                       "finished conversion keeps none)",
                       *root ? root : "./");
}

static int visit_all(struct resident start, resident_visitor *visit, void *context, struct error *err)
{
    const char *local = *start.location.local_root ? start.location.local_root : "./";
    AUTO_BUF path = {0};
    AUTO_BUF tags = {0};
    bool found = false;

    buf_printf(&path, "%s" STATE_FOLDER, local);

    int r = list_folder(buf_text(&path), &tags);
    if (r < 0 && r != -ENOENT && r != -ENOTDIR)
        return error_system(err, r, "cannot read %s", buf_text(&path));
    path.len = 0;
    r = tags.len > 0 ? fs_absolute_path(local, &path) : 0;
    if (r < 0)
        return error_system(err, r, "cannot read %s", local);
    start.absolute_root = buf_text(&path);
    FOR_EACH_NAME (tag, &tags) {
        r = is_tag(tag) ? visit_one(start, tag, visit, context, err) : 0;
        if (r < 0)
            return r;
        found |= r > 0;
    }
    return found ? 0 : no_pipeline(start.root, &tags, err);
}

int residents_visit(const struct settings *question, resident_visitor *visit, void *context, struct error *err)
{
    static const struct reporter silent = {0};
    CLEANUP(arena_done) struct arena arena = {0};
    struct resident start = {.question = question};
    AUTO_BUF root = {0};

    if (refuse_other_options(question, err) < 0 || location_refuse_password(question->output, err) < 0 ||
        add_root(question->output, &root, err) < 0)
        return error_code(err);
    start.root = buf_text(&root);
    return location_parse(start.root, question, &silent, &arena, &start.location, err) < 0
               ? error_code(err)
               : visit_all(start, visit, context, err);
}

static const char *keep_path(struct asked_paths *asked, struct buf *path)
{
    while (path->len > 1 && path->ptr[path->len - 1] == '/')
        path->len--;
    asked->arena.failed |= path->failed;
    return arena_copy(&asked->arena, buf_slice(path)).ptr;
}

int asked_paths_open(struct asked_paths *asked, const struct text_list *texts, struct error *err)
{
    asked->paths = arena_alloc(&asked->arena, texts->count * sizeof(*asked->paths));
    for (; asked->paths && asked->count < texts->count; asked->count++) {
        const char *text = texts->items[asked->count];
        AUTO_BUF link = {0};
        AUTO_BUF target = {0};
        const bool is_url = strstr(text, "://") != NULL;
        int r = is_url ? 0 : add_link_path(text, &link);

        buf_add_text(&link, is_url ? text : "");
        buf_add_text(&target, is_url ? text : "");
        if (r == 0 && !is_url)
            r = fs_absolute_path(text, &target);
        if (r < 0)
            return error_system(err, r, "cannot look for %s", text);
        asked->paths[asked->count] =
            (struct asked_path){text, keep_path(asked, &link), keep_path(asked, &target), false};
    }
    return asked->arena.failed ? error_memory(err) : 0;
}

void asked_paths_done(struct asked_paths *asked)
{
    arena_done(&asked->arena);
}

static bool is_at_or_below(const char *path, const char *folder)
{
    const size_t len = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

    return strncmp(path, folder, len) == 0 && (path[len] == '/' || path[len] == '\0');
}

static bool answer(struct asked_paths *asked, const char *path, bool is_above)
{
    bool any = false;

    for (size_t i = 0; i < asked->count; i++) {
        struct asked_path *p = &asked->paths[i];
        const bool fits = is_above ? is_at_or_below(p->link, path) || is_at_or_below(p->target, path)
                                   : is_at_or_below(path, p->link) || is_at_or_below(path, p->target);

        p->is_answered |= fits;
        any |= fits;
    }
    return any;
}

bool asked_paths_match(struct asked_paths *asked, const char *path)
{
    return asked->count == 0 || answer(asked, path, false);
}

bool asked_paths_lie_in(struct asked_paths *asked, const char *folder)
{
    return answer(asked, folder, true);
}
