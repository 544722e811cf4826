/* The configuration of Viaducta's Write file component. */
#include "compat/document.h"

#define STAMP "{gmtime:%Y%m%d-%H%M%S}"

enum policy {
    ONLY_NEW,
    OVERWRITE,
    APPEND
};

/* A choice is given by its number, from 1, or by its name. `choices` has each pair in turn. */
static int take_numbered(struct translation *t, struct node *component, const char *name, const char *choices)
{
    return take_choice(t, component, name, choices, 0) / 2;
}

static void refuse_way_out(struct translation *t, struct node *component, const char *name, const char *path)
{
    for (int depth = 0; *path;) {
        const struct slice part = {path, strcspn(path, "/")};

        depth += slice_equal(part, SLICE("..")) ? -1 : !slice_starts_with(SLICE("."), part);
        if (depth < 0)
            refuse(t, line_of(component, name), "%s leads outside its folder; remove the ..", name);
        path += part.len + (path[part.len] == '/');
    }
}

static const char *translate_folder(struct translation *t, struct node *component)
{
    const char *folder = take_required(t, component, "LocalFileGroup");

    folder += strspn(folder, "/");
    refuse_way_out(t, component, "LocalFileGroup", folder);
    note(t, line_of(component, "LocalFileGroup"), "the data folder is the one that tailrace is run in");
    return formatted(t, "%s%s", literal(t, *folder ? folder : "."),
                     *folder && folder[strlen(folder) - 1] == '/' ? "" : "/");
}

static const char *translate_pattern(struct translation *t, struct node *component)
{
    static const char *const tokens[][2] = {
        {"%SN%", "{source.name}"},     {"%BN%", "{source.base}"}, {"%TS%", STAMP},       {"%DATE%", "{gmtime:%Y%m%d}"},
        {"%TIME%", "{gmtime:%H%M%S}"}, {"%SEQ%", "{id}"},         {"%SEQ5%", "{id:05}"}, {"%SEQ10%", "{id:010}"},
    };
    const char *pattern =
        member_of(component, "NamePattern") ? take_required(t, component, "NamePattern") : "OUT%BN%-%TS%.dat";
    AUTO_BUF name = {0};

    refuse_way_out(t, component, "NamePattern", pattern);
    for (const char *p = literal(t, pattern + strspn(pattern, "/")); *p;) {
        const size_t word =
            *p == '%' ? strspn(p + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789") : 0;
        const struct slice token = {p, word > 0 && p[word + 1] == '%' ? word + 2 : 1};
        size_t i = 0;

        while (i < COUNT_OF(tokens) && !slice_equal(token, slice_of(tokens[i][0])))
            i++;
        if (i == COUNT_OF(tokens) && token.len > 1)
            note(t, line_of(component, "NamePattern"), "%.*s is no token, and stays in the name", SLICE_ARG(token));
        /* The last percent sign of what is no token may begin one. */
        buf_add(&name, i < COUNT_OF(tokens) ? slice_of(tokens[i][1]) : (struct slice){p, 1});
        p += i < COUNT_OF(tokens) ? token.len : 1;
    }
    return kept(t, &name);
}

static const char *translate_name(struct translation *t, struct node *component, bool is_text, bool has_name)
{
    const struct text_list *inputs = &t->settings->inputs;

    if (take_numbered(t, component, "NameOption", "1|StreamName|2|NamePattern") == 1)
        return translate_pattern(t, component);
    take_and_note(t, component, "NamePattern", "NameOption is 1");
    if (!has_name || (inputs->count == 1 && strcmp(inputs->items[0], "-") == 0))
        return is_text ? STAMP "-{id}.txt" : STAMP "-{id:010}.dat";
    if (inputs->count == 0)
        note(t, 0, "each file has its input's name; for a pipe, which has none, import with the INPUT -");
    return "{source}";
}

static void translate_files(struct translation *t, struct node *component, bool is_text, bool has_batches)
{
    static const char *const policies[] = {"fail", "overwrite", "append"};
    const enum policy policy =
        (enum policy)take_numbered(t, component, "ExistingFileOption", "1|OnlyNew|2|Overwrite|3|Append");
    const char *folder = translate_folder(t, component);
    const char *name = translate_name(t, component, is_text, has_batches || policy == APPEND);
    const bool has_clock = has_placeholder(name, "{gmtime");
    const bool changes = has_clock || has_placeholder(name, "{id");
    const size_t line = line_of(component, "NamePattern");

    if (policy != APPEND && !changes && !has_batches) {
        name = with_placeholder(t, name, "{id}");
        note(t, line, "each record's file would have the same name, so -{id} is added to it");
    } else if (policy != APPEND && !has_placeholder(name, "{")) {
        note(t, line, "each input's file would have the same name, so one file takes all of a run's inputs");
    } else if (policy == OVERWRITE && !has_placeholder(name, "{id")) {
        note(t, line, "two files of one run never replace each other: the second is numbered");
    }
    put_output(t, formatted(t, "%s%s", folder, name), NULL);
    put(t, "if-exists", policies[policy]);
    if (has_batches ? changes : policy != APPEND || has_placeholder(name, "{id")) {
        put(t, has_batches ? "roll-on" : "roll-count", has_batches ? "input" : "1");
        put(t, "name-from", has_clock ? "first" : NULL);
    }
    if (has_placeholder(name, "{id"))
        note(t, 0, "the sequence counts files from 0, and goes on after a restart");
}

void translate_viaducta(struct translation *t, struct slice text)
{
    static const char *const separators[] = {NULL, "\r\n", ""};
    struct node *component = document_find(t, document_read(t, text), "LocalFileGroup", NULL);
    const bool is_text = member_of(component, "RecordSeparator|BatchScope") != NULL;
    const char *scope = take_text(t, component, "BatchScope", "");
    const bool has_batches = strcasecmp(scope, "None") != 0;

    if (!component)
        refuse(t, 0, "it has no LocalFileGroup; give the component's configuration as a JSON object");
    translate_files(t, component, is_text, has_batches);
    put(t, "input-format", is_text ? "lines" : "raw");
    put(t, "format", is_text ? "lines" : "raw");
    put(t, "write-empty", is_text ? NULL : "true");
    put(t, "line-end", separators[take_numbered(t, component, "RecordSeparator", "1|LF|2|CRLF|3|None")]);
    if (is_text)
        note(t, line_of(component, "RecordSeparator|BatchScope"),
             "the input is text records, one on each line%s; without RecordSeparator and BatchScope, files are copied "
             "byte for byte",
             has_batches ? ", and each file is a batch" : "");
    else
        note(t, 0, "each input is a file stream, copied byte for byte; add RecordSeparator if it is text records");
    if (has_batches && *scope) {
        put_aside(t, "group-level: ", scope);
        note(t, line_of(component, "BatchScope"),
             "only a sink of the library has nested batches, so group-level is a comment; enable it for one");
    }
    note_untaken(t, component, "Write file has no such field");
}
