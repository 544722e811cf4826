#include "config/settings.h"

struct unit {
    const char *suffix;
    uint64_t factor;
};

static const struct unit number_units[] = {{"", 1}, {NULL, 0}};
static const struct unit size_units[] = {
    {"", 1},           {"B", 1},        {"K", KIB},       {"KB", KIB},       {"KiB", KIB},
    {"M", MIB},        {"MB", MIB},     {"MiB", MIB},     {"G", KIB *MIB},   {"GB", KIB *MIB},
    {"GiB", KIB *MIB}, {"T", MIB *MIB}, {"TB", MIB *MIB}, {"TiB", MIB *MIB}, {NULL, 0},
};
static const struct unit duration_units[] = {
    {"ms", 1}, {"s", 1000}, {"m", 60000}, {"min", 60000}, {"h", 3600000}, {"d", 86400000}, {NULL, 0},
};

/* Keeps sums of quantities far from overflow. */
#define QUANTITY_MAX ((uint64_t)1 << 56)

static void *field_of(const struct settings *s, const struct option_row *option)
{
    return (char *)s + option->offset;
}

static bool parse_quantity(const char *text, const struct unit *units, uint64_t *ret)
{
    const char *p = text;
    uint64_t digits = 0;
    uint64_t divisor = 1;

    for (; is_digit(*p) && digits < QUANTITY_MAX; p++)
        digits = digits * 10 + (uint64_t)(*p - '0');
    if (p == text)
        return false;
    if (*p == '.' && units != number_units) {
        for (p++; is_digit(*p) && digits < QUANTITY_MAX && divisor < QUANTITY_MAX; p++, divisor *= 10)
            digits = digits * 10 + (uint64_t)(*p - '0');
    }
    if (digits == 0 && *p == '\0') {
        *ret = 0;
        return true;
    }
    /* 6M may be meant as months. */
    if (units == duration_units && slice_equal(slice_trim(slice_of(p)), SLICE("M")))
        return false;
    for (; units && units->suffix; units++) {
        if (slice_is_word(slice_trim(slice_of(p)), units->suffix)) {
            if (digits >= QUANTITY_MAX / units->factor)
                return false;
            *ret = (digits * units->factor + divisor - 1) / divisor;
            return true;
        }
    }
    return false;
}

static int out_of_range(const struct option_row *option, const char *value, bool low, struct error *err)
{
    const uint64_t bound = low ? option->min : option->max;
    const bool in_mib = option->type == OPTION_SIZE && bound % MIB == 0;

    return error_usage(err, "--%s %s is too %s; the %s is %ju%s", option->name, value, low ? "small" : "large",
                       low ? "least" : "most", in_mib ? bound / MIB : bound, in_mib ? "M" : "");
}

static int set_quantity(struct settings *s, const struct option_row *option, const char *value, struct error *err)
{
    static const struct {
        const struct unit *units;
        const char *expected;
    } types[] = {
        [OPTION_NUMBER] = {number_units, "a whole number"},
        [OPTION_SIZE] = {size_units, "a size such as 500K or 64M"},
        [OPTION_DURATION] = {duration_units, "a time with a unit, such as 500ms, 30s, 5m, 2h or 7d"},
    };
    uint64_t quantity = 0;

    if (!parse_quantity(value, types[option->type].units, &quantity))
        return error_usage(err, "--%s needs %s, not \"%s\"", option->name, types[option->type].expected, value);
    if (quantity < option->min || (option->max > 0 && quantity > option->max))
        return out_of_range(option, value, quantity < option->min, err);
    *(uint64_t *)field_of(s, option) = quantity;
    return 0;
}

static int set_choice(struct settings *s, const struct option_row *option, const char *value, struct error *err)
{
    const char *choices = option->type == OPTION_SWITCH ? "false|true" : option->argument;
    uint64_t index = 0;

    for (const char *choice = choices; *choice; index++) {
        const size_t len = strcspn(choice, "|");

        if (slice_is_word((struct slice){choice, len}, value)) {
            *(uint64_t *)field_of(s, option) = index;
            return 0;
        }
        choice += len + (choice[len] == '|');
    }
    return error_usage(err, "--%s needs one of %s, not \"%s\"", option->name, choices, value);
}

static void mark_given(struct settings *s, const struct option_row *option)
{
    s->given[option - option_at(0)] = true;
}

int settings_add(struct settings *s, const struct option_row *option, struct slice item, struct error *err)
{
    struct text_list *list = field_of(s, option);

    if (item.len == 0)
        return error_usage(err, "--%s has an empty item; it takes %s", option->name, option->argument);
    if ((list->count & (list->count - 1)) == 0) {
        const char **larger = realloc((void *)list->items, MAX(list->count * 2, 1) * sizeof(*larger));

        if (!larger)
            return error_memory(err);
        list->items = larger;
    }
    list->items[list->count++] = arena_copy(&s->texts, item).ptr;
    mark_given(s, option);
    return s->texts.failed ? error_memory(err) : 0;
}

