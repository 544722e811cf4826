/* What the options for after publishing come to. */
#include <signal.h>

#include "base/sha256.h"
#include "engine/job.h"
#include "record/path_text.h"
#include "sink/after/link.h"

enum need {
    NEEDS_FILES = 0,
    NEEDS_FOLDER = 1,  /* And no remote store. */
    NEEDS_CLOSING = 2, /* It acts on a file that has closed. */
};

static const struct {
    const char *name;
    unsigned needs;
} options[] = {
    {"move-to", NEEDS_FOLDER},    {"compress-closed", NEEDS_FOLDER}, {"link", NEEDS_FOLDER},
    {"file-mode", NEEDS_FOLDER},  {"dir-mode", NEEDS_FOLDER},        {"checksum-file", NEEDS_CLOSING},
    {"announce", NEEDS_CLOSING},  {"exec", NEEDS_CLOSING},           {"keep-for", NEEDS_CLOSING},
    {"keep-size", NEEDS_CLOSING}, {"success-file", NEEDS_FILES},
};

/* Returns the name of an option that is given and has these needs, or NULL. */
static const char *given_with(const struct settings *s, unsigned needs)
{
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const struct option_row *row = NULL;
        struct error unused;

        if ((options[i].needs & needs) == needs && option_find(options[i].name, "", &row, &unused) == 0 &&
            settings_has(s, row))
            return options[i].name;
    }
    return NULL;
}

static bool can_close(const struct job *job)
{
    const struct settings *s = job->settings;

    return (job->name.uses & (USES(PLACE_ID) | USES(PLACE_UUID) | USES_CLOCK)) || after_relocates(&job->after) ||
           s->roll_size || s->roll_count || s->roll_time || s->roll_idle || s->roll_on ||
           (s->keep_for && job->can_roll);
}

static int refuse_for_store(const struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const char *name = NULL;

    if (job->to_stdout && (name = given_with(s, NEEDS_FILES)))
        return error_usage(err, "--%s is for files, and -o - writes none; remove it", name);
    if (job->location.kind->is_remote && (name = given_with(s, NEEDS_FOLDER)))
        return error_usage(err, "--%s is for folders, and %s is not one; remove it", name, job->root);
    return 0;
}

static int refuse_misfits(const struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const char *name = NULL;

    if (job->in_place && !can_close(job) && (name = given_with(s, NEEDS_CLOSING)))
        return error_usage(err,
                           "--%s waits for a file to close, and one that grows under this name never would; put {id} "
                           "or a time such as {localtime:%%F} in the name%s",
                           name, job->can_roll ? ", or add --roll-idle" : "");
    if (job->is_conversion && after_deletes(&job->after))
        return error_usage(err, "--keep-%s deletes older files, and this output is one file; put {id} in its name",
                           s->keep_for ? "for" : "size");
    if (job->if_exists == IF_EXISTS_APPEND && after_relocates(&job->after))
        return error_usage(err, "--%s takes away the file that --if-exists append would go on with; use --in-place",
                           s->move_to ? "move-to" : "compress-closed");
    if (s->success_file && (s->follow || s->watch))
        return error_usage(err, "--success-file marks the end of the input, and with --%s there is none; remove it",
                           s->follow ? "follow" : "watch");
    return 0;
}

static int parse_mode(const char *option, const char *text, mode_t needed, mode_t most, mode_t *ret, struct error *err)
{
    if (!text)
        return 0;

    const size_t digits = strspn(text, "01234567");
    *ret = (mode_t)strtoul(text, NULL, 8);
    if (digits < 3 || digits > 5 || text[digits] || (*ret & ~most))
        return error_usage(err, "--%s needs octal permissions such as %s, not \"%s\"", option,
                           needed & S_IXUSR ? "0750" : "0640", text);
    if ((*ret & needed) != needed)
        return error_usage(err, "--%s %s would keep tailrace from its own work; give the owner at least %04o", option,
                           text, needed);
    return 0;
}

static int settle_compression(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    struct after_plan *plan = &job->after;

    if (!s->compress_closed)
        return 0;
    plan->codec = codec_by_name(s->compress_closed);
    if (!plan->codec)
        return error_usage(err, "--compress-closed needs a codec such as gzip or zstd, not \"%s\"", s->compress_closed);
    if (job->codec)
        return error_usage(err,
                           "--compress-closed is for plain files, and this output is compressed already; remove it");
    if (!job->in_place)
        return error_usage(
            err, "--compress-closed is for --in-place; to compress files as they are written, end their name in .%s",
            plan->codec->extension);
    if ((int)s->level > plan->codec->level_max)
        return error_usage(err, "--level for %s goes from 1 to %d", plan->codec->name, plan->codec->level_max);
    plan->level = s->level ? (int)s->level : plan->codec->level_default;
    return library_load(plan->codec->library, err);
}

static int settle_command(struct job *job, struct error *err)
{
    struct sigaction on_child;

    if (!job->settings->exec)
        return 0;
    if (sigaction(SIGCHLD, NULL, &on_child) == 0 && on_child.sa_handler == SIG_IGN)
        return error_usage(err, "--exec cannot learn how a command ended while SIGCHLD is ignored; stop ignoring it");
    if (command_line_parse(job->settings->exec, &job->arena, &job->after.command, err) < 0)
        return error_code(err);
    return command_line_check(&job->after.command, err);
}

