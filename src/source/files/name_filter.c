#include "source/files/name_filter.h"

#include <fnmatch.h>

int name_filter_open(struct name_filter *f, const struct settings *settings, struct error *err)
{
    *f = (struct name_filter){.settings = settings};
    if (!settings->match)
        return 0;
    if (regex_new(settings->match, REGEX_WHOLE, "match", &f->regex, err) < 0)
        return error_code(err);
    f->matcher = matcher_new(f->regex);
    return f->matcher ? 0 : error_memory(err);
}

void name_filter_done(struct name_filter *f)
{
    matcher_free(f->matcher);
    regex_free(f->regex);
}

static bool matches_any(const char *const *globs, size_t count, const char *path, int flags)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(globs[i], strchr(globs[i], '/') ? path : basename(path), flags) == 0)
            return true;
    }
    return false;
}

bool has_archive_name(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    const struct slice extension = slice_of(dot ? dot + 1 : "");

    return slice_is_word(extension, "zip") || slice_is_word(extension, "tar") || slice_is_word(extension, "tgz") ||
           slice_is_word(extension, "rejects") || strcasestr(basename(path), ".tar.");
}

bool name_filter_takes_folder(const struct name_filter *f, const char *path)
{
    return !matches_any(f->settings->exclude.items, f->settings->exclude.count, path, 0);
}

bool name_filter_takes_file(struct name_filter *f, const char *path)
{
    static const char *const uploads[] = {"*.tmp", "*.part", "*.partial", "*.filepart", "*.crdownload", "~$*"};
    const struct text_list *include = &f->settings->include;

    if (!name_filter_takes_folder(f, path))
        return false;
    if (has_archive_name(path))
        return true;
    if (f->matcher && matcher_run(f->matcher, slice_of(basename(path))) != MATCH_YES)
        return false;
    if (include->count > 0)
        return matches_any(include->items, include->count, path, 0);
    return !f->settings->watch || !matches_any(uploads, COUNT_OF(uploads), path, FNM_CASEFOLD);
}

bool name_filter_takes_member(struct name_filter *f, const char *path)
{
    AUTO_FREE char *folder = strdup(path);

    for (char *slash; folder && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (!name_filter_takes_folder(f, folder))
            return false;
    }
    return name_filter_takes_file(f, path);
}
