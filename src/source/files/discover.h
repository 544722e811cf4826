/* Turns INPUT arguments into files: a folder is walked in name order, and a glob is expanded. Hidden names and folders
 * of rejects are passed over unless an argument names them. */
#pragma once

#include "source/files/name_filter.h"

struct found_file {
    const char *shown;
    size_t below;     /* Where the part of `shown` below its INPUT begins. */
    const char *link; /* Absolute, with its folders resolved. */
    const char *path; /* The same, or where that link leads. */
    struct file_facts facts;
    bool like_output; /* It has a name that the pipeline could have given it, but lies among the input. */
};

struct discovery {
    const struct source_config *config;
    struct name_filter *filter;
    /* The file's texts live until it returns. */
    int (*visit)(void *context, const struct found_file *file, struct error *err);
    /* Called before a folder is looked at, if a change in it could change what is found. May be NULL. */
    void (*depend_on)(void *context, const char *folder);
    void *visit_context;
    void *context;
    bool quiet;        /* It has all been said before. */
    bool unsteady;     /* A folder changed while it was being walked. */
    bool is_selective; /* Something may lie beside the files that were found. */
    uint64_t failures; /* Folders and files that could not be examined. */
};

int discover(struct discovery *d, const char *input, struct error *err);

bool is_like_output(const struct own_files *own, const char *path);
/* Appends the path with its folders resolved but not its last component, since a link to a log keeps its name when its
 * target changes. */
int add_link_path(const char *path, struct buf *out);
/* The folder of a path that has a slash, for free(). */
char *folder_of(const char *path);
