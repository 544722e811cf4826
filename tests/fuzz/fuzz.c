/* libFuzzer targets for the parsers. TAILRACE_FUZZ names the one to run. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compat/compat.h"
#include "engine/transform.h"
#include "record/timestamp.h"
#include "source/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len);

#define SCHEMA "a:int32,b:text,c:list<float64>,d:map<text,boolean>,e:time,f:bytes,g:decimal(9,2)"

/* Options as name, value, name, value. An input's first byte chooses among those of its target. */
static const struct {
    const char *target;
    const char *options[9];
} readings[] = {
    {"lines", {"input-format", "lines"}},
    {"lines", {"input-format", "lines", "multiline-start", "^\\S"}},
    {"lines", {"input-format", "lines", "multiline-prefix", " ", "multiline-join", "--"}},
    {"lines", {"input-format", "lines", "input-encoding", "UTF-16LE"}},
    {"lines", {"input-format", "raw"}},
    {"lines", {"pattern", "combined", "set", "day={.time:%F}"}},
    {"lines", {"pattern", "syslog"}},
    {"jsonl", {"input-format", "jsonl"}},
    {"jsonl", {"input-format", "jsonl", "fields", "a,b.c,d", "set", "e={.a}-{line}"}},
    {"jsonl", {"input-format", "jsonl", "drop", "a.b,c"}},
    {"jsonl", {"input-format", "jsonl", "schema", SCHEMA}},
    {"jsonl", {"input-format", "jsonl", "fields", "c[0],b.0", "drop", "c.1"}},
    {"jsonl", {"input-format", "jsonl", "spelling", "javascript", "format", "jsonl"}},
    {"json", {"input-format", "json"}},
    {"json", {"input-format", "json", "as-text", "true"}},
    {"json", {"input-format", "json", "fields", "a,b.c"}},
    {"xml", {"input-format", "xml"}},
    {"xml", {"input-format", "xml", "xml-record", "a"}},
    {"csv", {"input-format", "csv"}},
    {"csv", {"input-format", "tsv", "ragged", "true", "infer", "true"}},
    {"csv", {"input-format", "csv", "input-quote", "'", "columns", "a,b,c", "skip-rows", "1"}},
    {"csv", {"input-format", "csv", "schema", SCHEMA}},
    {"logfmt", {"input-format", "logfmt"}},
    {"container", {"input-format", "cri"}},
    {"container", {"input-format", "cri", "multiline-continue", "^ "}},
    {"container", {"input-format", "docker"}},
    {"container", {"input-format", "docker", "multiline-prefix", " "}},
    {"streams", {"input-format", "streams-csv", "schema", SCHEMA}},
    {"streams", {"input-format", "streams-txt", "schema", SCHEMA}},
    {"streams", {"input-format", "streams-bin", "schema", SCHEMA}},
};

static const char *const writings[] = {"jsonl", "csv", "lines", "json", "xml", "excel-csv"};
static const struct reporter silent;

static void require(bool condition, const char *what)
{
    if (!condition) {
        (void)fprintf(stderr, "%s\n", what);
        abort();
    }
}

static int set(struct settings *s, const char *name, const char *value, struct error *err)
{
    const struct option_row *option = NULL;

    require(option_find(name, "", &option, err) == 0, name);
    return settings_set(s, option, value, err);
}

static ssize_t read_memory(void *context, char *to, size_t len, uint64_t offset, struct error *err)
{
    const struct slice *data = context;

    (void)err;
    len = MIN(len, data->len - MIN(offset, data->len));
    memcpy(to, data->ptr + MIN(offset, data->len), len);
    return (ssize_t)len;
}

static void convert_block(const struct transformer *t, struct workspace *w, struct batch *batch, struct buf *out)
{
    struct error err;

    batch_start(batch);
    while (batch->rest.len > 0) {
        const size_t before = batch->rest.len;

        if (transform(t, w, batch, LATE_KEY_REJECTS, &err) < 0)
            return;
        require(batch->rest.len < before, "a transform made no progress");
        require(batch->rejects.len == 0 || scanner()->is_utf8(buf_slice(&batch->rejects)), "a reject is not UTF-8");
        buf_add(out, batch->parcel.bytes);
    }
}

static void convert(struct job *job, struct shapes *shapes, struct slice data, size_t block_size, struct buf *out)
{
    CLEANUP(field_watch_done) struct field_watch watch;
    CLEANUP(workspace_done) struct workspace w = {0};
    CLEANUP(reader_done) struct reader reader = {0};
    CLEANUP(batch_done) struct batch batch = {0};
    const struct block *block = &batch.load.block;
    struct input input = {0};
    struct error err;

    field_watch_init(&watch);
    input_name(&input, "fuzz", 0, &job->source);
    batch.load.shape = shape_for(shapes, &input);
    reader_start(&reader, &input, (struct raw_bytes){.read = read_memory, .context = &data}, &job->source);
    reader_complete(&reader);
    while (reader_next(&reader, (struct demand){block_size, NO_LIMIT}, &batch.load.block, &err) == SOURCE_BLOCK) {
        struct sample all = {SIZE_MAX, SIZE_MAX, true};

        if (!out && job_learns_columns(job) && block->kind == BLOCK_RECORDS)
            (void)shape_learn(shapes, batch.load.shape, &input, buf_slice(&block->data), block->context, &all, &err);
        if (out)
            convert_block(&(struct transformer){job, shapes, &watch}, &w, &batch, out);
    }
    buf_done(&input.preamble.state);
}

