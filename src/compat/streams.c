/* The parameters of IBM Streams' FileSink. */
#include "compat/file_sink.h"

#define FORMATS "csv|txt|bin|line|block"
#define CLOSE_MODES "never|punct|count|size|time|dynamic"
#define DELAY_FIELD "@delay"

enum close_mode {
    CLOSE_NEVER,
    CLOSE_PUNCT,
    CLOSE_COUNT,
    CLOSE_SIZE,
    CLOSE_TIME,
    CLOSE_DYNAMIC
};

struct files {
    const char *name;
    enum close_mode mode;
    bool appends;
    bool has_id;
    bool has_clock;
    bool has_attributes;
};

/* `p` is at {localtime: or {gmtime:. Returns its end. */
static const char *add_time(struct translation *t, const char *p, size_t line, struct buf *name)
{
    const struct slice format = slice_between(strchr(p, ':') + 1, strchrnul(p, '}'));

    if (!format.ptr[format.len] || format.len == 0 || strcspn(format.ptr, "\xfe\xff") < format.len)
        refuse(t, line, "a time in file needs a format that is written out, and a closing brace; mend it");
    if (memchr(format.ptr, '%', format.len))
        buf_printf(name, "%.*s}", (int)(format.ptr + format.len - p), p);
    else
        buf_add_text(name, literal(t, formatted(t, "%.*s", SLICE_ARG(format))));
    return format.ptr + format.len + (format.ptr[format.len] != '\0');
}

static const char *translate_file(struct translation *t, struct node *params)
{
    const char *p = take_required(t, params, "file");
    AUTO_BUF name = {0};

    if (strcmp(p, "/dev/stdout") == 0 || strcmp(p, "-") == 0)
        return *p == '-' ? "./-" : "-";
    while (*p) {
        const char *mark = *p == ATTRIBUTE_MARK || *p == VARIABLE_MARK ? strchr(p + 1, *p) : NULL;

        if (mark) {
            buf_printf(&name, *p == ATTRIBUTE_MARK ? "{.%.*s:path}" : "\xff%.*s\xff", (int)(mark - p - 1), p + 1);
            p = mark + 1;
        } else if (strncmp(p, "{localtime:", 11) == 0 || strncmp(p, "{gmtime:", 8) == 0) {
            p = add_time(t, p, line_of(params, "file"), &name);
        } else if (strncmp(p, "{id}", 4) == 0) {
            buf_add_text(&name, "{id}");
            p += 4;
        } else {
            buf_append(&name, (char[]){*p, *p}, *p == '{' || *p == '}' ? 2 : 1);
            p++;
        }
    }
    return kept(t, &name);
}

/* Each of these goes with one closeMode, and with no other. */
static const char *take_limit(struct translation *t, struct node *params, const char *name, const char *mode,
                              bool is_needed)
{
    const char *limit =
        strcmp(mode, "time") == 0 ? take_text(t, params, name, NULL) : take_count(t, params, name, NULL);

    if (is_needed != (limit != NULL))
        refuse(t, line_of(params, limit ? name : "closeMode"), "%s and closeMode %s go together; give both or neither",
               name, mode);
    if (limit && strcmp(limit, "0") == 0)
        refuse(t, line_of(params, name), "%s is 0; give more", name);
    return limit;
}

static struct files read_files(struct translation *t, struct node *params)
{
    struct files f = {.name = translate_file(t, params)};

    f.mode = (enum close_mode)take_choice(t, params, "closeMode", CLOSE_MODES, CLOSE_NEVER);
    f.appends = take_switch(t, params, "append", false);
    if (f.appends && member_of(params, "moveFileToDirectory")) {
        take_and_note(t, params, "append", "a file that is moved leaves nothing to append to");
        f.appends = false;
    }
    f.has_id = has_placeholder(f.name, "{id");
    f.has_clock = has_placeholder(f.name, "{localtime") || has_placeholder(f.name, "{gmtime");
    f.has_attributes = has_placeholder(f.name, "{.");
    if (f.has_attributes)
        note(t, line_of(params, "file"),
             "an attribute's value never leads outside the folder: .., a leading slash and "
             "characters such as : and { are percent-encoded");
    if (f.mode != CLOSE_NEVER && f.mode != CLOSE_DYNAMIC && !f.appends && !has_placeholder(f.name, "{")) {
        note(t, line_of(params, "file"), "each file would overwrite the one before, so -{id} is added to the name");
        f.name = with_placeholder(t, f.name, "{id}");
        f.has_id = true;
    }
    return f;
}

