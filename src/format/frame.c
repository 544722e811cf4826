#include "format/frame.h"

#include "base/pack.h"
#include "format/csv/dialect.h"
#include "format/xml/xml.h"

static void add_column_name(struct csv_dialect dialect, struct slice name, struct buf *out)
{
    const char special[] = {dialect.separator, dialect.quote, ',', ';', '|', '\t', '\n', '\r', '\0'};
    bool needs_quotes = false;

    for (size_t i = 0; i < name.len && dialect.has_quotes; i++)
        needs_quotes |= strchr(special, name.ptr[i]) != NULL;
    buf_append(out, &dialect.quote, needs_quotes);
    for (size_t i = 0; i < name.len; i++) {
        buf_append(out, &dialect.quote, needs_quotes && name.ptr[i] == dialect.quote);
        buf_add_char(out, name.ptr[i]);
    }
    buf_append(out, &dialect.quote, needs_quotes);
}

static void add_table_header(const struct preamble *preamble, struct buf *out)
{
    const struct settings *s = preamble->options->settings;
    const struct csv_dialect dialect = csv_dialect_of(preamble);

    for (struct unpacker u = {.rest = csv_packed_names(preamble)};
         !s->input_no_header && s->columns.count == 0 && u.rest.len > 0 && !u.bad;) {
        add_column_name(dialect, unpack_bytes(&u), out);
        buf_append(out, &dialect.separator, u.rest.len > 0);
        buf_append(out, " ", u.rest.len > 0 && dialect.padded);
    }
}

static void add_prefixes(struct slice packed, struct buf *out)
{
    for (struct unpacker u = {.rest = packed}; u.rest.len > 0 && !u.bad;) {
        const struct slice name = unpack_bytes(&u);
        const struct slice value = unpack_bytes(&u);

        buf_printf(out, " %.*s=\"", SLICE_ARG(name));
        for (size_t i = 0; i < value.len; i++)
            buf_printf(out, strchr("&<\"", value.ptr[i]) ? "&#%d;" : "%c", value.ptr[i]);
        buf_add_char(out, '"');
    }
}

static void add_xml_frame(const struct preamble *preamble, struct buf *header, struct buf *footer)
{
    const struct xml_document d = xml_document_of(preamble);

    if (d.encoding.len > 0)
        buf_printf(header, "<?xml version=\"1.0\" encoding=\"%s\"?>", d.encoding.ptr);
    buf_add(header, d.doctype);

    /* The root may be the one record. */
    const struct slice root = slice_equal(d.root, d.record) ? SLICE("rejects") : d.root;
    buf_printf(header, "<%.*s", SLICE_ARG(root));
    add_prefixes(d.prefixes, header);
    buf_add_char(header, '>');
    buf_printf(footer, "</%.*s>", SLICE_ARG(root));
}

void frame_add(const struct format *format, const struct preamble *preamble, struct buf *header, struct buf *footer)
{
    if (preamble->state.len == 0)
        return;
    if (format->is_xml)
        add_xml_frame(preamble, header, footer);
    else if (format_is_among(format, "csv tsv excel-csv"))
        add_table_header(preamble, header);
}
