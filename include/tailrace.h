/* tailrace lands streams of records in files, exactly once.
 *
 *   tailrace_config *config = tailrace_config_new();
 *   tailrace_config_set(config, "input", "events/");
 *   tailrace_config_set(config, "output", "out/day={.ts:%F}/{id}.csv.zst");
 *
 *   tailrace_pipeline *pipeline = tailrace_pipeline_new(config);
 *   if (tailrace_pipeline_run(pipeline) != TAILRACE_OK)
 *       fprintf(stderr, "%s\n", tailrace_pipeline_error(pipeline));
 *   tailrace_pipeline_free(pipeline);
 *   tailrace_config_free(config);
 *
 * Options have the names and the values of the command's flags. The library never exits, prints or handles signals,
 * and pipelines share nothing. The two `new` functions return NULL when memory has run out, and the `free` functions
 * accept NULL. */
#ifndef TAILRACE_H
#define TAILRACE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TAILRACE_VERSION "0.1.0"
#define TAILRACE_API __attribute__((visibility("default")))

/* The first four are the command's exit statuses. */
typedef enum {
    TAILRACE_OK = 0,
    TAILRACE_FAILED = 1,
    TAILRACE_USAGE = 2,      /* The settings are wrong, and nothing was written. */
    TAILRACE_REJECTED = 3,   /* The input has ended, and some of it went to the rejects. */
    TAILRACE_INTERRUPTED = 4 /* Stopped before the end of its files. Another run resumes. */
} tailrace_status;

TAILRACE_API const char *tailrace_version(void);

/* Options */

typedef struct {
    const char *name;
    char letter;          /* Of its short flag, or 0. */
    const char *argument; /* What it takes, for help. NULL for a switch, whose value is true or false. */
    const char *preset;   /* Or NULL, where `help` tells the default. */
    const char *section;  /* Set on the first option of each group. */
    const char *help;
} tailrace_option;

/* Returns 0 past the last option. */
TAILRACE_API int tailrace_option_at(size_t index, tailrace_option *ret);

typedef struct tailrace_config tailrace_config;

TAILRACE_API tailrace_config *tailrace_config_new(void);
TAILRACE_API void tailrace_config_free(tailrace_config *config);
/* Copies the value. Setting a list again adds to it. */
TAILRACE_API tailrace_status tailrace_config_set(tailrace_config *config, const char *name, const char *value);
/* The value that is given or preset, or the first of a list, or NULL. It lasts until the next call. */
TAILRACE_API const char *tailrace_config_get(tailrace_config *config, const char *name);
/* Reads a YAML pipeline file. Options that are already set keep their values. */
TAILRACE_API tailrace_status tailrace_config_load(tailrace_config *config, const char *path);

/* The commands of these names. For all but the first, "output" is the output's folder and each "input" is a path to
 * ask about. The answer is for free(). After a failure it is NULL, or shows what is wrong. */
typedef enum {
    TAILRACE_CHECK,
    TAILRACE_STATUS,
    TAILRACE_VERIFY,
    TAILRACE_FORGET
} tailrace_question;

TAILRACE_API tailrace_status tailrace_ask(tailrace_config *config, tailrace_question question, int as_json,
                                          char **ret_answer);

/* Why the last call failed. */
TAILRACE_API const char *tailrace_config_error(const tailrace_config *config);
/* An item of an option that is a list, or NULL past the last. */
TAILRACE_API const char *tailrace_config_item(const tailrace_config *config, const char *name, size_t index);

/* Pipelines */

typedef struct tailrace_pipeline tailrace_pipeline;

/* The config must stay, unchanged, until the pipeline is freed. */
TAILRACE_API tailrace_pipeline *tailrace_pipeline_new(const tailrace_config *config);
TAILRACE_API void tailrace_pipeline_free(tailrace_pipeline *pipeline);

/* A notice is something that the user should know, while the run goes on. It may hold any bytes of the input. The
 * handler is called from the pipeline's threads, one call at a time, and must not use its sink. */
typedef void tailrace_notice_handler(void *context, const char *notice);
TAILRACE_API void tailrace_pipeline_on_notice(tailrace_pipeline *pipeline, tailrace_notice_handler *handler,
                                              void *context);

typedef struct {
    const char *path;     /* Or its URL. */
    const char *checksum; /* The algorithm, a colon, and hexadecimal digits. Empty if others wrote some of the file. */
    uint64_t records;
    uint64_t bytes;
} tailrace_file;

/* Called like the notice handler, for each file of records once it is published. After a kill it may be called again
 * for the same file. */
typedef void tailrace_file_handler(void *context, const tailrace_file *file);
TAILRACE_API void tailrace_pipeline_on_file(tailrace_pipeline *pipeline, tailrace_file_handler *handler, void *context);

/* Called once in a run, on its thread, when the settings are accepted, the state is recovered, and reading begins. */
typedef void tailrace_ready_handler(void *context);
TAILRACE_API void tailrace_pipeline_on_ready(tailrace_pipeline *pipeline, tailrace_ready_handler *handler,
                                             void *context);