static int add_names(struct settings *s, const struct option_row *option, const char *value, struct error *err)
{
    AUTO_BUF name = {0};

    for (const char *p = value;; p++) {
        if (*p != ',' && *p != '\0') {
            p += p[0] == '\\' && p[1] == ',';
            buf_add_char(&name, *p);
            continue;
        }

        const int r = name.failed ? error_memory(err) : settings_add(s, option, slice_trim(buf_slice(&name)), err);
        if (r < 0 || *p == '\0')
            return r;
        name.len = 0;
    }
}

static int set_escaped(struct settings *s, const struct option_row *option, const char *value, struct error *err)
{
    char *const text = arena_alloc(&s->texts, strlen(value) + 1);
    char *out = text;

    if (!text)
        return error_memory(err);
    for (const char *p = value; *p; p++) {
        const char *letter = *p == '\\' && p[1] ? strchr("t\tn\nr\r\\\\", p[1]) : NULL;
        const bool is_hex = *p == '\\' && p[1] == 'x' && strspn(p + 2, "0123456789abcdefABCDEF") >= 2;

        if (is_hex) {
            *out++ = (char)strtoul((char[]){p[2], p[3], '\0'}, NULL, 16);
            p += 3;
        } else if (letter && *letter > ' ') {
            *out++ = letter[1];
            p++;
        } else {
            *out++ = *p;
        }
    }
    *out = '\0';

    const size_t len = (size_t)(out - text);
    if (strlen(text) < len || len < option->min || (option->max > 0 && len > option->max))
        return error_usage(err, "--%s cannot be \"%s\"; it takes %s", option->name, value,
                           option->max == 1 ? "one byte" : "text without NULs");
    *(const char **)field_of(s, option) = text;
    return 0;
}

static int store(struct settings *s, const struct option_row *option, const char *value, struct error *err)
{
    switch (option->type) {
    case OPTION_TEXT:
        if (!*value)
            return error_usage(err, "--%s is empty; it takes %s", option->name, option->argument);
        *(const char **)field_of(s, option) = arena_copy(&s->texts, slice_of(value)).ptr;
        return s->texts.failed ? error_memory(err) : 0;
    case OPTION_ESCAPED:
        return set_escaped(s, option, value, err);
    case OPTION_TEXTS:
        return settings_add(s, option, slice_of(value), err);
    case OPTION_NAMES:
        return add_names(s, option, value, err);
    case OPTION_CHOICE:
    case OPTION_SWITCH:
        return set_choice(s, option, value, err);
    default:
        return set_quantity(s, option, value, err);
    }
}

int settings_set(struct settings *s, const struct option_row *option, const char *value, struct error *err)
{
    const int r = store(s, option, value, err);

    if (r == 0)
        mark_given(s, option);
    return r;
}

void settings_init(struct settings *s)
{
    const struct option_row *option;
    struct error unused;

    *s = (struct settings){0};
    for (size_t i = 0; (option = option_at(i)); i++) {
        if (option->preset)
            (void)store(s, option, option->preset, &unused);
    }
}

void settings_done(struct settings *s)
{
    const struct option_row *option;

    for (size_t i = 0; (option = option_at(i)); i++) {
        if (option->type == OPTION_TEXTS || option->type == OPTION_NAMES)
            free((void *)((struct text_list *)field_of(s, option))->items);
    }
    arena_done(&s->texts);
}

bool settings_has(const struct settings *s, const struct option_row *option)
{
    return s->given[option - option_at(0)];
}

bool settings_has_field(const struct settings *s, size_t offset)
{
    const struct option_row *option;

    for (size_t i = 0; (option = option_at(i)); i++) {
        if (option->offset == offset)
            return s->given[i];
    }
    return false;
}

void settings_describe(const struct settings *s, const struct option_row *option, struct buf *out)
{
    const void *field = field_of(s, option);

    if (!settings_has(s, option))
        return;
    if (option->type == OPTION_TEXT || option->type == OPTION_ESCAPED) {
        buf_add_text(out, *(const char *const *)field);
    } else if (option->type == OPTION_TEXTS || option->type == OPTION_NAMES) {
        const struct text_list *list = field;

        for (size_t i = 0; i < list->count; i++)
            buf_printf(out, "%s%s", i > 0 ? "," : "", list->items[i]);
    } else {
        buf_add_number(out, *(const uint64_t *)field, 1);
    }
}
