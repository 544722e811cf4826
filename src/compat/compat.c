#include "base/fs.h"
#include "compat/translation.h"

static const struct {
    const char *name;
    const char *title;
    void (*translate)(struct translation *t, struct slice text);
} systems[] = {
    {"streams", "an IBM Streams FileSink", translate_streams},
    {"dataflow", "a Dataflow FileBasedSink", translate_dataflow},
    {"viaducta", "Viaducta's Write file", translate_viaducta},
    {"punch", "a Punch file spout", translate_punch},
    {"teraslice", "a Teraslice job", translate_teraslice},
};

void imported_done(struct imported *imported)
{
    buf_done(&imported->text);
    buf_done(&imported->notes);
}

static int read_configuration(const char *path, struct buf *text, struct error *err)
{
    int r = fs_read_small_file(strcmp(path, "-") == 0 ? "/dev/stdin" : path, text);

    if (r < 0) {
        r = error_system(err, r, "cannot read %s", path);
        err->usage = true;
        return r;
    }
    if (memchr(buf_slice(text).ptr, '\0', text->len))
        return error_usage(err, "%s holds NUL bytes; save it as UTF-8 text", path);
    if (slice_starts_with(buf_slice(text), SLICE("\xef\xbb\xbf")))
        buf_drop_front(text, 3);
    (void)buf_text(text);
    return text->failed ? error_memory(err) : 0;
}

int compat_import(const char *system, const char *path, const char *const *inputs, struct settings *settings,
                  struct imported *ret, struct error *err)
{
    struct translation t = {.path = path, .settings = settings, .result = ret, .err = err};
    AUTO_BUF text = {0};
    size_t i = 0;

    while (i < COUNT_OF(systems) && strcasecmp(system, systems[i].name) != 0)
        i++;
    if (i == COUNT_OF(systems))
        return error_usage(err, "the system is one of streams|dataflow|viaducta|punch|teraslice, not \"%s\"", system);
    if (read_configuration(path, &text, err) < 0)
        return error_code(err);

    buf_printf(&ret->text, "# Imported from %s. Run it with: tailrace run -c FILE [INPUT...]\n", systems[i].title);
    for (; *inputs; inputs++)
        put_input(&t, *inputs);
    t.has_inputs = settings->inputs.count > 0;
    systems[i].translate(&t, buf_slice(&text));
    if (t.needs_environment)
        settings->output = NULL;

    const bool lacks_memory = t.arena.failed || ret->text.failed || ret->notes.failed;
    arena_done(&t.arena);
    return lacks_memory ? error_memory(err) : t.refused ? error_code(err) : 0;
}
