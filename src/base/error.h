/* Failures and notices.
 *
 * A call that can fail returns a negative errno and fills the caller's struct error with one sentence for the user:
 * what failed, where, why, and what to do about it. */
#pragma once

#include "base/util.h"

#define MESSAGE_MAX 2048

struct error {
    int code;   /* A negative errno. */
    bool usage; /* The settings are at fault, and nothing has been written. */
    char message[MESSAGE_MAX];
};

void error_format(struct error *err, int code, bool usage, const char *format, ...) PRINTF(4);
void error_format_system(struct error *err, int number, const char *format, ...) PRINTF(3);
void error_format_prefix(struct error *err, const char *format, ...) PRINTF(2);

static inline int error_code(const struct error *err)
{
    return err->code < 0 ? err->code : -EIO;
}

/* Each yields the error's code, so that `return error_set(...)` reads well. */
#define error_set(err, code, ...) (error_format(err, code, false, __VA_ARGS__), error_code(err))
#define error_usage(err, ...) (error_format(err, -EINVAL, true, __VA_ARGS__), error_code(err))
#define error_memory(err) error_set(err, -ENOMEM, "out of memory; free some, or lower --threads")
/* Adds the text of a negative errno and its usual remedy. */
#define error_system(err, code, ...) (error_format_system(err, -(code), __VA_ARGS__), error_code(err))
/* Puts context in front of the message. */
#define error_prefix(err, ...) (error_format_prefix(err, __VA_ARGS__), error_code(err))

static inline bool is_disk_full(int code)
{
    return code == -ENOSPC || code == -EDQUOT;
}

/* Receives what the user should know while a run goes on. Any thread may call it. */
struct reporter {
    void (*deliver)(void *context, const char *message);
    void *context;
};

void report(const struct reporter *reporter, const char *format, ...) PRINTF(2);
