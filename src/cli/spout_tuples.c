/* A record becomes one tuple in each stream, whose id is the record's, a colon and the stream's number. */
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/spout.h"

#define STREAMS_MAX 64

enum field_kind {
    FIELD_LOG,
    FIELD_PATH,
    FIELD_LAST_MODIFIED,
    FIELD_LINE,
    FIELD_OFFSET,
    FIELD_OF_RECORD
};

static const char *const field_names[] = {"log", "path", "last_modified", "line", "offset"};

struct tuple_field {
    enum field_kind kind;
    const char *name;
};

struct stream {
    char *name;
    struct tuple_field *fields;
    size_t count;
};

/* A record that Storm has, or will have again. Each mask has a bit for each stream. */
struct pending {
    uint64_t id;
    uint64_t out;
    uint64_t failed;
};

struct tuples {
    tailrace_config *config;
    struct stream streams[STREAMS_MAX];
    size_t count;
    char *folder;
    void *pending; /* For tsearch(). */
    size_t out;
    bool has_rejected;
};

static tailrace_status out_of_memory(void)
{
    say("out of memory");
    return TAILRACE_FAILED;
}

static bool find_field(const tailrace_config *config, const char *name, struct tuple_field *ret)
{
    for (size_t i = 0; (ret->name = tailrace_config_item(config, "fields", i)); i++) {
        ret->kind = FIELD_OF_RECORD;
        if (strcmp(name, ret->name) == 0)
            return true;
    }
    for (ret->kind = FIELD_LOG; ret->kind < FIELD_OF_RECORD; ret->kind++) {
        if (strcmp(name, field_names[ret->kind]) == 0)
            return true;
    }
    return false;
}

/* These two take the name. */
static tailrace_status add_stream(struct tuples *t, char *name)
{
    if (!name)
        return out_of_memory();
    for (size_t i = 0; i < t->count; i++) {
        if (strcmp(name, t->streams[i].name) == 0) {
            say("--emit names the stream %s twice, so it would get each record twice; list its fields in one", name);
            free(name);
            return TAILRACE_USAGE;
        }
    }
    if (t->count < STREAMS_MAX) {
        t->streams[t->count++].name = name;
        return TAILRACE_OK;
    }
    free(name);
    say("there are more than %d streams; choose fewer with --emit", STREAMS_MAX);
    return TAILRACE_USAGE;
}

static tailrace_status add_field(struct tuples *t, char *name)
{
    struct stream *stream = &t->streams[t->count - 1];
    struct tuple_field *fields = name ? reallocarray(stream->fields, stream->count + 1, sizeof(*fields)) : NULL;
    tailrace_status status = fields ? TAILRACE_OK : out_of_memory();

    stream->fields = fields ? fields : stream->fields;
    if (fields && !find_field(t->config, name, &fields[stream->count++])) {
        say("stream %s has the field \"%s\", which is not log, path, last_modified, line, offset or one of --fields; "
            "add it to --fields, or choose the tuple with --emit",
            stream->name, name);
        status = TAILRACE_USAGE;
    } else if (fields && fields[stream->count - 1].kind == FIELD_OF_RECORD) {
        status = tailrace_config_set(t->config, "format", "jsonl");
    }
    free(name);
    return status;
}

static tailrace_status check_declared(const struct stream *stream, struct json declared)
{
    const struct json fields = json_member(declared, stream->name);
    size_t count = 0;

    for (struct json field = {0}; json_next(fields, NULL, &field);)
        count++;
    if (!declared.ptr || (fields.ptr && count == stream->count))
        return TAILRACE_OK;
    if (fields.ptr)
        say("--emit gives stream %s %zu fields, and the topology declares %zu; make them agree", stream->name,
            stream->count, count);
    else
        say("--emit names the stream %s, which the topology does not declare for this spout; make them agree",
            stream->name);
    return TAILRACE_USAGE;
}

static tailrace_status add_chosen(struct tuples *t, const char *choice, struct json declared)
{
    const char *equals = strchr(choice, '=');
    tailrace_status status = add_stream(t, equals ? strndup(choice, (size_t)(equals - choice)) : strdup("default"));

    for (const char *name = equals ? equals + 1 : choice; status == TAILRACE_OK && name;) {
        const size_t len = strcspn(name, ",");

        status = add_field(t, strndup(name, len));
        name = name[len] ? name + len + 1 : NULL;
    }
    return status == TAILRACE_OK ? check_declared(&t->streams[t->count - 1], declared) : status;
}

static tailrace_status add_declared(struct tuples *t, struct json declared)
{
    tailrace_status status = TAILRACE_OK;

    for (struct json name, fields = {0}; status == TAILRACE_OK && json_next(declared, &name, &fields);) {
        /* Storm's own, such as __ack_init. */
        if (strncmp(name.ptr, "\"__", 3) == 0)
            continue;
        status = add_stream(t, json_text_of(name));
        for (struct json field = {0}; status == TAILRACE_OK && json_next(fields, NULL, &field);)
            status = add_field(t, json_text_of(field));
    }
    if (status != TAILRACE_OK || t->count > 0)
        return status;
    if (!declared.ptr)
        return add_chosen(t, "log", declared);
    say("the topology declares no stream for this spout; declare one, with fields such as log and path");
    return TAILRACE_USAGE;
}