/* Resolves the links in the path's folders, but not in its last component. */
static int make_absolute(struct job *job, const char *option, const char *path, bool is_folder, const char **ret,
                         struct error *err)
{
    const char *name = is_folder ? path + strlen(path) : basename(path);
    AUTO_FREE char *folder = strndup(path, (size_t)(name - path));
    AUTO_BUF absolute = {0};
    struct file_facts facts;
    int r = folder ? fs_absolute_path(*folder ? folder : ".", &absolute) : -ENOMEM;

    while (absolute.len > 0 && absolute.ptr[absolute.len - 1] == '/')
        absolute.len--;
    buf_printf(&absolute, "/%s", name);
    if (strstr(path, "://") || (!is_folder && !*name))
        return error_usage(err, "--%s needs the path of a %s, not \"%s\"", option, is_folder ? "folder" : "file", path);
    if (r == 0 && is_folder && fs_stat(AT_FDCWD, buf_text(&absolute), 0, &facts) == -ENOTDIR)
        r = -ENOTDIR;
    if (r < 0 || absolute.failed) {
        (void)error_system(err, r < 0 ? r : -ENOMEM, "--%s cannot use %s", option, path);
        err->usage = true;
        return error_code(err);
    }
    *ret = arena_copy(&job->arena, buf_slice(&absolute)).ptr;
    return 0;
}

static int settle_paths(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    struct after_plan *plan = &job->after;
    struct file_facts facts;

    plan->announce = s->announce;
    if ((s->move_to && make_absolute(job, "move-to", s->move_to, true, &plan->destination, err) < 0) ||
        (s->link &&
         (make_absolute(job, "link", s->link, false, &plan->link, err) < 0 || link_check(plan->link, err) < 0)))
        return error_code(err);
    if (!s->announce || strcmp(s->announce, "-") == 0)
        return 0;
    if (fs_stat(AT_FDCWD, s->announce, 0, &facts) == 0 && S_ISDIR(facts.mode))
        return error_usage(err, "--announce %s is a folder; add a file name", s->announce);
    return make_absolute(job, "announce", s->announce, false, &plan->announce, err);
}

static bool is_output_itself(const struct job *job, const char *path)
{
    return path && job->name.uses == 0 && slice_starts_with(slice_of(path), slice_of(job->absolute_root)) &&
           slice_equal(slice_of(path + strlen(job->absolute_root)), job->name.segments[0].text);
}

static int refuse_clashes(const struct job *job, struct error *err)
{
    const struct after_plan *plan = &job->after;

    if (plan->destination && strcmp(plan->destination, plan->root) == 0)
        return error_usage(err, "--move-to %s is where the files are already; name another folder",
                           job->settings->move_to);
    if (plan->link && plan->announce && strcmp(plan->link, plan->announce) == 0)
        return error_usage(err, "--link and --announce name the same path; give each its own");
    if (is_output_itself(job, plan->link) || is_output_itself(job, plan->announce))
        return error_usage(err, "--%s names the output itself; name another path",
                           is_output_itself(job, plan->link) ? "link" : "announce");
    return 0;
}

static void describe_by_products(struct job *job)
{
    const struct after_plan *plan = &job->after;
    struct own_files *own = &job->source.own;

    if (plan->destination)
        own->moved_to =
            arena_copy(&job->arena, (struct slice){plan->destination, MAX(strlen(plan->destination) - 1, 1)}).ptr;
    own->announce = plan->announce;
    own->marker = plan->success_file ? SUCCESS_FILE_NAME : NULL;
    own->checksum_extension = plan->checksum_file ? &CHECKSUM_FILE_SUFFIX[1] : NULL;
    own->closed_extension = plan->codec ? plan->codec->extension : NULL;
    own->numbers_names |= after_relocates(plan);
}

int job_open_after(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    struct after_plan *plan = &job->after;

    *plan = (struct after_plan){.root = job->absolute_root,
                                .tag = job->ledger_tag,
                                .replaces = job->if_exists == IF_EXISTS_OVERWRITE,
                                .checksum_file = s->checksum_file,
                                .link_follows_growth = job->in_place,
                                .keep_ms = s->keep_for,
                                .keep_size = s->keep_size,
                                .success_file = s->success_file};
    if (refuse_for_store(job, err) < 0 ||
        parse_mode("file-mode", s->file_mode, job->in_place ? 0600 : 0400, 0777, &plan->modes.file, err) < 0 ||
        parse_mode("dir-mode", s->dir_mode, 0700, 03777, &plan->modes.folder, err) < 0 ||
        settle_compression(job, err) < 0 || settle_paths(job, err) < 0 || settle_command(job, err) < 0 ||
        refuse_misfits(job, err) < 0 || refuse_clashes(job, err) < 0 || (s->checksum_file && sha256_load(err) < 0))
        return error_code(err);
    job->location.modes = plan->modes;
    describe_by_products(job);
    return 0;
}
