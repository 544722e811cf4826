/* Turns INPUT arguments into files: a folder is walked in name order, and a glob is expanded. Hidden names and folders
 * of rejects are passed over unless an argument names them. */
#pragma once

#include "source/source.h"

struct found_file {
    const char *shown;
    size_t below;     /* Where the part of `shown` below its INPUT begins. */
    const char *path; /* Absolute. */
    struct file_facts facts;
    bool like_output; /* It has a name that the pipeline could have given it, but lies among the input. */
};

struct discovery {
    const struct source_config *config;
    /* The file's texts live until it returns. */
    int (*visit)(void *context, const struct found_file *file, struct error *err);
    void *context;
    uint64_t failures; /* Folders and files that could not be examined. Each has been reported. */
};

int discover(struct discovery *d, const char *input, struct error *err);
