#include "format/json/walk.h"

_Static_assert(sizeof(struct json_walk) <= sizeof(uint64_t), "a walk is the state of a cut");

static bool may_open_comment(struct slice data)
{
    uint64_t found = 0;

    for (size_t i = 0; i < data.len; i += CHUNK)
        found |= mask_equal(chunk_load(data.ptr + i), '/') & mask_equal(chunk_load(data.ptr + i + 1), '*') &
                 mask_first(data.len - i);
    return found != 0;
}

/* By W2 a record begins at such a place whatever came before, so only the last of many lines need be walked. */
static const char *last_sure_start(struct slice data)
{
    const char *lf = data.ptr + data.len - 1;

    while ((lf = memrchr(data.ptr, '\n', (size_t)(lf - data.ptr)))) {
        if (json_begins_anew(data.ptr, lf + 1))
            return may_open_comment(slice_between(data.ptr, lf)) ? data.ptr : lf + 1;
    }
    return data.ptr;
}

size_t SIMD_NAME(json_cut)(const struct preamble *preamble, struct slice data, size_t limit, struct cut *cut)
{
    const char *const end = data.ptr + data.len;
    const char *p = data.ptr + cut->scanned;
    const char *settled = data.ptr;
    struct json_walk w;

    (void)preamble;
    memcpy(&w, &cut->state, sizeof(w));
    if (cut->context == JSON_SEQUENCE && limit == NO_LIMIT && cut->scanned == 0 && data.len > 0)
        settled = p = last_sure_start(data);
    while (cut->records < limit) {
        if (!w.record)
            p = json_walk_between(&w, &cut->context, p, end, &settled);

        const char *next = w.record ? json_walk_record(&w, &cut->context, data.ptr, p, end) : NULL;
        if (!next)
            break;
        w = (struct json_walk){0};
        settled = p = next;
        cut->records += limit != NO_LIMIT;
    }
    cut->scanned = data.len;
    memcpy(&cut->state, &w, sizeof(w));
    return (size_t)(settled - data.ptr);
}
