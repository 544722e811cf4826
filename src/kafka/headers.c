#include "kafka/headers.h"

#include "base/json.h"
#include "base/scan.h"

struct header {
    const char *name;
    const void *value;
    size_t len;
    size_t index;
};

static int compare_headers(const void *first, const void *second)
{
    const struct header *a = first;
    const struct header *b = second;
    const int by_name = strcmp(a->name, b->name);

    return by_name ? by_name : (a->index > b->index) - (a->index < b->index);
}

/* The library's bytes have no slack after them, so they are copied. */
static void add_bytes(struct slice bytes, bool is_name, struct buf *work, struct buf *out)
{
    work->len = 0;
    buf_add(work, bytes);
    if (work->failed) {
        out->failed = true;
    } else if (scanner()->is_utf8(buf_slice(work))) {
        json_text()->add_string(out, buf_slice(work));
    } else {
        buf_add_text(out, is_name ? "\"" : "{\"base64\":\"");
        buf_add_base64(out, bytes);
        buf_add_text(out, is_name ? "\"" : "\"}");
    }
}

void headers_add_json(const rd_kafka_message_t *message, struct buf *work, struct buf *out)
{
    rd_kafka_headers_t *headers = NULL;
    AUTO_BUF list = {0};
    struct header h = {0};

    if (rd.rd_kafka_message_headers(message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        for (; !rd.rd_kafka_header_get_all(headers, h.index, &h.name, &h.value, &h.len); h.index++)
            BUF_PUSH(&list, h);
    }

    struct header *all = BUF_ITEMS(&list, struct header);
    const size_t count = BUF_COUNT(&list, struct header);
    if (count > 1)
        qsort(all, count, sizeof(*all), compare_headers);
    buf_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        const bool repeats = i > 0 && strcmp(all[i].name, all[i - 1].name) == 0;
        const bool goes_on = i + 1 < count && strcmp(all[i].name, all[i + 1].name) == 0;

        buf_add_text(out, i > 0 ? "," : "");
        if (!repeats) {
            add_bytes(slice_of(all[i].name), true, work, out);
            buf_add_text(out, goes_on ? ":[" : ":");
        }
        if (all[i].value)
            add_bytes((struct slice){all[i].value, all[i].len}, false, work, out);
        else
            buf_add_text(out, "null");
        buf_add_text(out, repeats && !goes_on ? "]" : "");
    }
    buf_add_char(out, '}');
    out->failed |= list.failed;
}
