#include "sink/rejects.h"

#include "base/json.h"
#include "format/frame.h"

#define FIELD_NAME_SHOWN 200
/* Each reject repeats it. */
#define HEADER_MAX (8 * KIB)
#define TEXT_ORIGINAL_MAX (2 * MIB)

void reject_add_reason(const struct row *row, struct buf *out)
{
    if (row->problem_field && row->problem_field->len <= FIELD_NAME_SHOWN) {
        buf_add_text(out, "field \"");
        buf_add(out, *row->problem_field);
        buf_add_text(out, "\": ");
    }
    buf_add_text(out, row->problem);
}

void reject_add_text(struct slice bytes, struct buf *out)
{
    AUTO_BUF ascii = {0};

    if (scanner()->is_utf8(bytes)) {
        json_text()->add_string(out, bytes);
        return;
    }
    for (size_t i = 0; i < bytes.len; i++)
        buf_printf(&ascii, bytes.ptr[i] & 0x80 ? "%%%02X" : "%c", (unsigned char)bytes.ptr[i]);
    out->failed |= ascii.failed;
    if (!ascii.failed)
        json_text()->add_string(out, buf_slice(&ascii));
}

void reject_add_frame(const struct format *format, const struct preamble *preamble, struct buf *out)
{
    AUTO_BUF header = {0};
    AUTO_BUF footer = {0};

    frame_add(format, preamble, &header, &footer);
    out->failed |= header.failed || footer.failed;
    if (header.len > 0)
        buf_add_text(out, header.len > HEADER_MAX ? ",\"header\":null" : ",\"header\":");
    if (header.len > 0 && header.len <= HEADER_MAX)
        reject_add_text(buf_slice(&header), out);
    if (footer.len > 0) {
        buf_add_text(out, ",\"footer\":");
        reject_add_text(buf_slice(&footer), out);
    }
}

static void add_head(const struct origin *origin, struct slice reason, struct buf *out)
{
    AUTO_BUF source = {0};

    buf_add_text(&source, origin->names->shown);
    out->failed |= source.failed;
    if (out->failed)
        return;
    buf_add_text(out, "{\"source\":");
    reject_add_text(buf_slice(&source), out);
    buf_add_text(out, ",\"line\":");
    buf_add_number(out, origin->line, 1);
    buf_add_text(out, ",\"offset\":");
    buf_add_number(out, origin->offset, 1);
    buf_add_text(out, ",\"reason\":");
    reject_add_text(reason, out);
    buf_add(out, origin->frame);
}

void reject_add(const struct origin *origin, struct slice reason, struct slice original, struct buf *out)
{
    struct long_reject bytes;

    /* Escaping can make text six times as long. */
    if (original.len <= TEXT_ORIGINAL_MAX && scanner()->is_utf8(original)) {
        add_head(origin, reason, out);
        buf_add_text(out, ",\"original\":");
        json_text()->add_string(out, original);
        buf_add_text(out, "}\n");
        return;
    }
    long_reject_begin(&bytes, origin, reason, out);
    long_reject_more(&bytes, original, out);
    long_reject_end(&bytes, out);
}

void long_reject_begin(struct long_reject *r, const struct origin *origin, struct slice reason, struct buf *out)
{
    r->carried = 0;
    add_head(origin, reason, out);
    buf_add_text(out, ",\"original_base64\":\"");
}

void long_reject_more(struct long_reject *r, struct slice bytes, struct buf *out)
{
    for (; r->carried > 0 && r->carried < 3 && bytes.len > 0; bytes = slice_from(bytes, 1))
        r->carry[r->carried++] = bytes.ptr[0];
    if (r->carried > 0 && r->carried < 3)
        return;
    buf_add_base64(out, (struct slice){r->carry, r->carried});
    r->carried = bytes.len % 3;
    buf_add_base64(out, (struct slice){bytes.ptr, bytes.len - r->carried});
    memcpy(r->carry, bytes.ptr + bytes.len - r->carried, r->carried);
}

void long_reject_end(struct long_reject *r, struct buf *out)
{
    buf_add_base64(out, (struct slice){r->carry, r->carried});
    buf_add_text(out, "\"}\n");
}
