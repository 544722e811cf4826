/* Gives a value its type: checks that it fits, and spells it as record/type.h says. Nothing is rounded or wrapped.
 * Functions that return a string return NULL, or a constant "cause; remedy". */
#pragma once

#include "record/floats.h"
#include "record/timestamp.h"
#include "record/type.h"
#include "record/value.h"

struct typing {
    struct time_rules times;
    bool decimal_comma;
    struct arena *scratch; /* Holds the results. */
    struct buf *text;      /* Working space. */
    struct slice inside;   /* After a problem in a struct: the members that lead to it, each after a dot. */
};

const char *typed_convert(struct typing *t, const struct type *type, struct value *value);

/* Deals with the usual value, which is spelled right already. Returns false if it is for typed_convert(). */
ALWAYS_INLINE bool typed_accept(const struct type *type, struct value *value, bool decimal_comma)
{
    struct plain_number n;
    bool fits = false;

    if (type->kind == TYPE_TEXT)
        return (value->kind == VALUE_TEXT || value->kind == VALUE_ESCAPED) && type->bound == 0;
    if (type->kind == TYPE_BOOLEAN)
        return value->kind == VALUE_BOOLEAN;
    if (type->kind > TYPE_DECIMAL || !(value->kind == VALUE_NUMBER || (value->kind == VALUE_TEXT && !decimal_comma)) ||
        !plain_read(value_bytes(*value), &n))
        return false;
    if (type->kind == TYPE_FLOAT)
        fits = n.whole_len + n.scale <= float_safe_digits(type->size);
    else if (n.scale == type->scale && (n.mantissa > 0 || !n.negative))
        fits = type->kind == TYPE_INTEGER ? n.mantissa <= type_integer_limit(type, n.negative)
                                          : n.whole_len + n.scale <= type->precision;
    if (fits)
        value->kind = VALUE_NUMBER;
    return fits;
}

/* Makes a number or a boolean of text that would be written back the same. */
void typed_infer(struct value *value);

/* Puts each member's value at the member's index. After a problem, *ret_culprit is the name at fault. */
const char *typed_gather_members(const struct type *type, struct value map, struct arena *scratch, struct value *ret,
                                 struct slice *ret_culprit);
extern const char no_such_member[];
/* Looks at the `count` items of a list, or names of a map. */
bool typed_has_repeats(struct value whole, size_t count, struct arena *scratch);

/* For typed.c. The value is not absent, not escaped, and has no spaces around it. */
const char *typed_number(struct typing *t, const struct type *type, struct value *value);
const char *typed_time(struct typing *t, const struct type *type, struct value *value);
const char *typed_nested(struct typing *t, const struct type *type, struct value *value);
