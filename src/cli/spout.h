/* The inside of `tailrace spout`.
 *
 *   spout.c         the handshake and the answers to Storm's commands
 *   spout_tuples.c  which tuples a record becomes, and when all of them are answered
 *   spout_wire.c    messages on standard input and output
 *   spout_json.c    as much JSON as those need */
#pragma once

#include <stdio.h>

#include "cli/cli.h"

/* spout_json.c. A value is its text inside a terminated message. One that is absent has a NULL `ptr`. */
struct json {
    const char *ptr;
    size_t len;
};

/* Steps through an object, or through an array with a NULL `name`. `item` starts zeroed. */
bool json_next(struct json whole, struct json *name, struct json *item);
struct json json_member(struct json object, const char *name);
bool json_is(struct json string, const char *text);
/* The text of a string, for free(), or NULL for any other value. */
char *json_text_of(struct json string);
/* Bytes that are not UTF-8 are written as %XX. It adds no quotes. */
void json_escape(FILE *out, const char *text, size_t len);
bool is_utf8(const char *text, size_t len);

/* spout_wire.c */
enum log_level {
    LOG_INFO = 2,
    LOG_WARN = 3
};

/* Returns false at the end of the input. The message lasts until the next call. */
bool wire_receive(struct json *ret);
/* Ends the message that has been written to standard output. */
void wire_end(void);
void wire_error(const char *text);
/* Any thread may call it. The message goes out before the next sync. */
void wire_log(enum log_level level, const char *text);
/* Returns false if Storm has gone. */
bool wire_sync(void);
void wire_done(void);

/* spout_tuples.c */
struct tuples;

/* `declared` is the handshake's map of streams to fields. Says what is wrong, if anything is. */
tailrace_status tuples_open(tailrace_config *config, struct json declared, struct tuples **ret);
/* These two return false after a failure, whose reason is the pipeline's error. */
bool tuples_emit(struct tuples *t, tailrace_source *source, const tailrace_record *record);
bool tuples_answer(struct tuples *t, tailrace_source *source, struct json id, bool is_ack);
bool tuples_are_out(const struct tuples *t);
void tuples_free(struct tuples *t);