/* Returns when the input has ended, or after a stop or a failure. */
TAILRACE_API tailrace_status tailrace_pipeline_run(tailrace_pipeline *pipeline);
/* Why the run did not return TAILRACE_OK. */
TAILRACE_API const char *tailrace_pipeline_error(const tailrace_pipeline *pipeline);

/* The rest may be called from any thread, and from a signal handler. */

/* Commits and returns soon. If the input is a pipe, everything is published too. A sink ends by its close. */
TAILRACE_API void tailrace_pipeline_stop(tailrace_pipeline *pipeline);
/* Ends and publishes the open files, if their names can change. */
TAILRACE_API void tailrace_pipeline_roll(tailrace_pipeline *pipeline);

typedef enum {
    TAILRACE_RECORDS_WRITTEN,
    TAILRACE_RECORDS_REJECTED,
    TAILRACE_FILES_PUBLISHED,
    TAILRACE_FILES_OPENED,
    TAILRACE_WRITE_ERRORS,
    TAILRACE_RECORDS_DROPPED,
    TAILRACE_RECORDS_READ, /* These three are for progress, and run ahead of the commits. */
    TAILRACE_BYTES_READ,
    TAILRACE_BYTES_UNREAD /* It takes a lock, so it is not for a signal handler. */
} tailrace_counter;

/* Counts what this run has committed. */
TAILRACE_API uint64_t tailrace_pipeline_count(const tailrace_pipeline *pipeline, tailrace_counter counter);

/* Sources. A source runs a pipeline whose output is the caller, who gets each record at least once. With the option
 * "state", a restart goes on at each file's first record that was not acknowledged. Any thread may call it. Calls
 * that fail leave their reason in tailrace_pipeline_error().
 *
 *   open -> (next | ack | fail | reject | commit)* -> close */

typedef struct tailrace_source tailrace_source;

/* Its texts last until it is acknowledged or rejected. */
typedef struct {
    uint64_t id;      /* The same when it comes again, until the source is closed. */
    const char *data; /* A line as it is, and any other record as JSON. It is terminated, and has no line end. */
    size_t len;
    const char *path;
    uint64_t line;
    uint64_t offset;
    int64_t modified_ms; /* Of its file, since 1970. */
    uint32_t attempt;    /* From 1. */
} tailrace_record;

typedef enum {
    TAILRACE_NEXT_RECORD,
    TAILRACE_NEXT_NONE, /* Not for now. */
    TAILRACE_NEXT_END,  /* All of the input is acknowledged, or the pipeline was stopped. */
    TAILRACE_NEXT_FAILED
} tailrace_next;

/* Sources with the same input and `shares` deal out its files by name. Use 0 and 1 to take all. */
TAILRACE_API tailrace_status tailrace_source_open(tailrace_pipeline *pipeline, unsigned share, unsigned shares,
                                                  tailrace_source **ret);
/* Waits no longer than `wait_ms`, and never for a disk. Records that have failed come first. */
TAILRACE_API tailrace_next tailrace_source_next(tailrace_source *source, unsigned wait_ms, tailrace_record *ret);
/* Each record needs one of these answers, in any order: it is done, it must come again, or it goes to the rejects. */
TAILRACE_API tailrace_status tailrace_source_ack(tailrace_source *source, uint64_t id);
TAILRACE_API tailrace_status tailrace_source_fail(tailrace_source *source, uint64_t id);
TAILRACE_API tailrace_status tailrace_source_reject(tailrace_source *source, uint64_t id, const char *reason);
/* Stores the positions now. That also happens at each "commit-interval", and on closing. */
TAILRACE_API tailrace_status tailrace_source_commit(tailrace_source *source);
/* Frees the source, and returns what tailrace_pipeline_run() would. Accepts NULL. */
TAILRACE_API tailrace_status tailrace_source_close(tailrace_source *source);

/* Sinks. A sink runs a pipeline whose input is the caller. Any thread may write to it. Calls that fail leave their
 * reason in tailrace_pipeline_error().
 *
 *   open -> (write | put | mark | commit)* -> close or abandon */

typedef struct tailrace_sink tailrace_sink;

typedef struct {
    const void *data;
    size_t len;
} tailrace_bytes;

/* With `ret_position`, the output is exactly once: it yields the position of the last commit, which is empty at first
 * and lasts until the sink is closed, and from then on only tailrace_sink_commit() commits. With NULL, the sink also
 * commits by itself, unless its files show only at the end, as a fixed name does. */
TAILRACE_API tailrace_status tailrace_sink_open(tailrace_pipeline *pipeline, tailrace_bytes *ret_position,
                                                tailrace_sink **ret);
/* Takes bytes as a file in the "input-format" would hold them, line ends and all, in pieces of any size. */
TAILRACE_API tailrace_status tailrace_sink_write(tailrace_sink *sink, const void *bytes, size_t len);

typedef enum {
    TAILRACE_NULL,
    TAILRACE_BOOLEAN, /* `integer` is 0 or not. */
    TAILRACE_INTEGER,
    TAILRACE_FLOAT,
    TAILRACE_TIME,   /* `integer` is nanoseconds since 1970. */
    TAILRACE_TEXT,   /* `bytes` are UTF-8. */
    TAILRACE_BINARY, /* Text formats spell it as base64. */
    TAILRACE_JSON    /* `bytes` are any JSON value, such as a list, a map or a long decimal. */
} tailrace_type;

