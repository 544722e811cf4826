/* A FileSink's invocation, as SPL has it. */
#pragma once

#include "compat/document.h"

struct file_sink {
    struct node *params; /* In `file`, an attribute's name stands between two ATTRIBUTE_MARKs. */
    bool has_type;       /* Which has then been put as the schema. */
    bool has_output_port;
    bool is_consistent;
};

/* No UTF-8 text has this byte. */
#define ATTRIBUTE_MARK '\xfe'

struct file_sink file_sink_read(struct translation *t, const char *text);