static void translate_closing(struct translation *t, struct node *params, const struct files *f)
{
    const char *count = take_limit(t, params, "tuplesPerFile", "count", f->mode == CLOSE_COUNT);
    const char *size = take_limit(t, params, "bytesPerFile", "size", f->mode == CLOSE_SIZE);
    const char *seconds = take_limit(t, params, "timePerFile", "time", f->mode == CLOSE_TIME);
    const bool rolls_unasked = f->has_id && f->mode != CLOSE_PUNCT && f->mode != CLOSE_DYNAMIC;
    const bool is_computed = f->has_attributes || f->has_clock;

    if (!f->has_id && !is_computed) {
        if (f->mode != CLOSE_NEVER)
            note(t, line_of(params, "closeMode"), "the name never changes, so the file is never closed");
        return;
    }
    if (f->appends && !f->has_id && (count || size || seconds)) {
        note(t, line_of(params, "closeMode"),
             "with append and no {id}, files are not closed by their count, size or time: each tuple is appended to "
             "the file that it names itself");
        return;
    }
    put(t, "roll-count", f->mode == CLOSE_DYNAMIC && f->has_id ? "1" : count);
    put(t, "roll-size", rolls_unasked && !size ? "0" : size);
    put(t, "roll-time", seconds ? formatted(t, "%ss", seconds) : rolls_unasked ? "0" : NULL);
    put(t, "roll-on",
        f->mode == CLOSE_PUNCT                                  ? "group"
        : f->mode == CLOSE_DYNAMIC && !f->has_id && !f->appends ? "name"
                                                                : NULL);
    put(t, "name-from", is_computed && f->mode != CLOSE_DYNAMIC ? "first" : NULL);
    if (size)
        note(t, line_of(params, "bytesPerFile"),
             "the size counts every byte, where Streams misses those that it has not flushed");
    if (f->has_id)
        note(t, line_of(params, "file"),
             "a later run goes on counting {id}, where Streams overwrites the files from 0");
    else if (!f->appends)
        note(t, line_of(params, "file"),
             "a name that comes again is numbered, where Streams overwrites the earlier file");
    else if (f->mode == CLOSE_PUNCT)
        note(t, line_of(params, "append"), "a name that comes again before its file has first shown is numbered");
}

/* A name that may come again keeps the default, which numbers it. */
static const char *policy_of(const struct files *f)
{
    return f->appends ? "append" : f->has_id || !has_placeholder(f->name, "{") ? "overwrite" : NULL;
}

static void translate_visibility(struct translation *t, struct node *params, const struct files *f, bool is_compressed)
{
    if (member_of(params, "moveFileToDirectory")) {
        take_and_note(t, params, "flush", "a file that is to be moved appears whole");
        take_and_note(t, params, "flushOnPunctuation", "a file that is to be moved appears whole");
        put(t, "if-exists", policy_of(f));
        return;
    }

    const char *flush = take_count(t, params, "flush", "0");
    const bool flushes_windows = take_switch(t, params, "flushOnPunctuation", false);
    const bool flushes_tuples = strcmp(flush, "0") != 0;
    const bool grows = flushes_tuples || flushes_windows || (f->mode == CLOSE_NEVER && !is_compressed);

    if (strcmp(f->name, "-") == 0) {
        if (flushes_tuples || flushes_windows || f->appends)
            note(t, line_of(params, "flush|flushOnPunctuation|append"),
                 "flush, flushOnPunctuation and append are left out, since standard output is written as soon as the "
                 "input pauses");
        return;
    }
    put(t, "if-exists", policy_of(f));
    put(t, "in-place", grows && !f->appends ? "true" : NULL);
    put(t, "max-in-flight", flushes_tuples ? flush : NULL);
    put(t, "commit-on-mark", flushes_windows ? "true" : NULL);
    if (flushes_tuples || flushes_windows)
        note(t, line_of(params, "flush|flushOnPunctuation"),
             "each flush is a durable commit, which takes longer; "
             "without it a tuple still shows within a second");
    if (!grows && !f->appends)
        note(t, 0, "a file appears when it is whole; with --in-place it grows under its name");
    else if (!f->appends && !f->has_id)
        note(t, 0, "a later run goes on with a file that this pipeline wrote, where Streams truncates it");
}

/* Refuses a parameter that Streams refuses with this format. */
static void check_format(struct translation *t, struct node *params, const char *format, const char *name,
                         const char *formats)
{
    if (member_of(params, name) && word_index(format, formats) < 0)
        refuse(t, line_of(params, name), "%s is only for the format %s; remove it", name, formats);
}

static void translate_separator(struct translation *t, struct node *params)
{
    const struct node *separator = take_node(t, params, "separator", NODE_SCALAR);
    const long number = separator && separator->is_number ? strtol(separator->text, NULL, 10) : 1;

    if (number == 0 || number < INT8_MIN || number > UINT8_MAX)
        refuse(t, line_of(params, "separator"), "the separator is one byte, and not NUL; choose another");
    else if (separator)
        put(t, "separator", separator->is_number ? (char[]){(char)number, '\0'} : separator->text);
}

static bool has_floats(const struct settings *settings)
{
    for (size_t i = 0; i < settings->schema.count; i++) {
        if (strstr(settings->schema.items[i], "float") || strstr(settings->schema.items[i], "complex"))
            return true;
    }
    return false;
}

