#include "record/time_scan.h"
#include "record/typed.h"

#define INTEGER_DIGITS_MAX 20
#define MINUS_SIGN "\u2212"

static const char not_a_number[] = "it is not a number; correct it, or give it another type in --schema";
static const char decimal_comma[] = "it has a decimal comma; read it with --decimal-comma";
static const char decimal_point[] =
    "it has a point, which beside --decimal-comma may be a thousands separator; remove the one or the other";
static const char grouped[] = "it has a thousands separator; remove that, or give it the type text in --schema";
static const char unclear_comma[] =
    "its comma is a thousands separator or a decimal comma; remove it, or read it with --decimal-comma";
static const char unclear_point[] =
    "its point may be a thousands separator; remove it, or give it a type with a fraction in --schema";
static const char with_unit[] =
    "it has a unit, a currency or other text beside the number; remove that, or give it the type text in --schema";

static const char odd_sign[] = "its sign is brackets or a minus at the end; put a minus before the digits";

/* The length of a mark that people put between digits, or 0. The longer ones are kinds of space and apostrophe. */
static size_t mark_length(struct slice text)
{
    static const char *const marks[] = {",", ".", " ", "'", "_", "\u00a0", "\u2009", "\u202f", "\u2019"};

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (slice_starts_with(text, slice_of(marks[i])))
            return strlen(marks[i]);
    }
    return 0;
}

/* Names the likely cause. */
static const char *explain(struct slice text)
{
    struct slice rest = text;
    size_t marks = 0, group = 0;
    bool thousands = false;
    char mark = '\0';

    while (rest.len > 0 && !is_digit(rest.ptr[0]))
        rest = slice_from(rest, 1);

    const bool has_prefix = rest.ptr > text.ptr + is_sign(text.ptr[0]);
    const struct slice first = scan_digits(&rest);
    for (size_t len; (len = mark_length(rest)) > 0 && len < rest.len && is_digit(rest.ptr[len]); marks++) {
        mark = *scan_bytes(&rest, len).ptr;
        group = scan_digits(&rest).len;
        thousands |= group == 3;
    }

    const bool has_exponent = rest.len > 1 && (rest.ptr[0] | 0x20) == 'e' && is_digit(rest.ptr[rest.len - 1]);
    for (size_t i = 0; i < rest.len && !has_exponent; i++) {
        if (is_digit(rest.ptr[i]))
            return not_a_number;
    }
    /* A spreadsheet's errors begin with #, as in #DIV/0!. */
    if (first.len == 0 || text.ptr[0] == '#')
        return not_a_number;
    if (slice_equal(rest, SLICE("-")) || (text.ptr[0] == '(' && slice_equal(rest, SLICE(")"))))
        return odd_sign;
    if (has_prefix || (rest.len > 0 && !has_exponent))
        return with_unit;
    if (marks == 1 && mark == ',')
        return group == 3 && first.len <= 3 && first.ptr[0] != '0' ? unclear_comma : decimal_comma;
    return thousands && (marks > 1 || mark != '.') ? grouped : not_a_number;
}

static bool is_json_number(struct slice text)
{
    (void)scan_char(&text, '-');

    const struct slice whole = scan_digits(&text);
    return whole.len > 0 && (whole.len == 1 || whole.ptr[0] != '0') &&
           (!scan_char(&text, '.') || scan_digits(&text).len > 0);
}

/* Keeps the digits of a number, but drops what JSON does not allow: a plus, leading zeros and a bare point. */
static struct slice spell_as_json(struct slice text, char *out)
{
    char *const start = out;

    if (scan_minus(&text))
        *out++ = '-';
    while (scan_char(&text, '0'))
        ;

    const struct slice whole = scan_digits(&text);
    out = whole.len > 0 ? mempcpy(out, whole.ptr, whole.len) : stpcpy(out, "0");
    if (scan_peek(&text) == '.' && (text.len == 1 || !is_digit(text.ptr[1])))
        text = slice_from(text, 1);
    return slice_between(start, mempcpy(out, text.ptr, text.len));
}

static bool convert_special(struct value *value)
{
    struct slice word = value_bytes(*value);
    const bool negative = scan_minus(&word);
    const bool is_nan = slice_is_word(word, "nan");

    if (!is_nan && !slice_is_word(word, "inf") && !slice_is_word(word, "infinity"))
        return false;
    *value = value_of_special_float(is_nan, negative);
    return true;
}

