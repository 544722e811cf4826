#include "format/json/spelling.h"

#include "record/floats.h"

/* Where ECMAScript's Number::toString turns to an exponent, as places of the point. */
#define FIXED_POINT_MIN (-5)
#define FIXED_POINT_MAX 21

void spelling_order_fields(const struct rows *rows, const struct row *row)
{
    struct field *fields = row_fields(rows, row);

    for (size_t i = 1; i < row->field_count; i++) {
        const struct field field = fields[i];
        const uint32_t rank = spelling_rank(field.key->name);
        size_t at = i;

        for (; rank != NOT_AN_INDEX && at > 0 && spelling_rank(fields[at - 1].key->name) > rank; at--)
            fields[at] = fields[at - 1];
        fields[at] = field;
    }
}

char *spelling_put_number(char *out, struct slice number)
{
    char shortest[FLOAT_TEXT_MAX];
    struct digits d;

    if (!digits_read(number, &d))
        return mempcpy(out, number.ptr, number.len);

    /* A long integer is more often a key than a measure, so it is never rounded. */
    if (digits_significant(&d) > (int64_t)float_safe_digits(8) && d.exponent != 0 && float_keeps(&d, 8))
        (void)digits_read(slice_between(shortest, float_put_nearest(shortest, &d, 8)), &d);

    const int64_t count = digits_significant(&d);
    d.negative &= count > 0;
    if (d.point >= FIXED_POINT_MIN && d.point <= FIXED_POINT_MAX)
        return digits_put_fixed(out, &d, MAX(count - d.point, 0));
    out = digits_put_scientific(out, &d, count);
    if (llabs(d.point - 1) >= 10)
        return out;
    out[-2] = out[-1]; /* The exponent has no leading zero. */
    return out - 1;
}