tailrace_status tuples_open(tailrace_config *config, struct json declared, struct tuples **ret)
{
    struct tuples *t = *ret = calloc(1, sizeof(*t));
    tailrace_status status = TAILRACE_OK;
    const char *choice;

    if (!t)
        return out_of_memory();
    t->config = config;
    t->folder = getcwd(NULL, 0);
    for (size_t i = 0; status == TAILRACE_OK && (choice = tailrace_config_item(config, "emit", i)); i++)
        status = add_chosen(t, choice, declared);
    return status == TAILRACE_OK && t->count == 0 ? add_declared(t, declared) : status;
}

void tuples_free(struct tuples *t)
{
    if (!t)
        return;
    for (size_t i = 0; i < t->count; i++) {
        free(t->streams[i].name);
        free(t->streams[i].fields);
    }
    tdestroy(t->pending, free);
    free(t->folder);
    free(t);
}

static void put_text(const char *folder, const char *text, size_t len)
{
    putchar('"');
    if (folder) {
        json_escape(stdout, folder, strcmp(folder, "/") == 0 ? 0 : strlen(folder));
        putchar('/');
    }
    json_escape(stdout, text, len);
    putchar('"');
}

static void put_field(const struct tuples *t, const struct tuple_field *field, const tailrace_record *record)
{
    if (field->kind == FIELD_LOG) {
        put_text(NULL, record->data, record->len);
    } else if (field->kind == FIELD_PATH) {
        put_text(record->path[0] == '/' ? NULL : t->folder, record->path, strlen(record->path));
    } else if (field->kind == FIELD_LAST_MODIFIED) {
        printf("%jd", record->modified_ms);
    } else if (field->kind == FIELD_OF_RECORD) {
        const struct json value = json_member((struct json){record->data, record->len}, field->name);

        (void)fwrite(value.ptr ? value.ptr : "null", 1, value.ptr ? value.len : strlen("null"), stdout);
    } else {
        printf("%ju", field->kind == FIELD_LINE ? record->line : record->offset);
    }
}

static void put_tuple(const struct tuples *t, size_t number, const tailrace_record *record)
{
    const struct stream *stream = &t->streams[number];

    printf("{\"command\":\"emit\",\"id\":\"%ju:%zu\",\"need_task_ids\":false,\"stream\":", record->id, number);
    put_text(NULL, stream->name, strlen(stream->name));
    (void)fputs(",\"tuple\":[", stdout);
    for (size_t i = 0; i < stream->count; i++) {
        if (i > 0)
            putchar(',');
        put_field(t, &stream->fields[i], record);
    }
    (void)fputs("]}", stdout);
    wire_end();
}

static int compare_ids(const void *a, const void *b)
{
    const uint64_t first = ((const struct pending *)a)->id;
    const uint64_t second = ((const struct pending *)b)->id;

    return (first > second) - (first < second);
}

static struct pending *find_pending(struct tuples *t, uint64_t id)
{
    struct pending **found = (struct pending **)tfind(&(struct pending){.id = id}, &t->pending, compare_ids);

    return found ? *found : NULL;
}

static struct pending *add_pending(struct tuples *t, uint64_t id)
{
    struct pending *pending = malloc(sizeof(*pending));

    if (!pending)
        return NULL;
    *pending = (struct pending){.id = id, .failed = UINT64_MAX >> (64 - t->count)};
    if (tsearch(pending, &t->pending, compare_ids))
        return pending;
    free(pending);
    return NULL;
}

static bool reject_bytes(struct tuples *t, tailrace_source *source, const tailrace_record *record)
{
    static const char reason[] = "it is not UTF-8 text, which Storm needs; name its encoding with --input-encoding";
    char notice[PATH_MAX + 256];

    (void)snprintf(notice, sizeof(notice), "%s:%ju: %s (such records go to the rejects)", record->path, record->line,
                   reason);
    if (tailrace_source_reject(source, record->id, reason) != TAILRACE_OK)
        return false;
    if (!t->has_rejected)
        wire_log(LOG_WARN, notice);
    t->has_rejected = true;
    return true;
}

bool tuples_emit(struct tuples *t, tailrace_source *source, const tailrace_record *record)
{
    if (!is_utf8(record->data, record->len))
        return reject_bytes(t, source, record);

    struct pending *pending = find_pending(t, record->id);
    if (!pending && !(pending = add_pending(t, record->id)))
        return tailrace_source_fail(source, record->id) == TAILRACE_OK;
    pending->out = pending->failed;
    pending->failed = 0;
    t->out++;
    for (size_t i = 0; i < t->count; i++) {
        if (pending->out >> i & 1)
            put_tuple(t, i, record);
    }
    return true;
}

bool tuples_answer(struct tuples *t, tailrace_source *source, struct json id, bool is_ack)
{
    char *end = NULL;
    const uint64_t record = id.ptr && *id.ptr == '"' ? strtoull(id.ptr + 1, &end, 10) : 0;
    const unsigned long number = end && *end == ':' ? strtoul(end + 1, NULL, 10) : STREAMS_MAX;
    const uint64_t bit = number < STREAMS_MAX ? (uint64_t)1 << number : 0;
    struct pending *pending = find_pending(t, record);

    if (!pending || !(pending->out & bit))
        return true;
    pending->out &= ~bit;
    pending->failed |= is_ack ? 0 : bit;
    if (pending->out)
        return true;
    t->out--;
    if (pending->failed)
        return tailrace_source_fail(source, record) == TAILRACE_OK;
    (void)tdelete(pending, &t->pending, compare_ids);
    free(pending);
    return tailrace_source_ack(source, record) == TAILRACE_OK;
}

bool tuples_are_out(const struct tuples *t)
{
    return t->out > 0;
}
