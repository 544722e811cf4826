#include "base/suggest.h"
#include "config/settings.h"

#define OPTION(name_, field, type_, argument_) \
    .name = (name_), .offset = offsetof(struct settings, field), .type = (type_), .argument = (argument_)

#define TABLES "csv tsv excel-csv"

static const struct option_row options[] = {
    {OPTION("input", inputs, OPTION_TEXTS, "INPUT"), .section = "Input",
     .help = "A file, a folder, a glob, or - for standard input, which is the default."},
    {OPTION("input-format", input_format, OPTION_TEXT, "FORMAT"), .shapes_output = true,
     .help = "lines, jsonl, json, csv, tsv, xml, logfmt, cri, docker, raw or streams-*. By default each file's "
             "extension decides, and an unknown one means lines."},
    {OPTION("include", include, OPTION_TEXTS, "GLOB"),
     .help = "Of a folder or an archive, read only files whose name matches. With a slash it is for the path below "
             "the INPUT. May be repeated."},
    {OPTION("exclude", exclude, OPTION_TEXTS, "GLOB"),
     .help = "Pass over files and folders that match. May be repeated."},
    {OPTION("match", match, OPTION_TEXT, "REGEX"), .help = "Read only files whose whole name matches."},
    {OPTION("order", order, OPTION_CHOICE, "name|oldest"),
     .help = "Read one file after another, by name or by modification time. The default is name, but followed files "
             "take turns."},
    {OPTION("start", start, OPTION_CHOICE, "beginning|end|new"), .preset = "beginning",
     .help = "For the files that are there at the first start: read all of them, only what is added to them, or none "
             "of them."},
    {OPTION("on-error", on_error, OPTION_CHOICE, "reject|fail|reject-input"), .preset = "reject",
     .help = "Whether a bad record goes to ROOT/_rejects/, stops the run, or takes all of its file to the rejects."},

    {OPTION("follow", follow, OPTION_SWITCH, NULL), .section = "Live input",
     .help = "Keep reading files as they grow, rotate and appear."},
    {OPTION("watch", watch, OPTION_SWITCH, NULL),
     .help = "Keep taking the files that arrive in a drop folder, each once its writer has finished."},
    {OPTION("settle", settle, OPTION_DURATION, "TIME"), .preset = "5s",
     .help = "An arrival or a rotated log that has been quiet this long is finished."},
    {OPTION("move-input-to", move_input_to, OPTION_TEXT, "DIR"),
     .help = "Move each input here once all of it is published."},
    {OPTION("delete-input", delete_input, OPTION_SWITCH, NULL),
     .help = "Delete each input once all of it is published."},

    {OPTION("group", group, OPTION_TEXT, "NAME"), .section = "Kafka",
     .help = "The consumer group of a kafka://BROKERS/TOPIC input. Its members share out the partitions."},
    {OPTION("stop-at-end", stop_at_end, OPTION_SWITCH, NULL),
     .help = "End the run where the topic ends now, instead of waiting for more."},
    {OPTION("tombstones", tombstones, OPTION_CHOICE, "keep|skip|reject"), .preset = "keep",
     .help = "Whether a message without a value is a record with no fields of its own, nothing, or a bad record."},
    {OPTION("kafka-config", kafka_config, OPTION_TEXT, "FILE"),
     .help = "A file of librdkafka's settings, such as those for TLS and SASL, with a NAME=VALUE on each line."},
    {OPTION("kafka-option", kafka_options, OPTION_TEXTS, "NAME=VALUE"), .may_be_secret = true,
     .help = "One of librdkafka's settings. It wins over the file. May be repeated."},

    {OPTION("multiline-start", multiline_start, OPTION_TEXT, "REGEX"), .shapes_output = true,
     .section = "Records of several lines", .help = "A line that matches starts a record, and others continue it."},
    {OPTION("multiline-continue", multiline_continue, OPTION_TEXT, "REGEX"), .shapes_output = true,
     .help = "A line that matches continues a record."},
    {OPTION("multiline-prefix", multiline_prefix, OPTION_ESCAPED, "TEXT"), .shapes_output = true, .min = 1,
     .help = "A line that begins so, as with \\t, continues a record."},
    {OPTION("multiline-join", multiline_join, OPTION_ESCAPED, "TEXT"), .shapes_output = true,
     .help = "What goes between the lines. The default is \\n."},
    {OPTION("multiline-timeout", multiline_timeout, OPTION_DURATION, "TIME"), .preset = "1s",
     .help = "On live input, a record ends after this much silence."},

    {OPTION("rate", rate, OPTION_NUMBER, "N"), .section = "Load", .min = 1,
     .help = "Read at most N records a second, spread evenly."},
    {OPTION("adaptive", adaptive, OPTION_SWITCH, NULL),
     .help = "Begin at --rate, then slow down when commits take longer, and speed up when they do not."},
    {OPTION("max-in-flight", max_in_flight, OPTION_NUMBER, "N"), .min = 1,
     .help = "Have at most N records on their way to a commit."},

    {OPTION("output", output, OPTION_TEXT, "TEMPLATE"), .section = "Output", .letter = 'o',
     .help = "Where records land: a path with placeholders, or - for standard output."},
    {OPTION("format", format, OPTION_TEXT, "FORMAT"),
     .help = "lines, jsonl, json, csv, tsv, excel-csv, parquet, xml, dataflow-xml, raw or streams-*. By default the "
             "output's extension decides, and an unknown one means the input's."},
    {OPTION("compress", compress, OPTION_TEXT, "CODEC"),
     .help = "gzip, zstd, lz4, xz, bzip2, zlib or none. By default the output's extension decides. Parquet takes "
             "zstd, which is its default, snappy, gzip, lz4 or none."},
    {OPTION("level", level, OPTION_NUMBER, "N"), .min = 1, .max = 99,
     .help = "The compression level: 1 to 19 for zstd, 1 to 12 for lz4, and 1 to 9 for the others. The default is 1, "
             "the fastest, but 9 for bzip2."},
    {OPTION("if-exists", if_exists, OPTION_CHOICE, "fail|number|overwrite|append"),
     .help = "What to do when a name is taken. The default is number for a name with placeholders but no {id}, and "
             "otherwise fail."},
    {OPTION("in-place", in_place, OPTION_SWITCH, NULL),
     .help =
         "Grow each file under its final name, so that tail -F works. Otherwise a file appears only when it is whole."},
    {OPTION("write-empty", write_empty, OPTION_SWITCH, NULL),
     .help =
         "Write a file even if a run has no records, or where each input has its own, even if that input has none."},
    {OPTION("worker", worker, OPTION_TEXT, "NAME"), .help = "The value of {worker}. The default is the host name."},

    {OPTION("input-encoding", input_encoding, OPTION_TEXT, "NAME"), .section = "Reading formats", .shapes_output = true,
     .help = "The input's encoding, as iconv names it, if that is not UTF-8."},
    {OPTION("pattern", pattern, OPTION_TEXT, "REGEX"), .shapes_output = true,
     .help = "Take each line apart into the named groups, as in (?<level>\\w+). combined, syslog, rfc3164 and rfc5424 "
             "are built in."},
    {OPTION("as-text", as_text, OPTION_SWITCH, NULL), .shapes_output = true,
     .input_formats = "lines jsonl json xml dataflow-xml",
     .help = "Read each record as its text, into the field message: a value of json, an element of xml, or a line of "
             "any other file."},
    {OPTION("skip-rows", skip_rows, OPTION_NUMBER, "N"), .shapes_output = true, .max = 10000,
     .help = "Pass over this many lines at the start of each input."},
    {OPTION("input-separator", input_separator, OPTION_ESCAPED, "BYTE"), .shapes_output = true, .min = 1, .max = 1,
     .input_formats = TABLES " streams-csv", .help = "What parts the cells. By default the header shows it."},
    {OPTION("input-quote", input_quote, OPTION_ESCAPED, "BYTE|none"), .shapes_output = true, .min = 1,
     .input_formats = TABLES, .help = "What quotes a cell. The default is \"."},
    {OPTION("input-no-header", input_no_header, OPTION_SWITCH, NULL), .shapes_output = true, .input_formats = TABLES,
     .help = "The first row is a record, and the columns are column1, column2 and so on."},
    {OPTION("columns", columns, OPTION_NAMES, "NAME,..."), .input_formats = TABLES, .shapes_output = true,
     .help = "The first row is a record, and these are the columns. With --skip-rows 1 they replace a header."},
    {OPTION("ragged", ragged, OPTION_SWITCH, NULL), .shapes_output = true, .input_formats = TABLES,
     .help = "Take rows with too few cells, which are null, or too many, which are named by their number."},

    {OPTION("encoding", encoding, OPTION_TEXT, "NAME"), .section = "Writing formats", .shapes_output = true,
     .help = "The output's encoding, if that is not UTF-8. A record with a character that it lacks is rejected."},
    {OPTION("separator", separator, OPTION_ESCAPED, "TEXT"), .min = 1, .output_formats = TABLES " streams-csv",
     .shapes_output = true, .help = "What goes between cells."},
    {OPTION("quote", quote, OPTION_ESCAPED, "BYTE"), .min = 1, .max = 1, .output_formats = TABLES,
     .shapes_output = true, .help = "What quotes a cell. The default is \"."},
    {OPTION("quoting", quoting, OPTION_CHOICE, "needed|always|never|text"), .preset = "needed",
     .output_formats = TABLES " streams-csv", .shapes_output = true,
     .help = "Which cells have quotes. text is all but numbers and booleans. With never, a record that needs them is "
             "rejected."},
    {OPTION("line-end", line_end, OPTION_ESCAPED, "TEXT"),
     .output_formats = "lines jsonl json " TABLES " raw streams-line", .shapes_output = true,
     .help = "What ends each record, such as \\r\\n. It may be empty. The default is \\n, but nothing for raw."},
    {OPTION("spelling", spelling, OPTION_CHOICE, "keep|javascript"), .preset = "keep",
     .output_formats = "jsonl json " TABLES " raw", .shapes_output = true,
     .help = "Write numbers, escapes and JSON as they were read, or as JSON.stringify does."},
    {OPTION("no-header", no_header, OPTION_SWITCH, NULL), .output_formats = TABLES, .shapes_output = true,
     .help = "Write no row of names."},
    {OPTION("header", header, OPTION_ESCAPED, "TEXT"), .shapes_output = true,
     .help = "A line to begin each file with."},
    {OPTION("footer", footer, OPTION_ESCAPED, "TEXT"), .shapes_output = true,
     .help = "A line to end each file with. {count} is its number of records."},

    {OPTION("fields", fields, OPTION_NAMES, "NAME,..."), .section = "Fields", .shapes_output = true,
     .help = "Write only these fields, in this order. A dotted name reaches into nested objects."},
    {OPTION("drop", drop, OPTION_NAMES, "NAME,..."), .shapes_output = true, .help = "Leave these fields out."},
    {OPTION("set", set, OPTION_TEXTS, "NAME=TEMPLATE"), .shapes_output = true,
     .help = "Add or replace a field. May be repeated."},
    {OPTION("path-pattern", path_pattern, OPTION_TEXT, "REGEX"), .shapes_output = true,
     .help = "Add the named groups of the input's path as fields."},
    {OPTION("schema", schema, OPTION_TEXTS, "NAME:TYPE,..."), .shapes_output = true,
     .help = "Give fields types, such as int32, float64, decimal(10,2), boolean, time, text or list<text>. A value "
             "that does not fit is rejected."},
    {OPTION("infer", infer, OPTION_SWITCH, NULL), .input_formats = TABLES, .shapes_output = true,
     .help = "Read cells as numbers and booleans where their text would not change."},
    {OPTION("decimal-comma", decimal_comma, OPTION_SWITCH, NULL), .shapes_output = true,
     .help = "Text that --schema reads as a number has a comma for its point."},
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

    {OPTION("delay", delay, OPTION_TEXT, "FIELD"), .section = "IBM Streams", .shapes_output = true,
     .help = "Write this field before each item, as its delay in seconds."},
    {OPTION("input-delay", input_delay, OPTION_TEXT, "FIELD"), .shapes_output = true,
     .help = "The input has a delay before each item, which becomes this field."},
    {OPTION("punctuation", punctuation, OPTION_CHOICE, "none|add|keep"), .shapes_output = true,
     .help = "Write the markers among the records. add also ends each file with the one final marker."},
    {OPTION("input-punctuation", input_punctuation, OPTION_CHOICE, "none|keep|skip"), .shapes_output = true,
     .help = "The input has markers, which become records with the field @punctuation, or are passed over."},

    {OPTION("s3-endpoint", s3_endpoint, OPTION_TEXT, "URL"), .section = "S3",
     .help = "A server other than AWS, such as https://minio.example:9000. The default is AWS_ENDPOINT_URL."},
    {OPTION("s3-region", s3_region, OPTION_TEXT, "REGION"),
     .help = "The default is AWS_REGION, or the profile's, or whatever the bucket says."},
    {OPTION("s3-instance-credentials", s3_instance_credentials, OPTION_SWITCH, NULL),
     .help = "Use the role of this EC2 instance, in place of AWS's variables and files."},
    {OPTION("s3-header", s3_header, OPTION_TEXTS, "NAME:VALUE"), .may_be_secret = true,
     .help = "Give each object this header, such as x-amz-storage-class. May be repeated."},
    {OPTION("s3-stage-size", s3_stage_size, OPTION_SIZE, "SIZE"), .min = MIB,
     .help = "Stop reading while this much waits on the local disk. The default is 4G, or twice --roll-size."},

    {OPTION("roll-size", roll_size, OPTION_SIZE, "SIZE"), .section = "Rolling",
     .help = "End a file once it holds this many bytes. With {id} in the name the default is 128M. 0 means never."},
    {OPTION("roll-count", roll_count, OPTION_NUMBER, "N"), .help = "End a file after N records."},
    {OPTION("roll-time", roll_time, OPTION_DURATION, "TIME"),
     .help = "End a file this long after its first record. With {id} in the name and a pipe or live input, the default "
             "is 5m. "
             "0 means never."},
    {OPTION("roll-idle", roll_idle, OPTION_DURATION, "TIME"), .help = "End a file this long after its last record."},
    {OPTION("roll-on", roll_on, OPTION_CHOICE, "none|group|input|name"), .shapes_output = true,
     .help =
         "End files with each group of records or each input, or keep one file open until a record has another name."},
    {OPTION("group-size", group_size, OPTION_NUMBER, "N"), .min = 1, .shapes_output = true,
     .help = "Every N records are a group, whose files end together. Otherwise a marker ends a group."},
    {OPTION("name-from", name_from, OPTION_CHOICE, "each|first"), .shapes_output = true,
     .help = "Whether each record goes to the file that its fields name, or a file is named by its first record and "
             "takes all until it ends."},
    {OPTION("shards", shards, OPTION_NUMBER, "N"), .min = 1, .max = 10000, .shapes_output = true,
     .help = "Deal the records out to exactly N files, named by {shard} and {shards}."},

    {OPTION("move-to", move_to, OPTION_TEXT, "DIR"), .section = "After publishing",
     .help = "Move each finished file here, with its path below the root. A taken name is numbered."},
    {OPTION("compress-closed", compress_closed, OPTION_TEXT, "CODEC"),
     .help = "With --in-place, compress each file once it has closed."},
    {OPTION("checksum-file", checksum_file, OPTION_SWITCH, NULL),
     .help = "Follow each finished file with NAME.sha256, as sha256sum writes it."},
    {OPTION("link", link, OPTION_TEXT, "PATH"),
     .help = "Keep a symbolic link to the newest file, or with --in-place to the one that grows."},
    {OPTION("announce", announce, OPTION_TEXT, "FILE"),
     .help = "Append a JSON line for each finished file, with its path, records, bytes and checksum. - is standard "
             "output."},
    {OPTION("exec", exec, OPTION_TEXT, "COMMAND"), .help = "Run this for each finished file until it succeeds, with no "
                                                           "shell. The path is {}, or else the last argument."},
    {OPTION("success-file", success_file, OPTION_SWITCH, NULL),
     .help = "Write an empty _SUCCESS once the input has ended and everything is done."},
    {OPTION("keep-for", keep_for, OPTION_DURATION, "TIME"), .min = 1,
     .help = "Delete this pipeline's finished files once they are this old."},
    {OPTION("keep-size", keep_size, OPTION_SIZE, "SIZE"), .min = 1,
     .help = "Delete the oldest of this pipeline's finished files while they take more than this."},
    {OPTION("file-mode", file_mode, OPTION_TEXT, "MODE"),
     .help = "The permissions of files, such as 0640, whatever the umask."},
    {OPTION("dir-mode", dir_mode, OPTION_TEXT, "MODE"),
     .help = "The permissions of the folders that tailrace makes, such as 0750."},

    {OPTION("emit", emit, OPTION_TEXTS, "STREAM=FIELD,..."), .section = "Storm",
     .help = "For tailrace spout: a stream and its tuples' fields, from log, path, last_modified, line, offset and "
             "--fields. May be repeated. By default the topology's declarations decide."},

    {OPTION("group-level", group_level, OPTION_TEXT, "LEVEL"), .section = "Sinks of the library",
     .help = "Of nested groups, those of this level make the files. By default the innermost do."},
    {OPTION("checkpoints", checkpoints, OPTION_SWITCH, NULL),
     .help = "Hold records back until the host engine retires their checkpoint."},
    {OPTION("trace-checkpoints", trace_checkpoints, OPTION_SWITCH, NULL),
     .help = "As --checkpoints, and write a comment line for each step, as IBM Streams does."},

    {OPTION("quiet", quiet, OPTION_SWITCH, NULL), .section = "Watching", .letter = 'q',
     .help = "Show no progress and no summary, only what needs attention."},
    {OPTION("verbose", verbose, OPTION_SWITCH, NULL), .letter = 'v',
     .help = "Also tell of each file that is published, and each input that is finished."},
    {OPTION("log-format", log_format, OPTION_CHOICE, "text|json"), .preset = "text",
     .help = "How messages and the summary are written to standard error."},
    {OPTION("metrics", metrics, OPTION_TEXT, "[HOST:]PORT"),
     .help = "Serve Prometheus metrics at /metrics and a health check at /health. The default host is 127.0.0.1."},

    {OPTION("commit-interval", commit_interval, OPTION_DURATION, "TIME"), .section = "Resources", .preset = "1s",
     .help = "How often progress is made durable and finished files are published."},
    {OPTION("commit-on-mark", commit_on_mark, OPTION_SWITCH, NULL),
     .help = "Also commit at each marker, so that a file that grows in place shows each window without delay."},
    {OPTION("on-write-error", on_write_error, OPTION_CHOICE, "wait|fail|drop"),
     .help = "Wait and try again, stop, or drop and count what cannot be written. By default endless input waits for a "
             "full disk, and all else fails."},
    {OPTION("memory", memory, OPTION_SIZE, "SIZE"), .min = 32 * MIB,
     .help = "A ceiling on memory, not a reservation. The default is 256M, or 16 times --max-record if that is more."},
    {OPTION("max-record", max_record, OPTION_SIZE, "SIZE"), .min = 16, .max = 256 * MIB,
     .help = "A longer record is rejected. The default is 16M, or a sixteenth of --memory if that is less."},
    {OPTION("threads", threads, OPTION_NUMBER, "N"), .min = 1, .max = 256,
     .help = "How many threads work on records. The default is one for each core and each 32M of --memory."},
    {OPTION("state", state, OPTION_TEXT, "DIR"),
     .help = "Keep the ledger here instead of in ROOT/.tailrace/. For S3 the staged files go here too, instead of in "
             "~/.local/state/tailrace/."},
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
