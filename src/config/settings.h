/* What the user asked for, as typed values. Every option is one row of the table in options.c, which yields its flag,
 * its key in a pipeline file, its name in the C API and its help.
 *
 *   settings_init -> (settings_set | settings_load)* -> settings_done */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct text_list {
    const char **items;
    size_t count;
};

/* In the order of each option's choices. */
enum if_exists {
    IF_EXISTS_FAIL,
    IF_EXISTS_NUMBER,
    IF_EXISTS_OVERWRITE,
    IF_EXISTS_APPEND
};
enum on_error {
    ON_ERROR_REJECT,
    ON_ERROR_FAIL,
    ON_ERROR_REJECT_INPUT
};
enum start {
    START_BEGINNING,
    START_END,
    START_NEW
};
enum tombstones {
    TOMBSTONES_KEEP,
    TOMBSTONES_SKIP,
    TOMBSTONES_REJECT
};
enum quoting {
    QUOTING_NEEDED,
    QUOTING_ALWAYS,
    QUOTING_NEVER,
    QUOTING_TEXT
};
enum spelling {
    SPELLING_KEEP,
    SPELLING_JAVASCRIPT
};
enum order {
    ORDER_NAME,
    ORDER_OLDEST
};

enum punctuation {
    PUNCTUATION_NONE,
    PUNCTUATION_ADD,
    PUNCTUATION_KEEP
};
enum input_punctuation {
    INPUT_PUNCTUATION_NONE,
    INPUT_PUNCTUATION_KEEP,
    INPUT_PUNCTUATION_SKIP
};

enum roll_on {
    ROLL_ON_NOTHING,
    ROLL_ON_GROUP,
    ROLL_ON_INPUT,
    ROLL_ON_NAME
};
enum name_from {
    NAME_FROM_EACH,
    NAME_FROM_FIRST
};
enum on_write_error {
    ON_WRITE_ERROR_WAIT,
    ON_WRITE_ERROR_FAIL,
    ON_WRITE_ERROR_DROP
};

#define OPTIONS_MAX 192

/* An option that was not given is NULL, empty or 0, unless its row has a preset. Durations are in milliseconds. */
struct settings {
    struct text_list inputs;
    const char *input_format;
    struct text_list include;
    struct text_list exclude;
    const char *match;
    uint64_t order;
    uint64_t start;
    uint64_t follow;
    uint64_t watch;
    uint64_t settle;
    const char *move_input_to;
    uint64_t delete_input;
    const char *group;
    uint64_t stop_at_end;
    uint64_t tombstones;
    const char *kafka_config;
    struct text_list kafka_options;
    const char *multiline_start;
    const char *multiline_continue;
    const char *multiline_prefix;
    const char *multiline_join;
    uint64_t multiline_timeout;
    uint64_t adaptive;
    uint64_t max_in_flight;
    uint64_t in_place;
    const char *input_encoding;
    const char *pattern;
    const char *path_pattern;
    uint64_t skip_rows;
    const char *input_separator;
    const char *input_quote;
    uint64_t input_no_header;
    struct text_list columns;
    uint64_t ragged;
    const char *encoding;
    const char *separator;
    const char *quote;
    uint64_t quoting;
    const char *line_end;
    uint64_t spelling;
    uint64_t no_header;
    const char *header;
    const char *footer;
    uint64_t write_empty;
    const char *output;
    const char *format;
    const char *compress;
    uint64_t level;
    uint64_t if_exists;
    struct text_list fields;
    struct text_list drop;
    struct text_list set;
    struct text_list schema;
    uint64_t infer;
    uint64_t decimal_comma;
    const char *time_format;
    const char *time_zone;
    const char *worker;
    const char *xml_record;
    const char *xml_input_record;
    const char *xml_root;
    uint64_t as_text;
    uint64_t roll_size;
    uint64_t roll_count;
    uint64_t roll_time;
    uint64_t roll_idle;
    uint64_t roll_on;
    uint64_t group_size;
    uint64_t name_from;
    uint64_t shards;
    uint64_t commit_on_mark;
    uint64_t on_write_error;
    const char *group_level;
    uint64_t checkpoints;
    uint64_t trace_checkpoints;
    uint64_t on_error;
    uint64_t rate;
    uint64_t commit_interval;
    uint64_t memory;
    uint64_t max_record;
    uint64_t threads;
    const char *state;
    const char *s3_endpoint;
    const char *s3_region;
    uint64_t s3_instance_credentials;
    struct text_list s3_header;
    uint64_t s3_stage_size;
    const char *move_to;
    const char *compress_closed;
    uint64_t checksum_file;
    const char *link;
    const char *announce;
    const char *exec;
    uint64_t success_file;
    uint64_t keep_for;
    uint64_t keep_size;
    const char *file_mode;
    const char *dir_mode;
    const char *delay;
    const char *input_delay;
    uint64_t punctuation;
    uint64_t input_punctuation;
    uint64_t quiet;
    uint64_t verbose;
    uint64_t log_format;
    const char *metrics;
    struct text_list emit;

    const struct format *own_format; /* Of the program that calls the library. */

    bool given[OPTIONS_MAX];
    struct arena texts;
};

/* Whether a marker in the input is more than a record to be copied. */
static inline bool settings_heed_marks(const struct settings *s)
{
    return (s->roll_on == ROLL_ON_GROUP && s->group_size == 0) || s->commit_on_mark;
}

enum option_type {
    OPTION_TEXT,
    OPTION_ESCAPED, /* Text that may be empty, with \t, \n, \r, \xHH and \\. */
    OPTION_TEXTS,   /* Each use adds one. */
    OPTION_NAMES,   /* Each use adds some, with commas between them. */
    OPTION_CHOICE,
    OPTION_NUMBER,
    OPTION_SIZE,
    OPTION_DURATION,
    OPTION_SWITCH,
};

struct option_row {
    const char *section;
    const char *name;
    const char *argument; /* For a choice, the choices with | between them. NULL for a switch. */
    const char *preset;
    const char *help;
    const char *input_formats; /* The only ones that it is for, with spaces between them, or NULL. */
    const char *output_formats;
    size_t offset;
    uint64_t min;
    uint64_t max; /* 0 for none. */
    enum option_type type;
    char letter;
    bool may_be_secret; /* Its value is never shown or stored. */
    bool shapes_output; /* A change would give an open file other bytes than it began with. */
};

/* Returns NULL past the last. */
const struct option_row *option_at(size_t index);
/* Messages put `dashes` in front of the names they show. */
int option_find(const char *name, const char *dashes, const struct option_row **ret, struct error *err);

void settings_init(struct settings *s);
void settings_done(struct settings *s);
int settings_set(struct settings *s, const struct option_row *option, const char *value, struct error *err);
/* Adds one item to a list, commas and all. */
int settings_add(struct settings *s, const struct option_row *option, struct slice item, struct error *err);
/* Reads a YAML pipeline file. Options that are already given keep their values. */
int settings_load(struct settings *s, const char *path, struct error *err);

bool settings_has(const struct settings *s, const struct option_row *option);
bool settings_has_field(const struct settings *s, size_t offset);
#define SETTING_GIVEN(s, field) settings_has_field(s, offsetof(struct settings, field))

/* Appends the option's value in a form that is the same for equal values. */
void settings_describe(const struct settings *s, const struct option_row *option, struct buf *out);
