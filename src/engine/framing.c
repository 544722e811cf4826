#include "engine/framing.h"

#define COUNT_PLACEHOLDER "{count}"

static const char *line_end_of(const struct job *job)
{
    return job->settings->line_end ? job->settings->line_end : job->format->is_for_excel ? "\r\n" : "\n";
}

static bool add_converted(const struct job *job, struct slice text, struct buf *out)
{
    CLEANUP(converter_done) struct converter converter = {0};

    if (job->encoding)
        return charset_encode(job->encoding, &converter, text, out);
    buf_add(out, text);
    return true;
}

int framing_add_header(const struct job *job, const struct plan *plan, struct buf *out, struct error *err)
{
    const struct encoder *encoder = format_encoder(job->format);
    AUTO_BUF text = {0};

    if (job->encoding)
        buf_append(out, job->encoding->mark, job->encoding->mark_len);
    else if (job->format->is_for_excel)
        buf_add_text(out, "\xef\xbb\xbf");
    if (job->settings->header)
        buf_printf(&text, "%s%s", job->settings->header, line_end_of(job));
    if (encoder->add_header)
        encoder->add_header(plan, &text);
    out->failed |= text.failed;
    if (!add_converted(job, buf_slice(&text), out) && !out->failed)
        return error_set(err, -EDOM,
                         "the header has a character that %s lacks; choose another --encoding, or --drop that column",
                         job->encoding->name);
    return 0;
}

void framing_add_footer(const void *context, uint64_t records, struct buf *out)
{
    const struct job *job = context;
    const struct encoder *encoder = format_encoder(job->format);
    const char *footer = job->settings->footer;
    AUTO_BUF text = {0};

    if (encoder->add_footer)
        encoder->add_footer(&job->format_options, records, &text);
    for (const char *count; footer && (count = strstr(footer, COUNT_PLACEHOLDER));
         footer = count + strlen(COUNT_PLACEHOLDER))
        buf_printf(&text, "%.*s%ju", (int)(count - footer), footer, records);
    if (footer)
        buf_printf(&text, "%s%s", footer, line_end_of(job));
    out->failed |= text.failed;
    (void)add_converted(job, buf_slice(&text), out);
}

void framing_add_between(const struct job *job, struct slice line, struct buf *out)
{
    const struct encoder *encoder = format_encoder(job->format);
    AUTO_BUF text = {0};

    if (line.len > 0)
        buf_printf(&text, "%.*s%s", SLICE_ARG(line), line_end_of(job));
    else if (encoder->add_mark)
        encoder->add_mark(&job->format_options, &text);
    out->failed |= text.failed;
    (void)add_converted(job, buf_slice(&text), out);
}

bool framing_has_footer(const struct job *job)
{
    const struct encoder *encoder = format_encoder(job->format);
    AUTO_BUF sample = {0};

    /* Some formats have one only with certain options. */
    if (encoder->add_footer)
        encoder->add_footer(&job->format_options, 0, &sample);
    return job->settings->footer || job->format->is_columnar || sample.len > 0 || sample.failed;
}

void framing_convert(const struct job *job, struct converter *converter, struct rows *rows, size_t start,
                     struct buf *encoded, struct buf *work)
{
    size_t from = start;

    work->len = 0;
    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        if (row->problem)
            continue;

        const struct slice text = {encoded->ptr + from, row->end - from};
        from = row->end;
        if (text.len * job->encoding->unit > MAX(job->source.max_record, MIB) * 2)
            row_reject(row, "in the output's encoding it would be over twice --max-record; raise that", NULL);
        else if (!charset_encode(job->encoding, converter, text, work))
            row_reject(row,
                       scanner()->is_utf8(text)
                           ? "it has a character that the output's encoding lacks; choose another --encoding"
                           : not_utf8,
                       NULL);
        row->end = (uint32_t)(start + work->len);
    }
    encoded->len = start;
    buf_add(encoded, buf_slice(work));
}
