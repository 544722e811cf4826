/* --include, --exclude and --match. They choose among the files of a folder, a glob or an archive. */
#pragma once

#include "base/regex.h"
#include "source/source.h"

struct name_filter {
    const struct settings *settings;
    struct regex *regex;
    struct matcher *matcher;
};

int name_filter_open(struct name_filter *f, const struct settings *settings, struct error *err);
void name_filter_done(struct name_filter *f);

/* `path` is below the INPUT. */
bool name_filter_takes_file(struct name_filter *f, const char *path);
/* Also asks of each folder on its path. */
bool name_filter_takes_member(struct name_filter *f, const char *path);
bool name_filter_takes_folder(const struct name_filter *f, const char *path);

bool has_archive_name(const char *path);
