/* A job is the settings made whole: defaults filled in, templates parsed, and conflicts refused. Making one writes
 * nothing.
 *
 *   job_open -> job_meet_source -> job_settle_format -> job_done */
#pragma once

#include "codec/charset.h"
#include "format/multiline.h"
#include "sink/sink.h"
#include "source/source.h"
#include "store/location.h"

#define JOB_TAG_LEN 16

struct job {
    const struct settings *settings;
    bool to_stdout;
    bool is_conversion; /* One fixed name, which takes all of the input and leaves no state. */
    bool in_place;
    const char *root;          /* "" or ends in a slash. */
    const char *absolute_root; /* Ends in a slash. */
    struct location location;
    struct template name;
    char tag[JOB_TAG_LEN + 1];        /* Names this pipeline's folder in the root. */
    char ledger_tag[JOB_TAG_LEN + 1]; /* And that in --state, which several roots may share. */

    const struct format *format; /* With `rolling`, settled by job_meet_source(). */
    bool format_follows_input;
    const struct codec *codec;
    int level;
    enum if_exists if_exists;
    bool names_recur;
    bool can_roll;
    enum roll_on roll_on;
    bool has_file_per_input;
    struct rolling rolling;
    struct rolling rejects_rolling;
    struct after_plan after;

    struct format_options format_options;
    struct selection selection;
    struct source_config source;
    size_t block_size;
    unsigned threads;

    const struct charset *encoding; /* Of the output, or NULL. */
    struct charset charsets[2];
    struct regex *pattern;
    struct regex *path_pattern;
    struct multiline multiline;
    struct plan *asking; /* Shows which fields the inputs must have. */
    struct zone *zone;
    struct keepsake keepsake;
    struct arena arena;
};

/* Borrows the settings, the reporter, and the intake of a sink, which may be NULL. Call job_done() even if it fails. */
int job_open(struct job *job, const struct settings *settings, const struct reporter *reporter, struct intake *intake,
             struct error *err);
/* The two ends of job_open(), for a job that writes no files. */
void job_init(struct job *job, const struct settings *settings, const struct reporter *reporter);
int job_open_rest(struct job *job, struct error *err);
/* Yields a folder's absolute path in the job's arena. */
int job_add_absolute(struct job *job, const char *path, const char **ret, struct error *err);
/* Settles what depends on the inputs, and refuses fields that they cannot have. */
int job_meet_source(struct job *job, struct source *source, bool is_first_start, struct error *err);
/* Settles the output's format. `stored` is that of an earlier run, for when it follows the input and there is none. */
int job_settle_format(struct job *job, const struct format *stored, struct error *err);
void job_done(struct job *job);

/* Appends a struct slice for each group of --path-pattern. Returns false if the path does not match. */
bool job_capture(const struct job *job, const struct input *input, struct buf *captures);

static inline bool job_has_file_per_input(const struct job *job)
{
    return job->has_file_per_input;
}

/* See struct parcel. */
static inline uint64_t job_group_of(const struct job *job, const struct input *input)
{
    return job->has_file_per_input || input->lane ? input->id : 0;
}

static inline bool job_learns_columns(const struct job *job)
{
    return job->format->is_columnar || (job->format->is_table && job->selection.field_count == 0);
}

/* Appends the name with one x for each placeholder, but a time as it would look. */
void job_add_example(const struct template *t, struct buf *out);
/* Refuses one that no file can have. */
int job_check_example(const char *example, struct error *err);
/* Chooses the format and the codec, from the settings and such an example alone. */
int job_settle_encoding(struct job *job, const char *example, struct error *err);

/* For job.c. */
int job_open_formats(struct job *job, struct error *err);
int job_check_format_options(const struct job *job, const struct format *format, enum format_use use,
                             struct error *err);
int job_open_input(struct job *job, struct error *err);
int job_open_output(struct job *job, struct error *err);
int job_open_groups(struct job *job, struct error *err);
int job_open_after(struct job *job, struct error *err);
void job_settle_rolling(struct job *job, bool endless);
