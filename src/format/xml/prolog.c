/* Reads an XML input up to its root's start tag, and keeps what the records need. */
#include "base/pack.h"
#include "format/xml/parser.h"
#include "format/xml/walk.h"

/* No more is looked at for the first record, so that the answer does not depend on how much has arrived. */
#define LOOKED_AT (32 * KIB)
/* expat spends stack on each entity inside another. */
#define NESTING_ENTITIES_MAX 200
#define PREFIXES_MAX 64

struct prolog {
    struct slice declaration;
    const char *doctype; /* It reaches up to the root. */
    struct slice root_tag;
    struct slice root;
    struct buf encoding;
    struct buf record;
    struct buf text; /* The DOCTYPE and the root's tag, in UTF-8. */
    size_t doctype_len;
    struct buf usual_name;
    struct buf prefixes;
    size_t nesting_entities;
    bool reached_root;
    bool root_has_data;
    bool is_childless;
    XML_Parser parser;
};

static void prolog_done(struct prolog *p)
{
    buf_done(&p->encoding);
    buf_done(&p->record);
    buf_done(&p->text);
    buf_done(&p->usual_name);
    buf_done(&p->prefixes);
    if (p->parser)
        expat.XML_ParserFree(p->parser);
}

struct xml_document xml_document_of(const struct preamble *preamble)
{
    struct unpacker u = {.rest = buf_slice(&preamble->state)};
    struct xml_document d;

    d.root = unpack_bytes(&u);
    d.record = unpack_bytes(&u);
    d.usual_name = unpack_bytes(&u);
    d.encoding = unpack_bytes(&u);
    d.doctype = unpack_bytes(&u);
    d.prefixes = unpack_bytes(&u);
    return d;
}

static int find_root(const struct beginning *b, struct prolog *prolog, struct error *err)
{
    const char *const end = b->data.ptr + b->data.len;

    for (const char *p = b->data.ptr, *next; p < end; p = next) {
        next = *p == '<' ? xml_end_of_markup(p, end) : p + 1;
        if (!next)
            break;
        if (*p != '<' && !prolog->doctype && !xml_is_space(*p))
            return error_set(err, -EILSEQ,
                             "this is not XML, since text stands before the first element; remove that, or name the "
                             "real format with --input-format");
        if (*p != '<')
            continue;

        const struct slice name = xml_name_at(p + 1, next);
        if (slice_equal(name, SLICE("?xml")))
            prolog->declaration = slice_between(p, next);
        if (slice_equal(name, SLICE("!DOCTYPE")) && !prolog->doctype)
            prolog->doctype = p;
        if (p[1] != '!' && p[1] != '?') {
            prolog->root_tag = slice_between(p, next);
            prolog->root = name;
            prolog->doctype = prolog->doctype ? prolog->doctype : p;
            return 0;
        }
    }
    if (!b->complete || xml_is_blank(b->data))
        return -EAGAIN;
    return error_set(err, -EILSEQ, "the XML ends before its root element; run again when the file is whole");
}

static struct slice declared_encoding(struct slice declaration)
{
    const char *p = declaration.len > 0 ? memmem(declaration.ptr, declaration.len, "encoding", 8) : NULL;

    if (!p)
        return SLICE("");
    p += 8 + strspn(p + 8, " \t\r\n=\"'");

    const struct slice name = {p, strcspn(p, " \t\r\n\"'?/")};
    /* Text that says it is UTF-16 and can be read this far has been converted since. */
    return slice_is_word(name, "UTF-8") || slice_is_word(name, "UTF8") || strncasecmp(p, "UTF-16", 6) == 0 ? SLICE("")
                                                                                                           : name;
}

/* Appends the text in UTF-8 or, `back`, in the document's encoding. */
static bool recode(struct prolog *prolog, bool back, struct slice text, struct buf *out)
{
    const char *encoding = buf_text(&prolog->encoding);
    iconv_t recoder;

    if (!*encoding) {
        buf_add(out, text);
        return true;
    }
    if (!xml_recoder_open(back ? encoding : "UTF-8", back ? "UTF-8" : encoding, &recoder))
        return false;

    const bool done = xml_recode(recoder, text, out);
    (void)iconv_close(recoder);
    return done;
}

/* The walk takes a byte that looks like markup for markup. Encodings that shift between states would break that. */
static int check_encoding(struct prolog *prolog, struct error *err)
{
    const struct slice probe = SLICE("<a b='+-'/>\x1b$B\x0e!?\"[]");
    AUTO_BUF seen = {0};

    buf_add(&prolog->encoding, declared_encoding(prolog->declaration));
    if (recode(prolog, false, probe, &seen) && slice_equal(buf_slice(&seen), probe))
        return 0;
    return error_set(err, -EILSEQ,
                     "the XML declares the encoding %.40s, which tailrace cannot read; convert it to UTF-8, and mend "
                     "the declaration",
                     buf_text(&prolog->encoding));
}

static void on_entity(void *context, const char *name, int is_parameter, const char *value, int len, const char *base,
                      const char *system_id, const char *public_id, const char *notation)
{
    struct prolog *prolog = context;

    (void)name, (void)base, (void)system_id, (void)public_id, (void)notation;
    if (!is_parameter && value && memchr(value, '&', (size_t)len) && ++prolog->nesting_entities > NESTING_ENTITIES_MAX)
        (void)expat.XML_StopParser(prolog->parser, false);
}

