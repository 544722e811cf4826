#include "source/files/discover.h"

#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

#include "record/path_text.h"
#include "source/files/explain.h"
#include "source/files/share.h"

struct walk {
    struct discovery *discovery;
    struct buf shown;
    struct buf path;
    size_t below;
    bool root_is_apart;   /* The root is a folder of its own below the INPUT. */
    struct buf ancestors; /* struct file_facts */
};

static void walk_done(struct walk *w)
{
    buf_done(&w->shown);
    buf_done(&w->path);
    buf_done(&w->ancestors);
}

/* Returns the part of the path below the folder, or NULL. */
static const char *below_folder(const char *path, const char *folder)
{
    if (!folder)
        return NULL;

    const size_t len = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, len) == 0 && path[len] == '/' ? path + len + 1 : NULL;
}

static bool is_private(const struct own_files *own, const char *path)
{
    const char *name = below_folder(path, own->root);
    const char *moved = below_folder(path, own->moved_to);
    const char *last = own->moved_to ? moved : name;

    if ((moved && below_folder(moved, STATE_FOLDER)) || (own->announce && strcmp(path, own->announce) == 0) ||
        (own->marker && last && strcmp(last, own->marker) == 0))
        return true;
    return below_folder(path, own->state) || below_folder(path, own->moved_inputs) ||
           (name && (below_folder(name, STATE_FOLDER) || below_folder(name, REJECTS_FOLDER)));
}

static void drop_extension(char *name, const char *extension)
{
    char *dot = strrchr(name, '.');

    if (dot && extension && strcmp(dot + 1, extension) == 0)
        *dot = '\0';
}

