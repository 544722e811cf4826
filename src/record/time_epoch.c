#include "record/time_epoch.h"

#include "record/digits.h"
#include "record/time_fields.h"

bool time_epoch_parse(struct slice text, struct instant *ret)
{
    struct digits d;

    if (!digits_read(text, &d))
        return false;

    const int64_t point = d.point - (d.point <= 11 ? 0 : d.point <= 14 ? 3 : d.point <= 17 ? 6 : 9);
    const int64_t count = digits_significant(&d);
    *ret = (struct instant){.is_inexact = count > point + NANO_DIGITS};
    for (int64_t i = 0; i < point && ret->seconds <= TIMESTAMP_MAX; i++)
        ret->seconds = ret->seconds * 10 + digits_at(&d, i);
    for (int64_t i = MAX(point, 0); i < MIN(count, point + NANO_DIGITS); i++)
        ret->nanos += (uint32_t)digits_at(&d, i) * (uint32_t)powers_of_ten[point + NANO_DIGITS - 1 - i];
    if (d.negative)
        instant_negate(ret);
    return true;
}
