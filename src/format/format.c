#include "format/format.h"

#include "codec/codec.h"
#include "format/json/json.h"
#include "format/parquet/parquet.h"
#include "format/streams/streams.h"
#include "format/xml/xml.h"
#include "record/schema.h"

#define CODERS(name) .decoders = SIMD_TABLE(name##_decoder), .encoders = SIMD_TABLE(name##_encoder)

static const struct format formats[] = {
    {.name = "lines",
     .extensions = "log txt",
     .only_field = "message",
     .reads_lines = true,
     .is_plain_lines = true,
     CODERS(lines)},
    {.name = "jsonl", .extensions = "jsonl ndjson ldjson", .copies_json = true, CODERS(jsonl)},
    {.name = "json", .extensions = "json", .copies_json = true, CODERS(json)},
    {.name = "csv", .extensions = "csv", .is_table = true, CODERS(csv)},
    {.name = "tsv", .extensions = "tsv tab", .is_table = true, CODERS(tsv)},
    {.name = "parquet",
     .is_table = true,
     .is_columnar = true,
     .is_binary = true,
     .encoders = SIMD_TABLE(parquet_encoder)},
    {.name = "xml", .extensions = "xml", .is_xml = true, CODERS(xml)},
    {.name = "dataflow-xml",
     .is_xml = true,
     .decoders = SIMD_TABLE(xml_decoder),
     .encoders = SIMD_TABLE(dataflow_xml_encoder)},
    {.name = "excel-csv",
     .is_table = true,
     .is_for_excel = true,
     .decoders = SIMD_TABLE(csv_decoder),
     .encoders = SIMD_TABLE(excel_encoder)},
    {.name = "raw", .only_field = "message", .is_raw = true, .is_binary = true, CODERS(raw)},
    {.name = "pattern", .reads_lines = true, .decoders = SIMD_TABLE(pattern_decoder)},
    {.name = "logfmt", .extensions = "logfmt", .decoders = SIMD_TABLE(logfmt_decoder)},
    {.name = "cri", .reads_lines = true, .has_pieces = true, .decoders = SIMD_TABLE(cri_decoder)},
    {.name = "docker", .reads_lines = true, .has_pieces = true, .decoders = SIMD_TABLE(docker_decoder)},
    {.name = "streams-csv", .is_table = true, CODERS(streams_csv)},
    {.name = "streams-txt", .is_table = true, CODERS(streams_txt)},
    {.name = "streams-bin", .is_table = true, .is_binary = true, CODERS(streams_bin)},
    {.name = "streams-line", .encoders = SIMD_TABLE(streams_line_encoder)},
    {.name = "streams-block", .is_binary = true, .encoders = SIMD_TABLE(streams_block_encoder)},
};

/* As input. One that is the name of a format can be written. */
static const char unsupported[] = "parquet avro orc xlsx xls zip tar tgz";

const struct format *format_default(void)
{
    return &formats[0];
}

static bool is_among(struct slice word, const char *words)
{
    while (words && *words) {
        const size_t len = strcspn(words, " ");

        if (len == word.len && strncasecmp(words, word.ptr, len) == 0)
            return true;
        words += len + (words[len] == ' ');
    }
    return false;
}

const struct format *format_by_word(struct slice extension)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (slice_is_word(extension, formats[i].name) || is_among(extension, formats[i].extensions))
            return &formats[i];
    }
    return NULL;
}

static const struct format *format_by_extension(struct slice extension)
{
    const struct format *format = format_by_word(extension);

    return format && is_among(extension, format->extensions) ? format : NULL;
}

bool format_is_among(const struct format *format, const char *names)
{
    return is_among(slice_of(format->name), names);
}

static bool serves(const struct format *format, enum format_use use)
{
    return use == FORMAT_READ ? format->decoders[0] != NULL : format->encoders[0] != NULL;
}

int format_by_name(const char *name, enum format_use use, const struct format **ret, struct error *err)
{
    AUTO_BUF known = {0};

    *ret = format_by_word(slice_of(name));
    if (*ret && serves(*ret, use))
        return 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (serves(&formats[i], use))
            buf_printf(&known, "%s%s", known.len > 0 ? "|" : "", formats[i].name);
    }
    return error_usage(err, "--%sformat needs one of %s, not \"%s\"", use == FORMAT_READ ? "input-" : "",
                       buf_text(&known), name);
}

int format_settle(const struct format *input, const struct format *output, struct selection *selection,
                  struct arena *arena, struct error *err)
{
    const int r = streams_settle(input, output, selection, arena, err);

    if (output && output->is_columnar)
        selection->schema = schema_with_times(selection->schema, selection->route, arena);
    return r;
}

/* Takes the last extension off, or returns an empty slice. */
static struct slice take_extension(struct slice *name)
{
    const char *dot = name->len > 1 ? memrchr(name->ptr + 1, '.', name->len - 1) : NULL;

    if (!dot)
        return SLICE("");

    const struct slice extension = slice_between(dot + 1, name->ptr + name->len);
    name->len -= extension.len + 1;
    return extension;
}

static struct slice without_rotation(struct slice name)
{
    size_t start = name.len;

    for (size_t i = name.len; i > 0 && (is_digit(name.ptr[i - 1]) || strchr(".-_", name.ptr[i - 1])); i--) {
        if (!is_digit(name.ptr[i - 1]))
            start = i - 1;
    }
    return (struct slice){name.ptr, start};
}

struct name_parts format_split_name(struct slice name)
{
    struct slice rest = name;
    struct slice extension = take_extension(&rest);
    struct name_parts parts = {.codec = codec_by_extension(extension)};

    name = parts.codec ? rest : name;
    parts.stem_len = name.len;
    rest = name;
    extension = take_extension(&rest);
    parts.format = format_by_extension(extension);
    if (parts.format || is_among(extension, unsupported)) {
        parts.stem_len = rest.len;
    } else {
        /* The stem keeps a rotation's suffix, which is all that tells the generations apart. */
        rest = without_rotation(name);
        extension = take_extension(&rest);
        parts.format = format_by_extension(extension);
    }
    if (is_among(extension, unsupported))
        parts.unsupported = extension;
    return parts;
}

void format_number_name(const char *name, uint64_t number, struct buf *out)
{
    const char *base = basename(name);
    const char *end = name + strlen(name);
    const char *dot = *base ? strrchr(base + 1, '.') : NULL;

    if (dot && codec_by_extension(slice_of(dot + 1))) {
        const char *before = memrchr(base + 1, '.', (size_t)(dot - base - 1));

        dot = before ? before : dot;
    }
    buf_add(out, slice_between(name, dot ? dot : end));
    if (number > 0)
        buf_printf(out, ".%ju", number);
    buf_add_text(out, dot ? dot : end);
}
