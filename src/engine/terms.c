#include "engine/terms.h"

#define FROM_STREAM "stream"

static struct slice value_in(const struct buf *pairs, struct slice name)
{
    for (struct unpacker u = {.rest = buf_slice(pairs)}; u.rest.len > 0 && !u.bad;) {
        const bool found = slice_equal(unpack_bytes(&u), name);
        const struct slice value = unpack_bytes(&u);

        if (found)
            return value;
    }
    return SLICE("");
}

static void add_pair(struct buf *pairs, const char *name, struct slice value)
{
    pack_bytes(pairs, slice_of(name));
    pack_bytes(pairs, value);
}

static int load_pairs(void *context, uint64_t id, struct unpacker *value, struct error *err)
{
    (void)id;
    (void)err;
    buf_add(context, value->rest);
    return 0;
}

int terms_load(struct terms *terms, struct job *job, bool from_stream, struct ledger *ledger, struct error *err)
{
    const struct option_row *option;
    AUTO_BUF value = {0};
    const int r = ledger_load(ledger, ENTRY_SETTINGS, load_pairs, &terms->stored, err);

    if (r < 0)
        return r;
    if (job_settle_format(job, format_by_word(value_in(&terms->stored, SLICE("format"))), err) < 0)
        return error_code(err);
    add_pair(&terms->current, FROM_STREAM, from_stream ? SLICE("yes") : SLICE(""));
    add_pair(&terms->current, "format", slice_of(job->format->name));
    add_pair(&terms->current, "in-place", job->in_place ? SLICE("true") : SLICE(""));
    add_pair(&terms->current, "compress", slice_of(job->codec ? job->codec->name : "none"));
    for (size_t i = 0; (option = option_at(i)); i++) {
        if (!option->shapes_output)
            continue;
        value.len = 0;
        settings_describe(job->settings, option, &value);
        add_pair(&terms->current, option->name, buf_slice(&value));
    }
    return terms->stored.failed || terms->current.failed || value.failed ? error_memory(err) : 0;
}

int terms_compare(const struct terms *terms, struct error *err)
{
    for (struct unpacker u = {.rest = buf_slice(&terms->current)}; terms->stored.len > 0 && u.rest.len > 0;) {
        const struct slice name = unpack_bytes(&u);
        const struct slice then = value_in(&terms->stored, name);

        if (!slice_equal(unpack_bytes(&u), then) && !slice_equal(name, SLICE(FROM_STREAM)))
            return error_usage(
                err,
                "an interrupted run %s --%.*s%s%.*s left files unfinished; run once more that way to finish "
                "them, and then change it",
                then.len > 0 ? "with" : "without", SLICE_ARG(name), then.len > 0 ? " " : "", SLICE_ARG(then));
    }
    return 0;
}

bool terms_were_for_stream(const struct terms *terms)
{
    return value_in(&terms->stored, SLICE(FROM_STREAM)).len > 0;
}

void terms_save(struct terms *terms, struct transaction *t)
{
    if (slice_equal(buf_slice(&terms->stored), buf_slice(&terms->current)))
        return;
    buf_add(&t->value, buf_slice(&terms->current));
    transaction_put(t, ENTRY_SETTINGS, 0);
    terms->stored.len = 0;
    buf_add(&terms->stored, buf_slice(&terms->current));
}

void terms_done(struct terms *terms)
{
    buf_done(&terms->stored);
    buf_done(&terms->current);
}
