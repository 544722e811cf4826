/* Standard error: messages as lines of text or of JSON, above one line that is redrawn. Any thread may call these.
 *
 * A message may quote the input, so its control characters are shown as escapes. */
#pragma once

#include <stdbool.h>

#include "tailrace.h"

/* Takes --log-format from the config. Call it before any other thread is started. */
void say_as_configured(tailrace_config *config);
bool says_json(void);

/* An error. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct detail {
    const char *name; /* NULL ends a list. */
    const char *text; /* Or NULL, for the number. */
    double number;
};

/* `event` and the details, which may be NULL, show only in JSON. */
void say_event(const char *event, const struct detail *details, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts text of our own on the terminal's last line. "" takes it away. */
void show_live_line(const char *text);
