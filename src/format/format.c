#include "format/format.h"

#include "codec/codec.h"
#include "format/json/json.h"
#include "format/xml/xml.h"

#define CODERS(name) .decoders = SIMD_TABLE(name##_decoder), .encoders = SIMD_TABLE(name##_encoder)

static const struct format formats[] = {
    {.name = "lines", .extensions = "log txt", .only_field = "message", .is_plain_lines = true, CODERS(lines)},
    {.name = "jsonl", .extensions = "jsonl ndjson ldjson", .copies_json = true, CODERS(jsonl)},
    {.name = "json", .extensions = "json", .copies_json = true, CODERS(json)},
    {.name = "csv", .extensions = "csv", .is_table = true, CODERS(csv)},
    {.name = "tsv", .extensions = "tsv tab", .is_table = true, CODERS(tsv)},
    {.name = "xml", .extensions = "xml", .is_xml = true, CODERS(xml)},
    {.name = "dataflow-xml",
     .extensions = "",
     .is_xml = true,
     .decoders = SIMD_TABLE(xml_decoder),
     .encoders = SIMD_TABLE(dataflow_xml_encoder)},
};

static const char unsupported[] = "parquet avro orc xlsx xls zip tar tgz";

const struct format *format_default(void)
{
    return &formats[0];
}

static bool is_among(struct slice word, const char *words)
{
    while (*words) {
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

int format_by_name(const char *name, const char *option, const struct format **ret, struct error *err)
{
    AUTO_BUF known = {0};

    *ret = format_by_word(slice_of(name));
    if (*ret)
        return 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        buf_printf(&known, "%s%s", i > 0 ? "|" : "", formats[i].name);
    return error_usage(err, "--%s needs one of %s, not \"%s\"", option, buf_text(&known), name);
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
    parts.format = format_by_word(extension);
    if (parts.format || is_among(extension, unsupported)) {
        parts.stem_len = rest.len;
    } else {
        /* The stem keeps a rotation's suffix, which is all that tells the generations apart. */
        rest = without_rotation(name);
        extension = take_extension(&rest);
        parts.format = format_by_word(extension);
    }
    if (is_among(extension, unsupported))
        parts.unsupported = extension;
    return parts;
}