typedef struct {
    const char *name;
    tailrace_type type;
    union {
        int64_t integer;
        double number;
        tailrace_bytes bytes;
    } as;
} tailrace_field;

/* Takes one typed record. Unless the "input-format" is jsonl, a sink or a group takes either these or bytes. */
TAILRACE_API tailrace_status tailrace_sink_put(tailrace_sink *sink, const tailrace_field *fields, size_t count);
/* Ends a window. With "roll-on" set to "group", that ends its files. */
TAILRACE_API tailrace_status tailrace_sink_mark(tailrace_sink *sink);
/* Makes all that was written durable together with a position of the caller's, and publishes the finished files. */
TAILRACE_API tailrace_status tailrace_sink_commit(tailrace_sink *sink, const void *position, size_t len);

/* A group is a sink within a sink, whose records land together when it is closed, or not at all. Many may be open.
 * Its `name` is {source}, and "group-level" chooses by `level` which groups make files. Either may be NULL. */
TAILRACE_API tailrace_status tailrace_sink_begin(tailrace_sink *parent, const char *level, const char *name,
                                                 tailrace_sink **ret);

/* Both free the sink or the group, and abandon the groups that are open in it. Closing a sink publishes everything.
 * Abandoning drops what is not committed, but a sink that commits by itself does so first. It accepts NULL. */
TAILRACE_API tailrace_status tailrace_sink_close(tailrace_sink *sink);
TAILRACE_API void tailrace_sink_abandon(tailrace_sink *sink);

/* For a host engine that may go back to an earlier checkpoint. With the option "checkpoints", these take the place
 * of tailrace_sink_commit(). The ids rise, from 1. */
typedef enum {
    TAILRACE_DRAIN,      /* Ends the open files at this place, if their names can change. */
    TAILRACE_CHECKPOINT, /* Makes what was written durable, but not visible. */
    TAILRACE_RESET,      /* Drops all that came after that checkpoint. 0 is the start. */
    TAILRACE_RETIRE      /* No reset will go back beyond that checkpoint, so all before it lands. */
} tailrace_step;

TAILRACE_API tailrace_status tailrace_sink_step(tailrace_sink *sink, tailrace_step step, uint64_t id);

/* A format of the caller's, for any output. Each function works as snprintf does: it returns the length of its bytes,
 * and is called again with more room unless that is below `room`. They are called from any thread, perhaps many
 * times for the same bytes. Only `record` is needed. */
#define TAILRACE_REJECT ((size_t)-1)

typedef struct {
    size_t (*header)(void *context, char *to, size_t room);
    /* May return TAILRACE_REJECT. */
    size_t (*record)(void *context, const tailrace_field *fields, size_t count, char *to, size_t room);
    size_t (*footer)(void *context, uint64_t records, char *to, size_t room);
    void *context;
    const char *mime_type; /* For S3. NULL is text/plain. */
} tailrace_format;

TAILRACE_API tailrace_status tailrace_config_set_format(tailrace_config *config, const tailrace_format *format);

/* Bundles. Any number of threads and processes write one job, each with a pipeline of its own that has the same
 * options, and nothing shows until the job is finalised. The job's name tells it from others on the same output.
 *
 *   validate -> initialise -> (bundle_open -> write to its sink -> close or abandon that)* -> finalise */

typedef struct {
    char text[33];
} tailrace_receipt;

/* Checks the options, and writes nothing. */
TAILRACE_API tailrace_status tailrace_job_validate(tailrace_pipeline *pipeline, const char *job);
/* Checks that the output is free and can be written. If an earlier run had begun to finalise the job, this completes
 * that instead, and sets `ret_finalised`. */
TAILRACE_API tailrace_status tailrace_job_initialise(tailrace_pipeline *pipeline, const char *job, int *ret_finalised);
/* The receipt is good once tailrace_sink_close() has succeeded. */
TAILRACE_API tailrace_status tailrace_bundle_open(tailrace_pipeline *pipeline, const char *job,
                                                  tailrace_receipt *ret_receipt, tailrace_sink **ret);
/* Publishes these bundles as shards, in this order, tells the file handler, and removes the job's temporary files
 * unless they are to be kept. It is safe to repeat, also after a crash. */
TAILRACE_API tailrace_status tailrace_job_finalise(tailrace_pipeline *pipeline, const char *job,
                                                   const tailrace_receipt *receipts, size_t count, int keep_temporary);

/* Importing */

/* Translates the configuration at `path` into a pipeline file, which the caller frees with free(). `system` is streams,
 * dataflow, viaducta, punch or teraslice. `inputs` ends in NULL, and supplies or replaces the input. The handler is
 * told each difference from the original and all that is not translated, or else why this failed. Both may be NULL. */
TAILRACE_API tailrace_status tailrace_import(const char *system, const char *path, const char *const *inputs,
                                             tailrace_notice_handler *handler, void *context, char **ret_pipeline);

#ifdef __cplusplus
}
#endif

#endif
