/* A Punch file_spout or file_input, alone or in its topology. */
#include "base/regex.h"
#include "compat/document.h"

enum codec_choice {
    CODEC_LINE,
    CODEC_MULTILINE,
    CODEC_JSON_ARRAY,
    CODEC_XML,
    CODEC_BY_EXTENSION
};

static void translate_regex(struct translation *t, struct node *settings)
{
    const char *pattern = take_text(t, settings, "path.regex", ".*");
    struct regex *regex = NULL;
    struct error err;

    if (regex_new(pattern, REGEX_WHOLE, "match", &regex, &err) < 0)
        refuse(t, line_of(settings, "path.regex"), "%s", err.message);
    regex_free(regex);
    put(t, "match", strcmp(pattern, ".*") != 0 ? pattern : NULL);
}

static void translate_reading(struct translation *t, struct node *settings)
{
    const bool is_ordered = take_switch(t, settings, "ordered", false);
    const bool tails = take_switch(t, settings, "tail", true) && !is_ordered;
    const bool watches = take_switch(t, settings, "watcher", false);
    const bool from_start = take_switch(t, settings, "read_file_from_start", true);
    const bool takes_existing = !watches || take_switch(t, settings, "watcher.process_existing_files", true);

    put_input(t, take_required(t, settings, "path"));
    translate_regex(t, settings);
    put(t, "order", is_ordered ? "oldest" : NULL);
    put(t, tails ? "follow" : "watch", tails || watches ? "true" : NULL);
    if (!takes_existing || (!from_start && (tails || watches)))
        put(t, "start", takes_existing ? "end" : "new");
    else if (!from_start)
        take_and_note(t, settings, "read_file_from_start", "without tail there would be nothing to read");
    if (tails && !watches)
        note(t, 0, "files that appear later are read too, as with watcher");
    if (!watches)
        take_and_note(t, settings, "watcher.process_existing_files", "there is no watcher");
    take_and_note(t, settings, "reader_timeout", "tailrace is woken as soon as a file grows");
}

static void translate_multiline(struct translation *t, struct node *settings)
{
    const char *regex = take_text(t, settings, "multiline.regex", NULL);
    const char *prefix = take_text(t, settings, "multiline.startswith", NULL);
    const char *timeout = take_count(t, settings, "multiline.timeout", NULL);

    if (!regex && !prefix)
        refuse(t, line_of(settings, "multiline|codec"),
               "multiline needs multiline.regex or multiline.startswith; add one");
    if (regex)
        note(t, line_of(settings, "multiline.regex"),
             "a line that matches multiline.regex continues a record; if it "
             "should start one, change the option to multiline-start");
    if (regex && prefix)
        take_and_note(t, settings, "multiline.startswith", "multiline.regex is used instead");
    put(t, regex ? "multiline-continue" : "multiline-prefix", regex ? regex : prefix);
    put(t, "multiline-join", take_text(t, settings, "multiline.delimiter", NULL));
    put(t, "multiline-timeout", timeout ? formatted(t, "%sms", timeout) : NULL);
}

static void translate_codec(struct translation *t, struct node *settings)
{
    static const char *const formats[] = {"lines", "lines", "json", "xml", NULL};
    const int codec = take_choice(t, settings, "codec", "line|multiline|json_array|xml", CODEC_BY_EXTENSION);
    const bool asks_to_join = take_switch(t, settings, "multiline", false) || codec == CODEC_MULTILINE;
    const bool joins = asks_to_join && codec != CODEC_JSON_ARRAY && codec != CODEC_XML;

    put(t, "input-format", joins ? "lines" : formats[codec]);
    put(t, "as-text", "true");
    if (joins)
        translate_multiline(t, settings);
    else if (asks_to_join)
        take_and_note(t, settings, "multiline", "only lines are joined");
}

static void translate_load(struct translation *t, struct node *settings)
{
    put(t, "max-in-flight", take_count(t, settings, "queue_size", NULL));
    if (take_choice(t, settings, "load_control", "none|rate", 0) == 0)
        return;
    put(t, "rate", take_count(t, settings, "load_control.rate", "10000"));
    /* Punch's manual lists it as a number. */
    put(t, "adaptive", take_choice(t, settings, "load_control.adaptative", "false|true|0|1", 0) % 2 ? "true" : NULL);
}

#define FIELDS "log|path|last_modified"

/* Adds those of a stream's fields that are new to `chosen`, and returns how many that then has. */
static size_t translate_stream(struct translation *t, struct node *stream, int *chosen, size_t count)
{
    const char *name = take_text(t, stream, "stream", "default");
    AUTO_BUF emit = {0};

    FOR_EACH_CHILD (field, take_node(t, stream, "fields", NODE_LIST)) {
        const int index = word_index(field->text, FIELDS);
        size_t at = 0;

        if (index < 0) {
            note(t, field->line, "the field %s of the stream %s is not translated: a file has only " FIELDS,
                 field->text, name);
            continue;
        }
        while (at < count && chosen[at] != index)
            at++;
        chosen[at] = index;
        count = MAX(count, at + 1);
        buf_printf(&emit, "%s%s", emit.len > 0 ? "," : "", field->text);
    }
    if (emit.len > 0)
        put_aside(t, "For tailrace spout, add --emit ", formatted(t, "%s=%s", name, kept(t, &emit)));
    note_untaken(t, stream, "a stream has only a name and fields");
    return count;
}

static void translate_fields(struct translation *t, struct node *publish)
{
    static const char *const names[] = {"log", "path", "last_modified"};
    static const char *const values[] = {"log={.message}", NULL, "last_modified={source.modified}"};
    int chosen[COUNT_OF(names)] = {0};
    size_t count = 0;

    FOR_EACH_CHILD (stream, publish)
        count = translate_stream(t, stream, chosen, count);
    count = MAX(count, 1);
    for (size_t i = 0; i < count; i++)
        put(t, "path-pattern", values[chosen[i]] ? NULL : "(?<path>.*)");
    for (size_t i = 0; i < count; i++)
        put(t, "set", values[chosen[i]]);
    for (size_t i = 0; i < count; i++)
        put(t, "fields", names[chosen[i]]);
}

void translate_punch(struct translation *t, struct slice text)
{
    struct node *spout = document_find(t, document_read(t, text), "type", "file_spout|file_input");
    struct node *settings = take_node(t, spout, "spout_settings|settings", NODE_MAP);
    struct node *storm = take_node(t, spout, "storm_settings", NODE_MAP);

    if (!spout)
        refuse(t, 0, "nothing in it has the type file_spout or file_input; import a topology with such a node");
    if (!settings)
        refuse(t, line_of(spout, "type"), "the node has no spout_settings; add them");
    (void)take_text(t, spout, "type", NULL);
    translate_reading(t, settings);
    translate_codec(t, settings);
    translate_load(t, settings);
    translate_fields(t, take_node(t, member_of(storm, "publish") ? storm : spout, "publish", NODE_LIST));
    put(t, "output", "-");
    put(t, "format", "jsonl");
    note_untaken(t, settings, "the spout has no such setting, or it is for something that is not turned on");
    note_untaken(t, storm, "that is for the topology to say");
    note_untaken(t, spout, "that is for the topology to say");
    note(t, 0,
         "the records go to standard output. With -o 'out/{id}.jsonl', or in tailrace spout, positions are "
         "stored, so that a restart neither repeats nor skips records, as Punch's does");
}