/* Beside what the sanitizers find, the output must not depend on where blocks end. */
static void fuzz_reading(const char *const *options, const char *format, size_t block_size, struct slice data)
{
    CLEANUP(settings_done) struct settings s;
    CLEANUP(job_done) struct job job = {0};
    CLEANUP(shapes_done) struct shapes shapes = {0};
    AUTO_BUF whole = {0};
    AUTO_BUF in_blocks = {0};
    struct error err;

    settings_init(&s);
    require(set(&s, "output", "-", &err) == 0 && set(&s, "format", format, &err) == 0 &&
                set(&s, "memory", "32M", &err) == 0,
            err.message);
    for (; *options; options += 2)
        require(set(&s, options[0], options[1], &err) == 0, err.message);
    require(job_open(&job, &s, &silent, NULL, &err) == 0 && job_settle_format(&job, NULL, &err) == 0, err.message);
    shapes_init(&shapes, &job);
    convert(&job, &shapes, data, MIB, NULL);
    convert(&job, &shapes, data, MIB, &whole);
    convert(&job, &shapes, data, block_size, &in_blocks);
    require(slice_equal(buf_slice(&whole), buf_slice(&in_blocks)), "the output depends on the block size");
}

static void open_job(const struct settings *s)
{
    CLEANUP(job_done) struct job job = {0};
    struct error err = {0};

    require(job_open(&job, s, &silent, NULL, &err) == 0 || err.message[0], "a failure has no message");
}

/* Returns whether it loads. */
static bool fuzz_pipeline_file(struct slice data)
{
    CLEANUP(settings_done) struct settings s;
    AUTO_CLOSE int fd = memfd_create("pipeline", MFD_CLOEXEC);
    AUTO_BUF path = {0};
    struct error err;

    settings_init(&s);
    buf_printf(&path, "/proc/self/fd/%d", fd);

    const bool loads = fs_write(fd, data) == 0 && settings_load(&s, buf_text(&path), &err) == 0;
    if (loads && !s.time_zone)
        open_job(&s);
    return loads;
}

/* Whatever is printed must load again. */
static void fuzz_import(struct slice data)
{
    static const char *const systems[] = {"streams", "dataflow", "viaducta", "punch", "teraslice"};
    AUTO_CLOSE int fd = memfd_create("configuration", MFD_CLOEXEC);
    AUTO_BUF path = {0};
    struct error err;

    buf_printf(&path, "/proc/self/fd/%d", fd);
    require(fs_write(fd, data) == 0, "cannot write");
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        CLEANUP(imported_done) struct imported imported = {0};
        CLEANUP(settings_done) struct settings s;

        settings_init(&s);
        if (compat_import(systems[i], buf_text(&path), (const char *const[]){NULL}, &s, &imported, &err) == 0 &&
            s.output)
            require(fuzz_pipeline_file(buf_slice(&imported.text)), buf_text(&imported.text));
    }
}

/* Templates, schemas and times: the text is a line for each. */
static void fuzz_option_texts(struct slice data)
{
    static const char *const names[] = {"output", "set", "schema", "time-format"};
    CLEANUP(settings_done) struct settings s;
    AUTO_FREE char *text = slice_copy(data);
    char *rest = text;
    struct error err;
    int64_t seconds;

    settings_init(&s);
    for (size_t i = 0; rest && i < COUNT_OF(names); i++)
        (void)set(&s, names[i], strsep(&rest, "\n"), &err);
    open_job(&s);
    (void)timestamp_parse(&(struct time_rules){.format = s.time_format}, rest ? slice_of(rest) : data, &seconds);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
    const char *target = getenv("TAILRACE_FUZZ");
    const struct slice data = {(const char *)bytes, len};
    size_t first = 0;
    size_t count = 0;

    require(target != NULL, "set TAILRACE_FUZZ to a target");
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        if (strcmp(readings[i].target, target) == 0 && count++ == 0)
            first = i;
    }
    if (strcmp(target, "pipeline") == 0)
        (void)fuzz_pipeline_file(data);
    else if (strcmp(target, "import") == 0)
        fuzz_import(data);
    else if (strcmp(target, "templates") == 0)
        fuzz_option_texts(data);
    else if (count > 0 && len >= 2)
        fuzz_reading(readings[first + bytes[0] % count].options, writings[bytes[1] % COUNT_OF(writings)],
                     (size_t)bytes[1] + 1, slice_from(data, 2));
    else
        require(count > 0, "there is no such target");
    return 0;
}
