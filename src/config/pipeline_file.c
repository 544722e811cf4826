/* A pipeline file is one YAML mapping from option names to values, or to lists of them. */
#include <yaml.h>

#include "base/fs.h"
#include "config/settings.h"
#include "config/variables.h"

struct loader {
    struct settings *settings;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t line;
    bool seen[OPTIONS_MAX];
};

static int advance(struct loader *l, struct error *err)
{
    yaml_event_delete(&l->event);
    if (!yaml_parser_parse(&l->parser, &l->event)) {
        l->line = l->parser.problem_mark.line + 1;
        return error_usage(err, "this is not YAML: %s; put quotes around a value that holds { * or :",
                           l->parser.problem ? l->parser.problem : "out of memory");
    }
    l->line = l->event.start_mark.line + 1;
    return 0;
}

static struct slice scalar_of(const struct loader *l)
{
    return (struct slice){(const char *)l->event.data.scalar.value, l->event.data.scalar.length};
}

static int load_scalar(const struct loader *l, const struct option_row *option, bool is_item, struct settings *into,
                       struct error *err)
{
    AUTO_BUF value = {0};

    if (l->event.type != YAML_SCALAR_EVENT || memchr(scalar_of(l).ptr, '\0', scalar_of(l).len))
        return error_usage(err, "%s needs a plain value; put quotes around one that begins with { [ or *",
                           option->name);

    const int r = variables_expand(scalar_of(l), option->argument && strstr(option->argument, "TEMPLATE"), &value, err);
    if (r < 0) /* A flag may stand in for a variable. */
        return r == -ENOENT && into != l->settings ? 0 : r;
    return is_item ? settings_add(into, option, buf_slice(&value), err)
                   : settings_set(into, option, buf_text(&value), err);
}

static int load_list(struct loader *l, const struct option_row *option, struct settings *into, struct error *err)
{
    for (;;) {
        int r = advance(l, err);

        if (r < 0 || l->event.type == YAML_SEQUENCE_END_EVENT)
            return r;
        r = load_scalar(l, option, true, into, err);
        if (r < 0)
            return r;
    }
}

static int load_value(struct loader *l, const struct option_row *option, struct settings *into, struct error *err)
{
    int r = advance(l, err);

    if (r < 0)
        return r;
    if (l->event.type == YAML_SEQUENCE_START_EVENT && (option->type == OPTION_TEXTS || option->type == OPTION_NAMES))
        return load_list(l, option, into, err);
    if (l->event.type == YAML_SCALAR_EVENT && l->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
        (slice_is_word(scalar_of(l), "null") || slice_is_word(scalar_of(l), "~")))
        return error_usage(err, "%s has no value; remove the line, or put quotes around the word", option->name);
    return load_scalar(l, option, false, into, err);
}

static int load_entry(struct loader *l, struct error *err)
{
    CLEANUP(settings_done) struct settings overruled;
    const struct option_row *option = NULL;

    settings_init(&overruled);
    if (l->event.type != YAML_SCALAR_EVENT)
        return error_usage(err, "expected the name of an option");

    const int r = option_find(scalar_of(l).ptr, "", &option, err);
    if (r < 0)
        return r;
    if (l->seen[option - option_at(0)])
        return error_usage(err, "%s appears twice; keep one, with a list if it needs several values", option->name);
    l->seen[option - option_at(0)] = true;
    return load_value(l, option, settings_has(l->settings, option) ? &overruled : l->settings, err);
}

static int load_document(struct loader *l, struct error *err)
{
    int r;

    do
        r = advance(l, err);
    while (r == 0 && (l->event.type == YAML_STREAM_START_EVENT || l->event.type == YAML_DOCUMENT_START_EVENT));
    if (r < 0 || l->event.type == YAML_STREAM_END_EVENT)
        return r;
    if (l->event.type != YAML_MAPPING_START_EVENT)
        return error_usage(err, "expected lines of the form \"option: value\"");
    while ((r = advance(l, err)) == 0 && l->event.type != YAML_MAPPING_END_EVENT) {
        r = load_entry(l, err);
        if (r < 0)
            return r;
    }
    while (r == 0 && (l->event.type == YAML_MAPPING_END_EVENT || l->event.type == YAML_DOCUMENT_END_EVENT))
        r = advance(l, err);
    if (r == 0 && l->event.type != YAML_STREAM_END_EVENT)
        return error_usage(err, "a second document begins here; give each pipeline a file of its own");
    return r;
}

int settings_load(struct settings *s, const char *path, struct error *err)
{
    AUTO_BUF text = {0};
    struct loader l = {.settings = s};
    int r = fs_read_small_file(path, &text);

    if (r < 0) {
        r = error_system(err, r, "cannot read the pipeline file %s", path);
        err->usage = true;
        return r;
    }
    if (!yaml_parser_initialize(&l.parser))
        return error_memory(err);
    yaml_parser_set_input_string(&l.parser, (const unsigned char *)buf_slice(&text).ptr, text.len);
    r = load_document(&l, err);
    yaml_event_delete(&l.event);
    yaml_parser_delete(&l.parser);
    return r < 0 ? error_prefix(err, "%s:%zu", path, l.line) : 0;
}