static const char *check_float(const struct type *type, const struct digits *d)
{
    struct decimal_float unused;

    if (type->kind == TYPE_FLOAT ? float_keeps(d, type->size) : decimal_float_of_digits(d, type->size, &unused))
        return NULL;
    return "its type would round it, or cannot reach it; give it a wider one in --schema, such as decimal128";
}

static const char *check_fixed(const struct type *type, const struct digits *d)
{
    const bool has_more_places = digits_significant(d) > d->point + type->scale;

    if (type->kind == TYPE_DECIMAL) {
        if (has_more_places)
            return "it has more digits after the point than its type; raise the scale in --schema";
        return d->point > type->precision - type->scale
                   ? "it has more digits before the point than its type; raise the precision in --schema"
                   : NULL;
    }
    if (has_more_places)
        return "it has a fraction or a thousands separator, and its type is an integer; choose another in --schema";
    if (d->point > INTEGER_DIGITS_MAX || digits_leading(d, d->point) > type_integer_limit(type, d->negative))
        return "it is outside the range of its integer type; choose another in --schema";
    return NULL;
}

/* 12.000 is twelve to some and twelve thousand to others. */
static bool looks_like_thousands(struct slice text, const struct digits *d)
{
    return d->whole.len > 0 && d->whole.len <= 3 &&
           slice_equal(slice_between(d->whole.ptr + d->whole.len, text.ptr + text.len), SLICE(".000"));
}

const char *typed_number(struct typing *t, const struct type *type, struct value *value)
{
    const bool is_float = type->kind == TYPE_FLOAT || type->kind == TYPE_DECIMAL_FLOAT;
    const bool is_text = value->kind == VALUE_TEXT;
    struct slice text = value_bytes(*value);
    struct digits d;

    if (!is_text && value->kind != VALUE_NUMBER)
        return not_a_number;
    if (slice_starts_with(text, SLICE(MINUS_SIGN))) {
        text = arena_copy(t->scratch, slice_from(text, strlen(MINUS_SIGN) - 1));
        if (text.len > 0)
            *(char *)text.ptr = '-';
    }
    if (is_text && t->decimal_comma) {
        if (memchr(text.ptr, '.', text.len))
            return decimal_point;
        text = arena_copy(t->scratch, text);

        char *comma = memchr(text.ptr, ',', text.len);
        if (comma)
            *comma = '.';
    }
    if (!digits_read(text, &d))
        return is_float && convert_special(value) ? NULL : explain(value_bytes(*value));
    if (type->kind == TYPE_INTEGER && is_text && !t->decimal_comma && looks_like_thousands(text, &d))
        return unclear_point;

    const char *problem = (is_float ? check_float : check_fixed)(type, &d);
    char *out = problem ? NULL : arena_alloc(t->scratch, is_float ? text.len + 2 : FLOAT_TEXT_MAX);
    if (!out)
        return problem;
    d.negative &= d.whole.len + d.fraction.len > 0;
    text = is_float ? spell_as_json(text, out) : slice_between(out, digits_put_fixed(out, &d, type->scale));
    *value = value_of(VALUE_NUMBER, text);
    return NULL;
}

void typed_infer(struct value *value)
{
    const struct slice text = value_bytes(*value);
    struct plain_number n;
    struct digits d;

    if (value->kind != VALUE_TEXT || text.len == 0)
        return;
    if (!is_digit(text.ptr[0]) && text.ptr[0] != '-') {
        if (slice_equal(text, SLICE("true")) || slice_equal(text, SLICE("false")))
            value->kind = VALUE_BOOLEAN;
    } else if (plain_read(text, &n)) {
        value->kind = VALUE_NUMBER;
    } else if (digits_read(text, &d) && is_json_number(text)) {
        /* Digits around an E, with neither a point nor a sign, are more often a code: 12E3. */
        struct slice rest = text;

        (void)scan_digits(&rest);
        if (rest.len < 2 || (rest.ptr[0] | 0x20) != 'e' || !is_digit(rest.ptr[1]))
            value->kind = VALUE_NUMBER;
    }
}
