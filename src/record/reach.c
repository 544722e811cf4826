/* Follows paths into maps and lists: value_find() and value_without(). */
#include "base/json.h"
#include "record/digits.h"
#include "record/nested.h"

#define OFF_THE_PATH SIZE_MAX

/* The members of a map, or the items of a list, which are named by their index. */
struct walk {
    const char *cursor;
    bool is_list;
    uint64_t count;
    char index[24];
    struct json_member member;
};

static struct walk walk_begin(const char *whole)
{
    return (struct walk){.cursor = whole, .is_list = *whole == '['};
}

ALWAYS_INLINE bool walk_next(struct walk *w)
{
    struct value item;

    if (!w->is_list)
        return json_text()->next_member(&w->cursor, &w->member);
    if (!nested_next(&w->cursor, &item))
        return false;

    const size_t quotes = item.kind == VALUE_TEXT || item.kind == VALUE_ESCAPED;
    w->member.whole = w->member.value = slice_between(item.ptr - quotes, item.ptr + item.len + quotes);
    w->member.name = slice_between(w->index, put_unsigned(w->index, w->count++));
    return true;
}

/* Returns how much of the path the member's name covers, with its brackets and its dot. */
ALWAYS_INLINE size_t step_along(const struct walk *w, struct slice path, struct arena *scratch)
{
    const size_t bracket = w->is_list && path.ptr[0] == '[';
    const char opening = w->member.value.ptr[0];
    struct slice name = w->member.name;

    if (memchr(name.ptr, '\\', name.len) && value_text(value_of(VALUE_ESCAPED, name), scratch, &name))
        return OFF_THE_PATH;

    const size_t len = name.len + 2 * bracket;
    if (len > path.len || !slice_starts_with(slice_from(path, bracket), name) || (bracket && path.ptr[len - 1] != ']'))
        return OFF_THE_PATH;
    if (len == path.len || (path.ptr[len] == '[' && opening == '['))
        return len;
    return len + 1 < path.len && path.ptr[len] == '.' && (opening == '{' || opening == '[') ? len + 1 : OFF_THE_PATH;
}

// NOLINTNEXTLINE(misc-no-recursion): JSON_DEPTH_MAX bounds it.
struct value value_find(struct value whole, struct slice path, struct arena *scratch)
{
    struct value deeper = {0};

    if (whole.kind == VALUE_LIST && path.ptr[0] != '[' && !is_digit(path.ptr[0]))
        return deeper;
    for (struct walk w = walk_begin(whole.ptr); walk_next(&w);) {
        const size_t step = step_along(&w, path, scratch);

        if (step == path.len)
            return value_from_json(w.member.value);
        if (step != OFF_THE_PATH && deeper.kind == VALUE_MISSING)
            deeper = value_find(value_from_json(w.member.value), slice_from(path, step), scratch);
    }
    return deeper;
}

// NOLINTNEXTLINE(misc-no-recursion): as above.
static char *copy_without(char *out, const char *whole, struct slice path, struct arena *scratch)
{
    struct walk w = walk_begin(whole);

    *out++ = *whole;
    for (const char *first = out; walk_next(&w);) {
        const size_t step = step_along(&w, path, scratch);

        if (step == path.len && !w.is_list)
            continue;
        if (out > first)
            *out++ = ',';
        out = mempcpy(out, w.member.whole.ptr, w.member.whole.len - (step == OFF_THE_PATH ? 0 : w.member.value.len));
        if (step == path.len)
            out = mempcpy(out, "null", 4);
        else if (step != OFF_THE_PATH)
            out = copy_without(out, w.member.value.ptr, slice_from(path, step), scratch);
    }
    *out++ = w.is_list ? ']' : '}';
    return out;
}

struct value value_without(struct value whole, struct slice path, struct arena *scratch)
{
    char *copy = arena_alloc(scratch, (size_t)whole.len * 2); /* [1] may become [null]. */

    if (!copy)
        return (struct value){0};
    return value_of(whole.kind, slice_between(copy, copy_without(copy, whole.ptr, path, scratch)));
}
