#include "source/files/rotation.h"

#include "codec/codec.h"

#define NUMBER_DIGITS_MAX 4
#define DATE_DIGITS_MIN 8

static size_t count_digits(struct slice text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.len; i++)
        count += is_digit(text.ptr[i]);
    return count;
}

struct rotated_name rotation_split(const char *path)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    const char *end = dot && dot > name && codec_by_extension(slice_of(dot + 1)) ? dot : name + strlen(name);
    const char *base_end = end;

    /* The longest ending that is a date, or else a short number after a dot. */
    for (const char *p = end - 1; p > name && (is_digit(*p) || strchr(".-_:T", *p)); p--) {
        const struct slice suffix = slice_between(p + 1, end);
        const size_t digits = count_digits(suffix);
        const bool is_number = *p == '.' && digits == suffix.len && digits > 0 && digits <= NUMBER_DIGITS_MAX;
        const bool is_date = strchr(".-_", *p) && digits >= DATE_DIGITS_MIN && suffix.len >= 4 &&
                             count_digits((struct slice){suffix.ptr, 4}) == 4;

        base_end = is_number || is_date ? p : base_end;
    }
    return (struct rotated_name){(size_t)(base_end - path), (size_t)(end - path)};
}

/* Dates come first, then numbers from the highest, then the name that is only compressed, then the log itself. */
static long youth_of(const char *path, struct rotated_name name)
{
    const size_t suffix_len = name.plain_len - name.base_len;

    if (suffix_len == 0)
        return path[name.plain_len] ? 1 : 2;
    return suffix_len > NUMBER_DIGITS_MAX + 1 ? INT32_MIN : -strtol(path + name.base_len + 1, NULL, 10);
}

int rotation_compare(const char *a, const char *b)
{
    const long youth_a = youth_of(a, rotation_split(a));
    const long youth_b = youth_of(b, rotation_split(b));

    return youth_a != youth_b ? (youth_a > youth_b) - (youth_a < youth_b) : strcmp(basename(a), basename(b));
}