static bool is_output_name(const struct own_files *own, const char *name)
{
    AUTO_FREE char *copy = name ? strdup(name) : NULL;

    if (!copy)
        return false;
    drop_extension(copy, own->checksum_extension);
    drop_extension(copy, own->closed_extension);
    if (fnmatch(own->pattern, copy, FNM_EXTMATCH) == 0)
        return true;

    /* A taken name may have been numbered, as in 2027-01-02.1.log. */
    for (char *dot = strchr(copy, '.'); dot; dot = strchr(dot + 1, '.')) {
        const size_t digits = strspn(dot + 1, "0123456789");
        AUTO_BUF plain = {0};

        if (digits == 0 || (dot[digits + 1] != '.' && dot[digits + 1] != '\0') || !own->numbers_names)
            continue;
        buf_printf(&plain, "%.*s%s", (int)(dot - copy), copy, dot + digits + 1);
        if (fnmatch(own->pattern, buf_text(&plain), FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

bool is_like_output(const struct own_files *own, const char *path)
{
    return is_output_name(own, below_folder(path, own->root)) || is_output_name(own, below_folder(path, own->moved_to));
}

char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');

    return strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

static void depend_on(const struct walk *w, const char *folder)
{
    if (w->discovery->depend_on && folder)
        w->discovery->depend_on(w->discovery->context, folder);
}

static void depend_on_folder_of(const struct walk *w, const char *path)
{
    AUTO_FREE char *folder = w->discovery->depend_on ? folder_of(path) : NULL;

    depend_on(w, folder);
}

static int skip(struct walk *w, const char *why)
{
    w->discovery->is_selective = true;
    explain_skipped(w->discovery->config, buf_text(&w->shown), buf_text(&w->path), why);
    return 0;
}

static int pass_over(struct walk *w, int code, struct error *err)
{
    if (code == -ENOENT)
        return 0;
    (void)error_system(err, code, "cannot read %s", buf_text(&w->shown));
    if (code == -ENOMEM)
        return code;
    if (!w->discovery->quiet)
        report(w->discovery->config->reporter, "%s", err->message);
    w->discovery->failures++;
    return skip(w, err->message);
}

static int visit_file(struct walk *w, const struct file_facts *facts, bool is_link, bool named, struct error *err)
{
    const struct own_files *own = &w->discovery->config->own;
    struct found_file file = {buf_text(&w->shown), w->below, buf_text(&w->path), buf_text(&w->path), *facts, false};
    AUTO_BUF target = {0};

    if (w->shown.failed || w->path.failed)
        return error_memory(err);
    w->discovery->is_selective |= is_link || w->ancestors.len == 0 || w->discovery->config->share.count > 1;
    if (!share_takes(w->discovery->config->share, file.shown + file.below))
        return 0;
    if (!named && !name_filter_takes_file(w->discovery->filter, file.shown + file.below))
        return w->discovery->config->onlooker ? skip(w, explain_filter(w->discovery->filter, file.shown + file.below))
                                              : 0;

    const int r = is_link ? fs_absolute_path(file.link, &target) : 0;
    if (r < 0)
        return pass_over(w, r, err);
    if (is_link) {
        file.path = buf_text(&target);
        depend_on_folder_of(w, file.path);
    }
    file.like_output = is_like_output(own, file.path);

    const bool is_ours = is_private(own, file.path) || (file.like_output && own->is_fixed_name);
    if (named && is_ours && strstr(file.path, "/" REJECTS_FOLDER "/"))
        return error_usage(err,
                           "%s is this pipeline's own output; to feed rejects in again, copy them to a name that "
                           "ends in .rejects, mend that, and give it as the input",
                           file.shown);
    if (named && is_ours)
        return error_usage(err, "%s is this pipeline's own output, and cannot be its input too; write to another place",
                           file.shown);
    if (is_ours || (file.like_output && w->root_is_apart))
        return skip(w, "it is this pipeline's own output, or an input that it has moved away");
    return w->discovery->visit(w->discovery->visit_context, &file, err);
}

static int stat_through_link(const char *path, struct file_facts *ret, bool *ret_is_link)
{
    const int r = fs_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, ret);

    *ret_is_link = r == 0 && S_ISLNK(ret->mode);
    return *ret_is_link ? fs_stat(AT_FDCWD, path, 0, ret) : r;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static int list_in_order(const char *path, struct buf *names, struct buf *order)
{
    AUTO_CLOSE int fd = fs_open_folder(AT_FDCWD, path);
    const int r = fd < 0 ? fd : fs_list(fd, names);

    FOR_EACH_NAME (name, names) {
        if (name[0] != '.' && strcmp(name, REJECTS_FOLDER) != 0)
            BUF_PUSH(order, name);
    }
    if (order->len > 0)
        qsort(order->ptr, BUF_COUNT(order, const char *), sizeof(const char *), compare_names);
    return order->failed ? -ENOMEM : r;
}

static void add_component(struct buf *path, const char *name)
{
    if (path->len > 0 && path->ptr[path->len - 1] != '/')
        buf_add_char(path, '/');
    buf_add_text(path, name);
}

static bool is_ancestor(const struct walk *w, const struct file_facts *folder)
{
    for (size_t i = 0; i < BUF_COUNT(&w->ancestors, struct file_facts); i++) {
        if (same_file(folder, BUF_ITEMS(&w->ancestors, struct file_facts) + i))
            return true;
    }
    return false;
}

static int walk_entry(struct walk *w, struct error *err);

// NOLINTNEXTLINE(misc-no-recursion): a path's length limits the depth.
static int walk_folder(struct walk *w, const struct file_facts *facts, struct error *err)
{
    const size_t shown_len = w->shown.len;
    AUTO_BUF resolved = {0};
    AUTO_BUF names = {0};
    AUTO_BUF order = {0};

    if (is_ancestor(w, facts))
        return 0;

    /* A link to a folder may lead into the output. */
    int r = fs_absolute_path(buf_text(&w->path), &resolved);
    if (r == 0)
        depend_on(w, buf_text(&resolved));
    if (r == 0)
        r = list_in_order(buf_text(&resolved), &names, &order);
    if (r < 0)
        return pass_over(w, r, err);
    explain_hidden(w->discovery->config, buf_text(&w->shown), buf_text(&resolved), &names);
    BUF_PUSH(&w->ancestors, *facts);
    for (size_t i = 0; r == 0 && i < BUF_COUNT(&order, const char *); i++) {
        w->shown.len = shown_len;
        w->path.len = 0;
        buf_add(&w->path, buf_slice(&resolved));
        add_component(&w->shown, BUF_ITEMS(&order, const char *)[i]);
        add_component(&w->path, BUF_ITEMS(&order, const char *)[i]);
        r = w->ancestors.failed ? error_memory(err) : walk_entry(w, err);
    }
    w->ancestors.len -= MIN(w->ancestors.len, sizeof(*facts));

    struct file_facts after;
    w->discovery->unsteady |=
        fs_stat(AT_FDCWD, buf_text(&resolved), 0, &after) == 0 && after.modified_ns != facts->modified_ns;
    return r;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int walk_entry(struct walk *w, struct error *err)
{
    struct file_facts facts;
    bool is_link = false;
    const int r = stat_through_link(buf_text(&w->path), &facts, &is_link);

    if (r < 0)
        return pass_over(w, r, err);
    if (S_ISDIR(facts.mode))
        return w->shown.failed || name_filter_takes_folder(w->discovery->filter, buf_text(&w->shown) + w->below)
                   ? walk_folder(w, &facts, err)
                   : skip(w, "it matches --exclude");
    return S_ISREG(facts.mode) ? visit_file(w, &facts, is_link, false, err) : skip(w, "it is not a regular file");
}

int add_link_path(const char *path, struct buf *out)
{
    AUTO_FREE char *folder = strchr(path, '/') ? folder_of(path) : strdup(".");
    const int r = folder ? fs_absolute_path(folder, out) : -ENOMEM;

    if (*basename(path))
        add_component(out, basename(path));
    return r;
}

static int start_at(struct walk *w, const char *shown, struct error *err)
{
    w->shown.len = w->path.len = 0;
    buf_add_text(&w->shown, shown);

    const int r = add_link_path(shown, &w->path);
    return r < 0 ? error_system(err, r, "cannot read %s", shown) : 0;
}

/* Each folder on the way could gain what the rest of the pattern matches. */
static void depend_on_prefixes(const struct walk *w, const char *pattern)
{
    const char *first_wild = pattern + strcspn(pattern, "*?[{");
    AUTO_BUF path = {0};

    for (const char *end = pattern + strlen(pattern); w->discovery->depend_on && end;) {
        CLEANUP(globfree) glob_t matches = {0};

        end = memrchr(pattern, '/', (size_t)(end - pattern));

        AUTO_FREE char *prefix = end ? strndup(pattern, (size_t)(end - pattern) + 1) : strdup(".");
        if (!prefix || glob(prefix, GLOB_BRACE | GLOB_NOSORT | GLOB_ONLYDIR, NULL, &matches) != 0)
            continue;
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            path.len = 0;
            if (fs_absolute_path(matches.gl_pathv[i], &path) == 0)
                depend_on(w, buf_text(&path));
        }
        if (end && end < first_wild)
            return;
    }
}

static void note_top_folder(struct walk *w, const char *folder)
{
    AUTO_BUF top = {0};
    const char *root = w->discovery->config->own.root;

    w->root_is_apart = root && fs_absolute_path(folder, &top) == 0 && strcmp(root, buf_text(&top)) != 0 &&
                       below_folder(root, buf_text(&top));
}

static bool passes_through_rejects(const char *path)
{
    for (const char *at = path; (at = strstr(at, REJECTS_FOLDER)); at++) {
        const char after = at[strlen(REJECTS_FOLDER)];

        if ((at == path || at[-1] == '/') && (after == '/' || after == '\0'))
            return true;
    }
    return false;
}

static int walk_glob(struct walk *w, const char *pattern, struct error *err)
{
    CLEANUP(globfree) glob_t matches = {0};
    const char *slash = memrchr(pattern, '/', strcspn(pattern, "*?[{\\"));
    AUTO_FREE char *top = slash ? strndup(pattern, (size_t)(slash - pattern) + 1) : strdup(".");
    const int result = top ? glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &matches) : GLOB_NOSPACE;
    int r = 0;

    if (result == GLOB_NOSPACE)
        return error_memory(err);
    if (result != 0 && !w->discovery->quiet)
        report(w->discovery->config->reporter, "no file matches %s%s", pattern, w->discovery->depend_on ? " yet" : "");
    if (result != 0)
        return 0;
    note_top_folder(w, top);
    w->below = slash ? (size_t)(slash - pattern) + 1 : 0;
    qsort((void *)matches.gl_pathv, matches.gl_pathc, sizeof(*matches.gl_pathv), compare_names);
    for (size_t i = 0; r == 0 && i < matches.gl_pathc; i++) {
        r = start_at(w, matches.gl_pathv[i], err);
        if (r == 0 && !passes_through_rejects(matches.gl_pathv[i] + w->below))
            r = walk_entry(w, err);
    }
    return r;
}

int discover(struct discovery *d, const char *input, struct error *err)
{
    CLEANUP(walk_done) struct walk w = {.discovery = d};
    const char *slash = strrchr(input, '/');
    struct file_facts facts;
    bool is_link = false;

    depend_on_prefixes(&w, input);

    int r = stat_through_link(input, &facts, &is_link);
    if (r == -ENOENT && (strpbrk(input, "*?[{") || d->depend_on || d->quiet))
        return walk_glob(&w, input, err);
    if (r < 0 && d->quiet)
        return 0;
    if (r < 0) {
        r = error_system(err, r, "cannot read %s", input);
        err->usage = r == -ENOENT || r == -ENOTDIR;
        return r;
    }
    r = start_at(&w, input, err);
    if (r < 0)
        return r;
    if (S_ISDIR(facts.mode)) {
        note_top_folder(&w, input);
        w.below = strlen(input) + (input[strlen(input) - 1] != '/');
        return walk_folder(&w, &facts, err);
    }
    if (!S_ISREG(facts.mode))
        return error_usage(err, "%s is a pipe or a device, and must be the only input", input);
    w.below = slash ? (size_t)(slash + 1 - input) : 0;
    return visit_file(&w, &facts, is_link, true, err);
}
