/* What the options about formats come to. Each belongs to some formats, and is an error with the others. */
#include "engine/framing.h"
#include "format/logs/pattern.h"

static int open_charset(const char *name, const char *option, struct charset *charset, const struct charset **ret,
                        struct error *err)
{
    const int r = name ? charset_open(charset, name, option, err) : 0;

    *ret = r > 0 ? charset : NULL;
    return MIN(r, 0);
}

static int settle_input_format(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const struct format **format = &job->source.format;
    const struct format *by_pattern = format_by_word(SLICE("pattern"));

    if (s->input_format && format_by_name(s->input_format, FORMAT_READ, format, err) < 0)
        return error_code(err);
    if (s->pattern && *format && *format != format_default() && *format != by_pattern)
        return error_usage(err, "--pattern takes lines apart, and --input-format %s has its own fields; choose one",
                           (*format)->name);
    if (!s->pattern && *format == by_pattern)
        return error_usage(err, "--input-format pattern needs one; add --pattern");
    *format = s->pattern ? by_pattern : *format;

    /* Read as lines, the bytes would not stay as they are. */
    if (!*format && job->format && job->format->is_raw && s->fields.count == 0)
        *format = job->format;
    return s->pattern ? pattern_open(s->pattern, &job->pattern, err) : 0;
}

static int check_footer(const struct job *job, struct error *err)
{
    CLEANUP(converter_done) struct converter converter = {0};
    const struct settings *s = job->settings;
    const char *const texts[] = {s->header, s->footer, s->separator, s->line_end};
    AUTO_BUF unused = {0};

    for (size_t i = 0; job->encoding && i < COUNT_OF(texts); i++) {
        if (texts[i] && !charset_encode(job->encoding, &converter, slice_of(texts[i]), &unused))
            return error_usage(err, "\"%s\" has a character that %s lacks; change it, or --encoding", texts[i],
                               job->encoding->name);
    }
    return 0;
}

int job_open_formats(struct job *job, struct error *err)
{
    const struct settings *s = job->settings;
    const int joins = multiline_open(&job->multiline, s, err);

    if (joins < 0 || settle_input_format(job, err) < 0 ||
        open_charset(s->input_encoding, "input-encoding", &job->charsets[0], &job->source.encoding, err) < 0 ||
        open_charset(s->encoding, "encoding", &job->charsets[1], &job->encoding, err) < 0 || check_footer(job, err) < 0)
        return error_code(err);
    if (s->quote && strchr(s->separator ? "\r\n" : ",\t\r\n", s->quote[0]))
        return error_usage(err, "--quote cannot be the separator or a line end; choose another");
    if (s->separator && (strpbrk(s->separator, "\r\n") || strchr(s->separator, s->quote ? s->quote[0] : '"')))
        return error_usage(err, "--separator cannot hold a quote or a line end; choose another");
    if (s->input_quote && strlen(s->input_quote) != 1 && strcmp(s->input_quote, "none") != 0)
        return error_usage(err, "--input-quote takes one byte, or none");
    job->format_options.multiline = joins ? &job->multiline : NULL;
    job->format_options.pattern = job->pattern;
    job->format_options.encoding_name = job->encoding ? job->encoding->name : NULL;
    job->format_options.schema = job->selection.schema;
    return format_settle(job->source.format, job->format ? job->format : job->source.format, &job->selection,
                         &job->arena, err);
}

int job_check_format_options(const struct job *job, const struct format *format, enum format_use use, struct error *err)
{
    const struct option_row *option;

    for (size_t i = 0; (option = option_at(i)); i++) {
        const char *formats = use == FORMAT_READ ? option->input_formats : option->output_formats;

        if (formats && settings_has(job->settings, option) && !format_is_among(format, formats))
            return error_usage(err, "--%s is not for %s %s, only for: %s; remove it, or choose with --%sformat",
                               option->name, format->name, use == FORMAT_READ ? "input" : "output", formats,
                               use == FORMAT_READ ? "input-" : "");
    }
    return 0;
}

int job_settle_format(struct job *job, const struct format *stored, struct error *err)
{
    const struct settings *s = job->settings;

    job->format = job->format ? job->format : stored ? stored : format_default();
    if (!format_encoder(job->format))
        job->format = format_by_word(SLICE("jsonl"));
    job->selection.encoder_copies_json = job->format->copies_json;
    job->format_options.copies_bytes = job->format->is_raw;
    if (job->format->is_binary && (s->encoding || s->header || s->footer))
        return error_usage(err, "--%s is for text, and %s is not; remove it",
                           s->encoding ? "encoding"
                           : s->header ? "header"
                                       : "footer",
                           job->format->name);
    if (job->format->is_for_excel && s->quoting == QUOTING_NEVER)
        return error_usage(err, "%s needs quotes to keep formulas as text; remove --quoting never", job->format->name);
    if (job->in_place && framing_has_footer(job))
        return error_usage(
            err,
            "a file with a footer is not valid until it ends, so %s cannot grow in place; put {id} in the name instead",
            s->footer ? "one with --footer" : job->format->name);
    return job_check_format_options(job, job->format, FORMAT_WRITE, err);
}