static void translate_format(struct translation *t, const struct file_sink *sink)
{
    static const char *const formats[] = {"csv", "txt", "bin", "line", "block"};
    static const char *const limited[][2] = {
        {"separator", "csv"},         {"quoteStrings", "csv"},          {"writeStateHandlerCallbacks", "csv"},
        {"eolMarker", "line"},        {"hasDelayField", "csv|txt|bin"}, {"writePunctuations", "csv|txt|bin"},
        {"encoding", "csv|txt|line"},
    };
    struct node *params = sink->params;
    const char *format = formats[take_choice(t, params, "format", FORMATS, 0)];
    const bool writes_marks = take_switch(t, params, "writePunctuations", false);

    for (size_t i = 0; i < COUNT_OF(limited); i++)
        check_format(t, params, format, limited[i][0], limited[i][1]);
    if (!sink->has_type && word_index(format, "csv|txt") < 0)
        refuse(t, line_of(params, "format"),
               "the format %s needs the stream's type; write it as in FileSink(stream<rstring name> In)", format);
    if (!sink->has_type)
        note(t, line_of(params, "file"),
             "the stream's type is not in this file, so each field is written as what it is");
    FOR_EACH_CHILD (attribute, take_node(t, params, "suppress", NODE_LIST))
        put(t, "drop", attribute->text);
    put(t, "format", formatted(t, "streams-%s", format));
    translate_separator(t, params);
    put(t, "quoting", take_switch(t, params, "quoteStrings", true) ? NULL : "never");
    put(t, "line-end", take_text(t, params, "eolMarker", NULL));
    put(t, "encoding", take_text(t, params, "encoding", NULL));
    put(t, "input-punctuation", writes_marks ? "keep" : "skip");
    put(t, "punctuation", writes_marks ? "keep" : NULL);
    if (take_switch(t, params, "hasDelayField", false)) {
        put(t, "delay", DELAY_FIELD);
        note(t, line_of(params, "hasDelayField"),
             "the delay is each record's field " DELAY_FIELD ", or 0, and not a reading of the clock");
    }
    if (word_index(format, "csv|txt") >= 0 && has_floats(t->settings))
        note(t, 0, "a float keeps its value, with more digits than Streams' 15 or 6 where it needs them");
}

static void translate_failures(struct translation *t, const struct file_sink *sink)
{
    static const char *const actions[] = {NULL, "drop", "fail"};
    struct node *params = sink->params;
    const char *action = actions[take_choice(t, params, "writeFailureAction", "ignore|log|terminate", 0)];
    const bool traces = take_switch(t, params, "writeStateHandlerCallbacks", false);

    put(t, "on-write-error", action);
    if (!action)
        note(t, line_of(params, "writeFailureAction"),
             "write errors are not ignored: the run waits or stops, and loses nothing");
    if (!take_switch(t, params, "truncateOnReset", true))
        take_and_note(t, params, "truncateOnReset", "a replay never writes a tuple twice");
    if (!sink->is_consistent && !traces)
        return;
    put_aside(t, traces ? "trace-checkpoints: " : "checkpoints: ", "true");
    note(t, line_of(params, "writeStateHandlerCallbacks"),
         "the command makes its own checkpoints, so %s is a comment; enable it for a sink of the library",
         traces ? "trace-checkpoints" : "checkpoints");
}

void translate_streams(struct translation *t, struct slice text)
{
    static const char *const codecs[] = {NULL, "zlib", "gzip", "bzip2"};
    const struct file_sink sink = file_sink_read(t, text.ptr);
    const struct files f = read_files(t, sink.params);
    const char *codec = codecs[take_choice(t, sink.params, "compression", "zlib|gzip|bzip2", -1) + 1];
    const char *move_to = take_text(t, sink.params, "moveFileToDirectory", NULL);

    translate_format(t, &sink);
    put_output(t, f.name, codec);
    translate_closing(t, sink.params, &f);
    translate_visibility(t, sink.params, &f, codec != NULL);
    if (!f.has_attributes && f.mode != CLOSE_DYNAMIC && (f.mode == CLOSE_NEVER || !sink.is_consistent))
        put(t, "write-empty", "true");
    put(t, "move-to", move_to);
    put(t, "announce", sink.has_output_port ? "-" : NULL);
    if (move_to && f.mode == CLOSE_NEVER)
        note(t, line_of(sink.params, "moveFileToDirectory"),
             "the file is moved when the input ends, which Streams leaves undone at a shutdown");
    if (move_to && (f.has_attributes || strchr(strchrnul(f.name, '{'), '/')))
        note(t, line_of(sink.params, "moveFileToDirectory"),
             "a moved file keeps the folders that its name computes, where Streams keeps only the last component");
    if (sink.has_output_port)
        note(t, 0, "the output port becomes a JSON line on standard output for each file, with its path");
    translate_failures(t, &sink);
    note_untaken(t, sink.params, "FileSink has no such parameter");
}
