/* The output files that a ledger knows: the published ones, oldest first, and then the open ones. */
#pragma once

#include "engine/inspect/residents.h"

struct output_file {
    const char *path; /* That of an open file still has the placeholders that are filled in when it ends. */
    /* Of an open file, it has the bytes so far and the time of the first record, and no reason. */
    struct published_file file;
    bool is_open;
    bool has_checksum;
    bool is_replaced; /* By a later one. */
};

/* A zeroed one is empty and valid. */
struct output_list {
    struct buf files; /* struct output_file * */
    struct map by_path;
    struct arena arena;
};

#define FOR_EACH_OUTPUT(each, list) FOR_EACH_POINTER (struct output_file, each, &(list)->files)

int output_list_load(struct output_list *list, const struct resident *resident, struct error *err);
void output_list_done(struct output_list *list);
/* Whether the file is among the paths that are asked about. */
bool output_is_asked_about(const struct output_file *output, const struct resident *resident,
                           struct asked_paths *asked);

/* Appends the name of a partition's open file, as far as that is known. */
void add_unfinished_name(const struct template *name, struct slice key, int64_t opened_ms, struct buf *out);
