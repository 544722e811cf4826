/* A Teraslice job that ends in file_exporter, or in routed_sender with a file_sender_api. */
#include "compat/document.h"

#define SENDERS "file_exporter|routed_sender"
#define API_NAME "_api_name|api_name"
#define ROUTE_FIELD "standard:route"

enum slice_format {
    FORMAT_JSON,
    FORMAT_LDJSON,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_RAW
};

struct sender {
    struct node *options;
    enum slice_format format;
    bool per_slice;
    bool routes;
};

/* The options are in the entry of `apis` that the operation names, or else on the operation. */
static struct node *options_of(struct translation *t, struct node *job, struct node *operation)
{
    const char *name = take_text(t, operation, API_NAME, NULL);

    if (!name)
        return operation;
    FOR_EACH_CHILD (api, member_of(job, "apis")) {
        if (strcmp(take_text(t, api, "_name", ""), name) == 0) {
            api->taken = true;
            return api;
        }
    }
    refuse(t, line_of(operation, API_NAME), "no entry of apis has the _name %s; add one", name);
    return NULL;
}

static struct node *find_sender(struct translation *t, struct node *operations)
{
    struct node *sender = NULL;

    FOR_EACH_CHILD (operation, operations) {
        const char *name = take_text(t, operation, "_op", "");

        if (!sender && word_index(name, SENDERS) >= 0)
            sender = operation;
        else if (operation != operations->first)
            note(t, operation->line, "the operation %s is not translated: tailrace writes records as it is given them",
                 name);
    }
    if (!sender)
        refuse(t, operations->line, "no operation is a file_exporter or a routed_sender; import a job that has one");
    return sender;
}

/* Returns how many records make a slice, or NULL. */
static const char *translate_reader(struct translation *t, struct node *job, struct node *reader)
{
    const char *name = take_text(t, reader, "_op", "");
    struct node *options = options_of(t, job, reader);
    const bool reads_files = strcmp(name, "file_reader") == 0;
    const bool counts_bytes = reads_files || word_index(name, "s3_reader|hdfs_reader") >= 0;
    const char *format = reads_files ? take_text(t, options, "format", "json") : "json";
    const char *size = counts_bytes ? NULL : take_count(t, options, "size", NULL);

    size = size || counts_bytes ? size : take_count(t, reader, "size", NULL);
    if (reads_files)
        put_input(t, take_text(t, options, "path", NULL));
    else if (reader)
        note(t, reader->line, "the reader %s is not translated: give its records as an INPUT", name);
    if (word_index(format, "json|ldjson") >= 0)
        put(t, "input-format", "json");
    else
        note(t, line_of(options, "format"), "the reader's format %s is not translated: each file's extension decides",
             format);
    note_untaken(t, options, "tailrace reads its input in its own way");
    if (options != reader)
        note_untaken(t, reader, "tailrace reads its input in its own way");
    return size;
}

static void translate_name(struct translation *t, const struct sender *s)
{
    static const char *const extensions[] = {".json", ".ldjson", ".csv", ".tsv", ""};
    static const char *const codecs[][2] = {{NULL, ""}, {"gzip", ".gz"}, {"lz4", ".lz4"}};
    const char *const *codec = codecs[take_choice(t, s->options, "compression", "none|gzip|lz4", 0)];
    const char *path = take_required(t, s->options, "path");
    const char *id = take_text(t, s->options, "id", NULL);
    const char *extension =
        take_text(t, s->options, "extension", formatted(t, "%s%s", extensions[s->format], codec[1]));

    if (!s->per_slice && (codec[0] || s->format == FORMAT_JSON))
        refuse(t, line_of(s->options, codec[0] ? "compression" : "format"), "%s needs file_per_slice; set that to true",
               codec[0] ? "compression" : "the format json");
    if (!id)
        note(t, 0, "the worker's id becomes {worker}, which is the host name unless --worker gives another");
    put_output(t,
               formatted(t, "%s%s%s%s%s%s%s", literal(t, path), *path && path[strlen(path) - 1] == '/' ? "" : "/",
                         s->routes ? "{." ROUTE_FIELD ":folders}" : "", id ? literal(t, id) : "{worker}",
                         s->per_slice ? ".{group}" : "", *extension && *extension != '.' ? "." : "",
                         literal(t, extension)),
               codec[0]);
}

static void translate_slices(struct translation *t, const struct sender *s, const char *size)
{
    put(t, "if-exists", s->per_slice ? "overwrite" : "append");
    if (!s->per_slice)
        return;
    put(t, size ? "group-size" : "roll-on", size ? size : "input");
    if (!size)
        note(t, 0,
             "no reader gives a slice's size in records, so each input file is a slice; --roll-on group with "
             "--group-size N makes one of every N records");
    note(t, 0,
         "a later run goes on counting slices, where Teraslice overwrites them from 0, and an empty slice "
         "deletes no file");
}

/* Returns whether there are any. */
static bool translate_fields(struct translation *t, const struct sender *s)
{
    const struct node *fields = take_node(t, s->options, "fields", NODE_LIST);

    FOR_EACH_CHILD (field, fields) {
        bool is_repeated = false;

        for (const struct node *before = fields->first; before != field && !is_repeated; before = before->next)
            is_repeated = strcmp(before->text, field->text) == 0;
        if (!*field->text || field->kind != NODE_SCALAR)
            refuse(t, field->line, "fields needs a list of names; remove this item");
        if (is_repeated)
            note(t, field->line, "fields has %s twice, and it is written once", field->text);
        else
            put(t, "fields", field->text);
    }
    if (s->routes && !(fields && fields->first))
        put(t, "drop", ROUTE_FIELD);
    return fields && fields->first;
}