static void on_root(void *context, const char *name, const char **attributes)
{
    struct prolog *prolog = context;

    (void)name;
    prolog->reached_root = true;
    for (size_t count = 0; *attributes && count < PREFIXES_MAX; attributes += 2) {
        prolog->root_has_data |= strncmp(attributes[0], "xmlns", 5) != 0 && strncmp(attributes[0], "xsi:", 4) != 0;
        if (strncmp(attributes[0], "xmlns:", 6) == 0) {
            pack_bytes(&prolog->prefixes, slice_of(attributes[0]));
            pack_bytes(&prolog->prefixes, slice_of(attributes[1]));
            count++;
        }
    }
}

static int check_prolog(struct prolog *prolog, struct error *err)
{
    bool recoded = recode(prolog, false, slice_between(prolog->doctype, prolog->root_tag.ptr), &prolog->text);

    prolog->doctype_len = prolog->text.len;
    recoded = recoded && recode(prolog, false, prolog->root_tag, &prolog->text);
    prolog->parser = xml_parser_new(prolog);
    if (!prolog->parser || prolog->text.failed)
        return error_memory(err);
    expat.XML_SetEntityDeclHandler(prolog->parser, on_entity);
    expat.XML_SetElementHandler(prolog->parser, on_root, NULL);

    const struct slice text = buf_slice(&prolog->text);
    const enum XML_Error error = recoded ? xml_parse(prolog->parser, &text, 1) : XML_ERROR_INVALID_TOKEN;
    if (prolog->reached_root)
        return 0;
    if (prolog->nesting_entities > NESTING_ENTITIES_MAX)
        return error_set(err, -EILSEQ, "more than the limit of %d entities refer to others; write their text out",
                         NESTING_ENTITIES_MAX);
    return error_set(err, -EILSEQ, "before the first record, %s", xml_explain(error));
}

static int find_usual_name(const struct beginning *b, struct prolog *prolog)
{
    const struct xml_document document = {.root = prolog->root};
    const char *const end = b->data.ptr + MIN(b->data.len, b->used + LOOKED_AT);
    struct xml_walk w = {.document = &document, .place = b->context};

    for (const char *p = b->data.ptr + b->used; p; p = w.inside.token ? xml_walk_item(&w, p, end) : NULL) {
        p = xml_walk_between(&w, p, end);
        if (w.inside.record_id) {
            (void)recode(prolog, false, xml_name_at(p + 1, end), &prolog->usual_name);
            return 0;
        }
    }
    prolog->is_childless = w.place < XML_IN_ROOT;
    return b->complete || prolog->is_childless || b->data.len >= b->used + LOOKED_AT ? 0 : -EAGAIN;
}

int xml_begin(struct beginning *b, struct preamble *ret, struct error *err)
{
    const struct settings *s = ret->options->settings;
    const char *wanted = s->xml_input_record ? s->xml_input_record : s->xml_record;
    CLEANUP(prolog_done) struct prolog prolog = {0};
    const int r = find_root(b, &prolog, err);

    if (r < 0)
        return r;
    /* With --input-encoding the text is UTF-8 by now, whatever it says of itself. */
    if (xml_load_expat(err) < 0 || (!s->input_encoding && check_encoding(&prolog, err) < 0) ||
        check_prolog(&prolog, err) < 0)
        return error_code(err);
    if (wanted && strcmp(wanted, "*") != 0 && !recode(&prolog, true, slice_of(wanted), &prolog.record))
        return error_set(err, -EILSEQ, "no element can be called %s in this encoding; check --xml-record", wanted);

    const struct slice tag = prolog.root_tag;
    b->used = (size_t)(tag.ptr - b->data.ptr);
    if (!slice_equal(prolog.root, buf_slice(&prolog.record))) {
        b->used += tag.len;
        b->context = tag.ptr[tag.len - 2] == '/' ? XML_AFTER_ROOT : XML_IN_ROOT;
    }
    if (wanted && prolog.record.len > 0)
        buf_add_text(&prolog.usual_name, wanted);
    else if (find_usual_name(b, &prolog) < 0)
        return -EAGAIN;
    if (!wanted && prolog.root_has_data && prolog.is_childless)
        return error_set(err, -EILSEQ,
                         "the root <%.*s> has attributes and no elements; if it is the record, add --xml-record %.*s, "
                         "and if the file is just empty, name its records with that option",
                         SLICE_ARG(prolog.root), SLICE_ARG(prolog.root));
    if (!memchr(b->data.ptr, '\n', b->data.len) && memchr(b->data.ptr, '\r', b->data.len - 1))
        ret->line_end = '\r';

    pack_bytes(&ret->state, prolog.root);
    pack_bytes(&ret->state, buf_slice(&prolog.record));
    pack_bytes(&ret->state, buf_slice(&prolog.usual_name));
    pack_bytes(&ret->state,
               (struct slice){buf_text(&prolog.encoding), prolog.encoding.len + (prolog.encoding.len > 0)});
    pack_bytes(&ret->state, (struct slice){prolog.text.ptr, prolog.doctype_len});
    pack_bytes(&ret->state, buf_slice(&prolog.prefixes));
    return ret->state.failed || prolog.record.failed || prolog.usual_name.failed || prolog.prefixes.failed
               ? error_memory(err)
               : 0;
}
