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
/* Reads a YAML pipeline file. Options that are already set keep their values. */
TAILRACE_API tailrace_status tailrace_config_load(tailrace_config *config, const char *path);
/* Why the last call failed. */
TAILRACE_API const char *tailrace_config_error(const tailrace_config *config);

/* Pipelines */

typedef struct tailrace_pipeline tailrace_pipeline;

/* The config must stay, unchanged, until the pipeline is freed. */
TAILRACE_API tailrace_pipeline *tailrace_pipeline_new(const tailrace_config *config);
TAILRACE_API void tailrace_pipeline_free(tailrace_pipeline *pipeline);

/* A notice is something that the user should know, while the run goes on. It may hold any bytes of the input. The
 * handler is called from the pipeline's threads, one call at a time. */
typedef void tailrace_notice_handler(void *context, const char *notice);
TAILRACE_API void tailrace_pipeline_on_notice(tailrace_pipeline *pipeline, tailrace_notice_handler *handler,
                                              void *context);

/* Returns when the input has ended, or after a stop or a failure. */
TAILRACE_API tailrace_status tailrace_pipeline_run(tailrace_pipeline *pipeline);
/* Why the run did not return TAILRACE_OK. */
TAILRACE_API const char *tailrace_pipeline_error(const tailrace_pipeline *pipeline);

/* The rest may be called from any thread, and from a signal handler. */

/* Commits and returns soon. If the input is a pipe, everything is published too. */
TAILRACE_API void tailrace_pipeline_stop(tailrace_pipeline *pipeline);
/* Ends and publishes the open files, if their names can change. */
TAILRACE_API void tailrace_pipeline_roll(tailrace_pipeline *pipeline);

typedef enum {
    TAILRACE_RECORDS_WRITTEN,
    TAILRACE_RECORDS_REJECTED,
    TAILRACE_FILES_PUBLISHED
} tailrace_counter;

/* Counts what this run has committed. */
TAILRACE_API uint64_t tailrace_pipeline_count(const tailrace_pipeline *pipeline, tailrace_counter counter);

#ifdef __cplusplus
}
#endif

#endif