static void translate_table(struct translation *t, const struct sender *s, const char *line_end)
{
    const char *separator = take_text(t, s->options, "field_delimiter", NULL);
    const bool has_header = take_switch(t, s->options, "include_header", false);

    put(t, "quoting", "text");
    put(t, "no-header", has_header ? NULL : "true");
    put(t, "separator", separator && !*separator ? "," : separator);
    put(t, "line-end", line_end && *line_end ? line_end : NULL);
    if (line_end && !*line_end)
        note(t, line_of(s->options, "line_delimiter"),
             "every row ends in LF, where an empty line_delimiter runs a slice's last row into the next");
    if (!translate_fields(t, s))
        note(t, 0, "columns keep their places, where Teraslice works them out anew for each slice%s",
             s->per_slice ? "" : "; a key that first comes after 4,096 records is rejected, so name the fields");
    note(t, 0, "a row whose cells are all null or missing is written, where Teraslice drops it");
    if (has_header && !s->per_slice)
        note(t, 0,
             "every new file has its header, which Teraslice loses after an empty first slice and in a late "
             "route, and a file with another header is not appended to");
}

static void translate_format(struct translation *t, const struct sender *s)
{
    static const char *const formats[] = {"json", "jsonl", "csv", "tsv", "raw"};
    const char *line_end = take_text(t, s->options, "line_delimiter", NULL);

    put(t, "format", formats[s->format]);
    put(t, "spelling", "javascript");
    note(t, 0, "digits that a double cannot hold are kept, and so is a key that a record has twice");
    if (s->format == FORMAT_CSV || s->format == FORMAT_TSV) {
        translate_table(t, s, line_end);
        return;
    }
    take_and_note(t, s->options, "field_delimiter", "it is for csv and tsv");
    take_and_note(t, s->options, "include_header", "it is for csv and tsv");
    put(t, "line-end", line_end || s->format != FORMAT_RAW ? line_end : "\n");
    if (s->format == FORMAT_RAW) {
        put(t, "fields", "data");
        take_and_note(t, s->options, "fields", "raw writes only data");
        note(t, 0,
             "data that is a list or an object is written as JSON, not flattened or as [object Object], and a "
             "slice of one empty value is not dropped");
    } else if (translate_fields(t, s)) {
        note(t, line_of(s->options, "fields"),
             "a chosen field is written whole, where Teraslice drops its nested keys unless fields names them too; "
             "--drop leaves those out. A dotted name reaches into nested objects");
    }
}

static struct sender read_sender(struct translation *t, struct node *job, struct node *operation)
{
    struct sender s = {.options = options_of(t, job, operation)};
    const char *api = take_text(t, s.options, "_name", "file_sender_api");
    const bool is_routed = take_choice(t, operation, "_op", SENDERS, 0) == 1;

    if (!slice_equal((struct slice){api, strcspn(api, ":")}, SLICE("file_sender_api")))
        refuse(t, line_of(s.options, "_name"), "%s does not write files; import a job with a file_sender_api", api);
    if (s.options != operation)
        note_untaken(t, operation, "the options are those of the entry in apis");
    (void)take_required(t, s.options, "format");
    s.format = (enum slice_format)take_choice(t, s.options, "format", "json|ldjson|csv|tsv|raw", FORMAT_LDJSON);
    s.per_slice = take_switch(t, s.options, "file_per_slice", false);
    s.routes = take_switch(t, s.options, "dynamic_routing", false);
    if (s.routes && !is_routed && member_of(operation, "_op"))
        note(t, line_of(s.options, "dynamic_routing"),
             "records are routed, though file_exporter turns dynamic_routing off; remove it for one folder");
    s.routes |= take_text(t, s.options, "_key", NULL) || is_routed;
    if (s.routes)
        note(t, 0,
             "a record's route is its field " ROUTE_FIELD ", which is not written. It never leads outside the "
             "path: .. and characters such as : and = are percent-encoded");
    return s;
}

void translate_teraslice(struct translation *t, struct slice text)
{
    struct node *job = document_read(t, text);
    struct node *operations = take_node(t, job, "operations", NODE_LIST);
    struct node *operation = operations ? find_sender(t, operations) : job;

    if (!operations && !member_of(job, "path|_op"))
        refuse(t, 0, "it has no operations; import a Teraslice job");

    const struct sender s = read_sender(t, job, operation);
    const char *size =
        translate_reader(t, job, operations && operations->first != operation ? operations->first : NULL);
    translate_name(t, &s);
    translate_slices(t, &s, size);
    translate_format(t, &s);
    take_and_note(t, s.options, "concurrency", "it changes no file, and tailrace writes a slice's files together");
    note_untaken(t, s.options, "file_sender_api has no such option");
    FOR_EACH_CHILD (api, take_node(t, job, "apis", NODE_LIST)) {
        if (!api->taken)
            note(t, api->line, "the api %s is not translated: neither the reader nor the sender names it",
                 take_text(t, api, "_name", "without a _name"));
    }
    if (operations)
        note_untaken(t, job, "tailrace takes only the part of a job that is about files");
}
