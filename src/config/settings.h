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
    IF_EXISTS_OVERWRITE
};
enum on_error {
    ON_ERROR_REJECT,
    ON_ERROR_FAIL
};

#define OPTIONS_MAX 128

/* An option that was not given is NULL, empty or 0, unless its row has a preset. Durations are in milliseconds. */
struct settings {
    struct text_list inputs;
    const char *input_format;
    const char *output;
    const char *format;
    const char *compress;
    uint64_t level;
    uint64_t if_exists;
    struct text_list fields;
    struct text_list drop;
    struct text_list set;
    const char *time_format;
    const char *time_zone;
    const char *worker;
    const char *xml_record;
    const char *xml_input_record;
    const char *xml_root;
    uint64_t xml_text;
    uint64_t roll_size;
    uint64_t roll_count;
    uint64_t roll_time;
    uint64_t roll_idle;
    uint64_t on_error;
    uint64_t rate;
    uint64_t commit_interval;
    uint64_t memory;
    uint64_t max_record;
    uint64_t threads;
    const char *state;

    bool given[OPTIONS_MAX];
    struct arena texts;
};

enum option_type {
    OPTION_TEXT,
    OPTION_TEXTS, /* Each use adds one. */
    OPTION_NAMES, /* Each use adds some, with commas between them. */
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
    size_t offset;
    uint64_t min;
    uint64_t max; /* 0 for none. */
    enum option_type type;
    char letter;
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
