/* A batch of records is walked first, and then given to a parser of its own as the children of a made-up root. After a
 * bad record a new parser takes the rest. */
#include "format/xml/parser.h"
#include "format/xml/tree.h"
#include "format/xml/walk.h"

#define BATCH_SIZE (64 * KIB)

static const char unclosed[] = "this element is never closed; add its end tag, or run again when the file is whole";
static const char not_encoded[] = "it is not in the encoding that the file declares; mend the declaration";

struct item {
    struct slice raw;
    struct slice text; /* In UTF-8. */
    uint32_t context;
    const char *problem;
};

struct batch {
    struct xml_tree tree;
    XML_Parser parser;
    bool as_text;
    bool in_root;
    size_t count;
    size_t next; /* The first item that has no row yet. */
    struct item items[ROWS_MAX];
};

static void add_row(struct batch *b, const char *problem)
{
    struct rows *rows = b->tree.rows;
    const struct item *item = &b->items[b->next++];
    struct row *row = row_begin(rows);

    row->context = item->context;
    if (problem)
        row_reject(row, problem, NULL);
    else if (b->as_text)
        row_put(rows, row_cells(rows, row), &b->tree.names->message->key, value_of(VALUE_TEXT, item->text));
    else
        xml_tree_put(&b->tree, row);
    row_end(rows, row, item->raw);
}

/* Goes to the next item that the parser has been given. */
static void advance(struct batch *b)
{
    while (b->next < b->count && b->items[b->next].problem)
        add_row(b, b->items[b->next].problem);
    xml_tree_clear(&b->tree, b->next < b->count ? b->items[b->next].text.len : 0);
}

static bool is_sound(struct batch *b)
{
    if (UNLIKELY(b->tree.texts.len > b->tree.texts_max))
        b->tree.problem = xml_entities_too_large;
    if (UNLIKELY(b->tree.problem))
        (void)expat.XML_StopParser(b->parser, false);
    return !b->tree.problem;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct batch *b = context;

    if (b->in_root && is_sound(b))
        xml_tree_open(&b->tree, name, attributes);
    b->in_root = true;
}

static void on_text(void *context, const char *text, int len)
{
    struct batch *b = context;

    if (is_sound(b))
        xml_tree_text(&b->tree, (struct slice){text, (size_t)len});
}

static void on_end(void *context, const char *name)
{
    struct batch *b = context;

    (void)name;
    if (!is_sound(b) || b->tree.depth == 0)
        return;
    xml_tree_close(&b->tree);
    if (b->tree.depth == 0 && is_sound(b)) {
        add_row(b, NULL);
        advance(b);
    }
}

/* Gives a row to all the items that are left, or to those up to a bad one. Returns false when memory has run out. */
static bool parse_rest(struct batch *b)
{
    struct slice pieces[ROWS_MAX + 3] = {b->tree.document->doctype, SLICE("<_>")};
    const size_t first = b->next;
    size_t count = 2;

    for (size_t i = first; i < b->count; i++) {
        if (!b->items[i].problem)
            pieces[count++] = b->items[i].text;
    }
    pieces[count++] = SLICE("</_>");
    b->in_root = false;
    b->parser = xml_parser_new(b);
    if (!b->parser)
        return false;
    expat.XML_SetElementHandler(b->parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(b->parser, on_text);

    const enum XML_Error error = xml_parse(b->parser, pieces, count);
    expat.XML_ParserFree(b->parser);
    /* expat adds up the expansions of all the records, so only the first can be blamed for them. */
    if (b->next < b->count && !(error == XML_ERROR_AMPLIFICATION_LIMIT_BREACH && b->next > first))
        add_row(b, b->tree.problem ? b->tree.problem : xml_explain(error));
    return error != XML_ERROR_NO_MEMORY;
}

static void gather(struct batch *b, struct slice *data, struct xml_walk *w)
{
    const char *const end = data->ptr + data->len;
    const char *p = data->ptr;

    while (b->count < b->tree.rows->capacity && (size_t)(p - data->ptr) < BATCH_SIZE &&
           (p = xml_walk_between(w, p, end)) < end) {
        struct item *item = &b->items[b->count++];
        const uint32_t context = w->place;
        const char *next = w->inside.token ? xml_walk_item(w, p, end) : NULL;
        struct slice raw = slice_between(p, next ? next : end);

        if (!w->inside.token)
            xml_walk_abandon(w, p, end);
        while (raw.len > 1 && xml_is_space(raw.ptr[raw.len - 1]))
            raw.len--;
        *item = (struct item){raw, raw, context, w->problem ? w->problem : !next || w->unclosed ? unclosed : NULL};
        p = next ? next : end;
    }
    *data = slice_between(p, end);
}

static bool recode_items(struct batch *b, const char *encoding)
{
    struct buf *work = &b->tree.work;
    iconv_t recoder;

    if (!xml_recoder_open("UTF-8", encoding, &recoder))
        return false;
    for (struct item *item = b->items; item < b->items + b->count; item++) {
        work->len = 0;
        if (!item->problem && !xml_recode(recoder, item->raw, work))
            item->problem = not_encoded;
        item->text = arena_copy(&b->tree.rows->scratch, buf_slice(work));
    }
    (void)iconv_close(recoder);
    return true;
}

void xml_decode(const struct preamble *preamble, struct slice *data, struct rows *rows)
{
    const struct xml_document document = xml_document_of(preamble);
    struct xml_walk w = {.document = &document, .place = rows->context};
    struct batch b = {.tree = {.rows = rows, .names = xml_names_for(rows), .document = &document},
                      .as_text = preamble->options->settings->as_text};
    bool sound = b.tree.names != NULL;

    if (sound)
        gather(&b, data, &w);
    if (sound && document.encoding.len > 0)
        sound = recode_items(&b, document.encoding.ptr);
    while (sound && (advance(&b), b.next < b.count))
        sound = parse_rest(&b);
    rows->context = w.place;
    rows->scratch.failed |= !sound;
    xml_tree_done(&b.tree);
}
