#include "record/hive.h"

#include "record/path_text.h"
#include "record/time_scan.h"

static bool is_whole_value(const struct template *route, size_t index, struct slice name)
{
    const struct segment *value = &route->segments[index];

    return index + 1 < route->count && value->kind == PLACE_FIELD && slice_equal(value->text, name) &&
           value[1].kind == PLACE_LITERAL && value[1].text.ptr[0] == '/';
}

static bool has_folder_from(const struct template *route, size_t index, struct slice rest)
{
    for (; !memchr(rest.ptr, '/', rest.len); rest = route->segments[index].text) {
        while (++index < route->count && route->segments[index].kind != PLACE_LITERAL)
            ;
        if (index == route->count)
            return false;
    }
    return true;
}

enum hive_role hive_role_of(const struct template *route, struct slice name)
{
    for (size_t i = 0; i < route->count; i++) {
        const struct slice text = route->segments[i].text;

        for (size_t at = 0; route->segments[i].kind == PLACE_LITERAL && at + name.len < text.len; at++) {
            const struct slice rest = slice_from(text, at + name.len + 1);

            /* DuckDB and Spark ignore the letter case of names. */
            if ((at == 0 ? i > 0 : text.ptr[at - 1] != '/') || text.ptr[at + name.len] != '=' ||
                strncasecmp(text.ptr + at, name.ptr, name.len) != 0 || !has_folder_from(route, i, rest))
                continue;
            return rest.len == 0 && is_whole_value(route, i + 1, name) ? HIVE_HOLDS_FIELD : HIVE_TAKES_NAME;
        }
    }
    return HIVE_NONE;
}

/* Such as 007, +7, 0x7 and 0b111, which readers turn into 7. */
static bool is_odd_integer(struct slice text)
{
    struct slice rest = slice_trim(text);
    const bool negative = scan_minus(&rest);
    const struct slice digits = scan_digits(&rest);

    if (slice_equal(digits, SLICE("0")) && ((scan_peek(&rest) | 0x20) == 'x' || (scan_peek(&rest) | 0x20) == 'b'))
        return true;
    return digits.len > 0 && rest.len == 0 &&
           (digits.len + negative < text.len || (digits.ptr[0] == '0' && text.len > 1));
}

/* Such as 2024-1-1 and "epoch", which DuckDB turns into 2024-01-01 and 1970-01-01, and any time of day after a date. */
static bool is_odd_date(struct slice text)
{
    struct slice rest = slice_trim(text);
    const bool negative = scan_minus(&rest);
    struct slice numbers[3];

    if (slice_is_word(rest, "inf") || slice_is_word(rest, "infinity") || slice_is_word(rest, "epoch"))
        return true;

    bool has_dashes = true;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = scan_digits(&rest);
        if (numbers[i].len == 0 || (i < 2 && (scan_peek(&rest) == 0 || !strchr("-/\\ ", rest.ptr[0]))))
            return false;
        has_dashes &= i == 2 || rest.ptr[0] == '-';
        rest = slice_from(rest, i < 2);
    }
    return negative || !has_dashes || numbers[0].len != 4 || numbers[1].len != 2 || numbers[2].len != 2 ||
           text.len != sizeof("2024-01-01") - 1;
}

bool hive_keeps(struct value value, struct arena *scratch)
{
    struct slice text;

    if (value.kind < VALUE_TEXT || value.kind > VALUE_ESCAPED)
        return value.kind < VALUE_TEXT;
    return !value_text(value, scratch, &text) && text.len > 0 && !is_odd_integer(text) && !is_odd_date(text) &&
           !slice_is_word(text, "null") && !slice_equal(text, SLICE(NULL_PARTITION));
}
