#include "base/suggest.h"
#include "config/settings.h"

#define OPTION(name_, field, type_, argument_) \
    .name = (name_), .offset = offsetof(struct settings, field), .type = (type_), .argument = (argument_)

static const struct option_row options[] = {
    {OPTION("input", inputs, OPTION_TEXTS, "INPUT"), .section = "Input",
     .help = "A file, a folder, a glob, or - for standard input, which is the default."},
    {OPTION("input-format", input_format, OPTION_TEXT, "FORMAT"), .shapes_output = true,
     .help = "lines, jsonl, json, csv, tsv or xml. By default each file's extension decides, and an unknown one means "
             "lines."},
    {OPTION("on-error", on_error, OPTION_CHOICE, "reject|fail"), .preset = "reject",
     .help = "Whether a bad record goes to ROOT/_rejects/ or stops the run."},
    {OPTION("rate", rate, OPTION_NUMBER, "N"), .min = 1, .help = "Read at most N records a second, spread evenly."},

    {OPTION("output", output, OPTION_TEXT, "TEMPLATE"), .section = "Output", .letter = 'o',
     .help = "Where records land: a path with placeholders, or - for standard output."},
    {OPTION("format", format, OPTION_TEXT, "FORMAT"),
     .help = "The output's format. By default its extension decides, and an unknown one means the input's."},
    {OPTION("compress", compress, OPTION_TEXT, "CODEC"),
     .help = "gzip, zstd, lz4, xz, bzip2, zlib or none. By default the output's extension decides."},
    {OPTION("level", level, OPTION_NUMBER, "N"), .min = 1, .max = 99,
     .help = "The compression level: 1 to 19 for zstd, 1 to 12 for lz4, and 1 to 9 for the others. The default is 1, "
             "the fastest, but 9 for bzip2."},
    {OPTION("if-exists", if_exists, OPTION_CHOICE, "fail|number|overwrite"),
     .help = "What to do when a name is taken. The default is number for a name with placeholders but no {id}, and "
             "otherwise fail."},
    {OPTION("worker", worker, OPTION_TEXT, "NAME"), .help = "The value of {worker}. The default is the host name."},

    {OPTION("fields", fields, OPTION_NAMES, "NAME,..."), .section = "Fields", .shapes_output = true,
     .help = "Write only these fields, in this order. A dotted name reaches into nested objects."},
    {OPTION("drop", drop, OPTION_NAMES, "NAME,..."), .shapes_output = true, .help = "Leave these fields out."},
    {OPTION("set", set, OPTION_TEXTS, "NAME=TEMPLATE"), .shapes_output = true,
     .help = "Add or replace a field. May be repeated."},
    {OPTION("time-format", time_format, OPTION_TEXT, "FORMAT"), .shapes_output = true,
     .help =
         "How times are spelled, such as %d/%m/%Y %H:%M. RFC 3339, its common variants and epoch numbers need none."},
    {OPTION("time-zone", time_zone, OPTION_TEXT, "ZONE"), .shapes_output = true,
     .help = "The zone, such as Europe/Berlin, of times that name no offset and of {.field:%H}. The default is UTC."},

    {OPTION("xml-record", xml_record, OPTION_TEXT, "NAME"), .section = "XML", .shapes_output = true,
     .help = "The element of a record. By default each child of the root is read, and written as record."},
    {OPTION("xml-input-record", xml_input_record, OPTION_TEXT, "NAME"), .shapes_output = true,
     .help = "The element to read, if it is not the one to write. * means each child of the root."},
    {OPTION("xml-root", xml_root, OPTION_TEXT, "NAME"), .shapes_output = true,
     .help = "The root element of written files. The default is records."},
    {OPTION("xml-text", xml_text, OPTION_SWITCH, NULL), .shapes_output = true,
     .help = "Read each element as its text, markup and all, into the field message."},

    {OPTION("roll-size", roll_size, OPTION_SIZE, "SIZE"), .section = "Rolling",
     .help = "End a file once it holds this many bytes. With {id} in the name the default is 128M. 0 means never."},
    {OPTION("roll-count", roll_count, OPTION_NUMBER, "N"), .help = "End a file after N records."},
    {OPTION("roll-time", roll_time, OPTION_DURATION, "TIME"),
     .help =
         "End a file this long after its first record. With {id} in the name and a pipe as input the default is 5m. "
         "0 means never."},
    {OPTION("roll-idle", roll_idle, OPTION_DURATION, "TIME"), .help = "End a file this long after its last record."},

    {OPTION("commit-interval", commit_interval, OPTION_DURATION, "TIME"), .section = "Resources", .preset = "1s",
     .help = "How often progress is made durable and finished files are published."},
    {OPTION("memory", memory, OPTION_SIZE, "SIZE"), .min = 32 * MIB,
     .help = "A ceiling on memory, not a reservation. The default is 256M, or 16 times --max-record if that is more."},
    {OPTION("max-record", max_record, OPTION_SIZE, "SIZE"), .min = 16, .max = 256 * MIB,
     .help = "A longer record is rejected. The default is 16M, or a sixteenth of --memory if that is less."},
    {OPTION("threads", threads, OPTION_NUMBER, "N"), .min = 1, .max = 256,
     .help = "How many threads work on records. The default is one for each core and each 32M of --memory."},
    {OPTION("state", state, OPTION_TEXT, "DIR"), .help = "Keep the ledger here instead of in ROOT/.tailrace/."},
};

_Static_assert(COUNT_OF(options) <= OPTIONS_MAX, "settings.given is too short");

const struct option_row *option_at(size_t index)
{
    return index < COUNT_OF(options) ? &options[index] : NULL;
}

int option_find(const char *name, const char *dashes, const struct option_row **ret, struct error *err)
{
    struct suggestion nearest = {.typed = slice_of(name)};

    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (strcmp(name, options[i].name) == 0) {
            *ret = &options[i];
            return 0;
        }
        suggest_consider(&nearest, slice_of(options[i].name));
    }
    return error_usage(err, "unknown option %s%s; the nearest is %s%.*s", dashes, name, dashes,
                       SLICE_ARG(nearest.best));
}
