/* The settings of a FileBasedSink, of TextIO.Write or of XmlSink, as one JSON object. */
#include "compat/document.h"
#include "format/format.h"

#define BASE "baseOutputFilename|filenamePrefix"
#define TEMPLATE "fileNamingTemplate|shardNameTemplate|shardTemplate"
#define ROOT_ELEMENT "rootElementName|rootElement"
#define RECORD_CLASS "classToBind|recordClass"
#define WIDTH_MAX 20

static const char *translate_base(struct translation *t, struct node *sink)
{
    const char *base = take_required(t, sink, BASE);
    const char *rest = strstr(base, "://");
    const struct slice scheme = slice_between(base, rest ? rest : base);

    if (!rest || slice_is_word(scheme, "s3"))
        return base;
    if (slice_is_word(scheme, "gs"))
        note(t, line_of(sink, BASE),
             "tailrace does not write to Cloud Storage, so the output is the local path %s; mount the bucket there, or "
             "give an s3:// output",
             rest + 3);
    else if (!slice_is_word(scheme, "file"))
        refuse(t, line_of(sink, BASE), "there is no storage for %.*s://; give a path", SLICE_ARG(scheme));
    return rest + 3;
}

/* Each run of S is the shard's index, and each run of N the number of shards. */
static const char *translate_template(struct translation *t, const char *template)
{
    AUTO_BUF name = {0};

    if (strcmp(template, "INDEX_OF_MAX") == 0)
        template = "-SSSSS-of-NNNNN";
    else if (strcmp(template, "DIRECTORY_CONTAINER") == 0)
        template = "/part-SSSSS";
    for (const char *p = literal(t, template); *p;) {
        const size_t run = *p == 'S' ? strspn(p, "S") : strspn(p, "N");

        for (size_t i = WIDTH_MAX; i < run; i++)
            buf_add_char(&name, '0');
        if (run > 0)
            buf_printf(&name, "{%s:%02zu}", *p == 'S' ? "shard" : "shards", MIN(run, WIDTH_MAX));
        else
            buf_add_char(&name, *p);
        p += MAX(run, 1);
    }
    return kept(t, &name);
}

static void translate_name(struct translation *t, struct node *sink, bool is_xml)
{
    const bool is_unsharded = take_switch(t, sink, "withoutSharding", false);
    const char *base = translate_base(t, sink);
    const char *template = translate_template(t, is_unsharded ? "" : take_text(t, sink, TEMPLATE, "INDEX_OF_MAX"));
    const char *extension = take_text(t, sink, "extension|filenameSuffix|suffix", is_xml ? "xml" : "");
    const char *shards = is_unsharded ? "1" : take_count(t, sink, "numShards", "0");
    const unsigned long count = strtoul(shards, NULL, 10);

    if (count == 0)
        note(t, line_of(sink, "numShards"),
             "numShards 0 leaves the number of files to the runner, and tailrace writes "
             "one; change shards for more, or remove it for one from each bundle");
    if (!has_placeholder(template, "{shard:") && count > 1) {
        note(t, line_of(sink, TEMPLATE),
             "the template has no S, so its shards would overwrite one another; "
             "-{shard} is added to it");
        template = formatted(t, "%s-{shard}", template);
    }
    put_output(t,
               formatted(t, "%s%s%s%s", literal(t, base), template, *extension && *extension != '.' ? "." : "",
                         literal(t, extension)),
               NULL);
    if (has_placeholder(template, "{"))
        put(t, "shards", count > 0 ? shards : "1");
    put(t, "write-empty", "true");
    put(t, "if-exists", "overwrite");
}

/* As JAXB names the element of a class: its simple name, with the capitals of its first word made small. */
static const char *element_of_class(struct translation *t, const char *class)
{
    struct slice name = slice_of(class);
    AUTO_BUF element = {0};
    size_t capitals = 0;

    if (name.len > 6 && strcmp(class + name.len - 6, ".class") == 0)
        name.len -= 6;
    for (size_t i = name.len; i > 0; i--) {
        if (name.ptr[i - 1] == '.' || name.ptr[i - 1] == '$') {
            name = slice_from(name, i);
            break;
        }
    }
    while (capitals < name.len && name.ptr[capitals] >= 'A' && name.ptr[capitals] <= 'Z')
        capitals++;
    capitals -= capitals > 1 && capitals < name.len && name.ptr[capitals] >= 'a';
    for (size_t i = 0; i < name.len; i++)
        buf_add_char(&element, (char)(i < capitals ? name.ptr[i] | 0x20 : name.ptr[i]));
    return kept(t, &element);
}

static void translate_xml(struct translation *t, struct node *sink)
{
    const char *element = take_text(t, sink, "recordElement", NULL);

    if (element) {
        take_and_note(t, sink, RECORD_CLASS, "recordElement names the element, and each record has its own fields");
    } else {
        element = element_of_class(t, take_required(t, sink, RECORD_CLASS));
        note(t, line_of(sink, RECORD_CLASS),
             "the class is not read: a record is the element %s with its fields in their order; recordElement gives "
             "another name, and --fields another order",
             element);
    }
    put(t, "format", "dataflow-xml");
    put(t, "xml-root", take_required(t, sink, ROOT_ELEMENT));
    put(t, "xml-record", element);
}

static void translate_text(struct translation *t, struct node *sink)
{
    const char *footer = take_text(t, sink, "footer", NULL);
    const struct name_parts name =
        format_split_name(slice_of(t->settings->output ? basename(t->settings->output) : ""));

    put(t, "input-format", "lines");
    /* Without it, a program may set a format of its own. */
    put(t, "format", (name.format && name.format != format_default()) || name.unsupported.len > 0 ? "lines" : NULL);
    put(t, "header", take_text(t, sink, "header", NULL));
    put(t, "footer", footer);
    if (footer && strstr(footer, "{count}"))
        note(t, line_of(sink, "footer"), "{count} in the footer becomes the file's number of records");
}

void translate_dataflow(struct translation *t, struct slice text)
{
    struct node *sink = document_find(t, document_read(t, text), BASE, NULL);
    const bool is_xml = member_of(sink, ROOT_ELEMENT "|" RECORD_CLASS "|recordElement") != NULL;

    if (!sink)
        refuse(t, 0, "it has no baseOutputFilename; give the sink's settings as a JSON object");
    translate_name(t, sink, is_xml);
    (is_xml ? translate_xml : translate_text)(t, sink);
    take_and_note(t, sink, "baseTemporaryFilename", "unfinished files lie in .tailrace/ beside the output");
    if (take_choice(t, sink, "temporaryFileRetention", "REMOVE|KEEP", 0) == 1)
        take_and_note(t, sink, "temporaryFileRetention", "a finished file is renamed, which leaves no temporary one");
    take_and_note(t, sink, "mimeType", "local files have none");
    note_untaken(t, sink, "the sink has no such setting, or another one overrules it");
    note(t, 0, "each shard appears whole, its folders are made, and no other job's temporary files are deleted");
}
