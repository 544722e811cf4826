#include "source/files/rotation.h"

#include "codec/codec.h"

#define NUMBER_DIGITS_MAX 4
#define DATE_DIGITS_MIN 8
#define LOG_EXTENSION SLICE(".log")

static size_t count_digits(struct slice text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.len; i++)
        count += is_digit(text.ptr[i]);
    return count;
}

/* The longest ending that is a date, or else a short number after a dot, with its separator. It may be empty. */
static struct slice stamp_before(const char *name, const char *end)
{
    const char *start = end;

    for (const char *p = end - (end > name); p > name && (is_digit(*p) || strchr(".-_:T", *p)); p--) {
        const struct slice suffix = slice_between(p + 1, end);
        const size_t digits = count_digits(suffix);
        const bool is_number = *p == '.' && digits == suffix.len && digits > 0 && digits <= NUMBER_DIGITS_MAX;
        const bool is_date = strchr(".-_", *p) && digits >= DATE_DIGITS_MIN && suffix.len >= 4 &&
                             count_digits((struct slice){suffix.ptr, 4}) == 4;

        start = is_number || is_date ? p : start;
    }
    return slice_between(start, end);
}

struct rotated_name rotation_split(const char *path)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    const char *end = dot && dot > name && codec_by_extension(slice_of(dot + 1)) ? dot : name + strlen(name);

    return (struct rotated_name){(size_t)(stamp_before(name, end).ptr - path), (size_t)(end - path)};
}

/* Only logs are taken to be named so: orders-2027-01-02.csv is no generation of orders.csv. */
static struct slice inner_stamp(const char *path, struct rotated_name name)
{
    const struct slice plain = slice_between(basename(path), path + name.plain_len);

    if (plain.len <= LOG_EXTENSION.len || !slice_equal(slice_from(plain, plain.len - LOG_EXTENSION.len), LOG_EXTENSION))
        return SLICE("");
    return stamp_before(plain.ptr, plain.ptr + plain.len - LOG_EXTENSION.len);
}

bool rotation_add_unstamped(const char *path, struct buf *out)
{
    const struct slice stamp = inner_stamp(path, rotation_split(path));

    if (stamp.len == 0)
        return false;
    buf_add(out, slice_between(path, stamp.ptr));
    buf_add(out, LOG_EXTENSION);
    return true;
}

void rotation_unstamp(char *path)
{
    const struct slice stamp = inner_stamp(path, rotation_split(path));

    if (stamp.len > 0)
        memcpy(path + (stamp.ptr - path), LOG_EXTENSION.ptr, LOG_EXTENSION.len + 1);
}

/* Dates come first, then numbers from the highest, then the name that is only compressed, then the log itself. */
static long youth_of(const char *path)
{
    const struct rotated_name name = rotation_split(path);
    const struct slice stamp = name.base_len < name.plain_len
                                   ? slice_between(path + name.base_len, path + name.plain_len)
                                   : inner_stamp(path, name);

    if (stamp.len == 0)
        return path[name.plain_len] ? 1 : 2;
    return stamp.len > NUMBER_DIGITS_MAX + 1 ? INT32_MIN : -strtol(stamp.ptr + 1, NULL, 10);
}

int rotation_compare(const char *a, const char *b)
{
    const long youth_a = youth_of(a);
    const long youth_b = youth_of(b);

    return youth_a != youth_b ? (youth_a > youth_b) - (youth_a < youth_b) : strverscmp(basename(a), basename(b));
}
