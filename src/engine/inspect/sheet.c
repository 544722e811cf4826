#include "engine/inspect/sheet.h"

#include <stdio.h>
#include <time.h>

#include "base/scan.h"

#define LABEL_WIDTH 18
#define EXACT_SIZE_MAX 9999

/* Appends a character that is not plain ASCII, or a byte that begins none. Returns its length. */
static size_t add_unusual(struct slice text, bool as_json, struct buf *out)
{
    const unsigned char lead = (unsigned char)text.ptr[0];
    const size_t len = MIN(lead < 0xc2 ? 1U : lead < 0xe0 ? 2U : lead < 0xf0 ? 3U : 4U, text.len);
    unsigned char padded[4 + BUF_SLACK] = {0};

    memcpy(padded, text.ptr, len);
    if (!scanner()->is_utf8((struct slice){(const char *)padded, len})) {
        buf_printf(out, as_json ? "\\\\x%02x" : "\\x%02x", lead);
        return 1;
    }
    if (lead == '"' || lead == '\\' || lead == '\n' || lead == '\t')
        buf_printf(out, "\\%c", lead == '\n' ? 'n' : lead == '\t' ? 't' : lead);
    else if (len == 1 || (lead == 0xc2 && padded[1] < 0xa0))
        buf_printf(out, as_json ? "\\u%04x" : "\\x%02x", padded[len - 1]);
    else
        buf_append(out, text.ptr, len);
    return len;
}

static void add_safely(struct slice text, bool as_json, struct buf *out)
{
    while (text.len > 0) {
        size_t plain = 0;

        while (plain < text.len && (unsigned char)(text.ptr[plain] - ' ') < 0x7f - ' ' &&
               !(as_json && (text.ptr[plain] == '"' || text.ptr[plain] == '\\')))
            plain++;
        buf_append(out, text.ptr, plain);
        text = slice_from(text, plain);
        if (text.len > 0)
            text = slice_from(text, add_unusual(text, as_json, out));
    }
}

static size_t width_of(const char *text)
{
    size_t width = 0;

    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void add_label(const char *key, bool in_capitals, struct buf *out)
{
    const char *suffix = strstr(key, "_bytes");

    for (const char *p = key; *p && p != suffix; p++)
        buf_add_char(out, (char)(*p == '_' ? ' ' : in_capitals ? *p - 'a' + 'A' : *p));
}

/* Begins a member, or with no key an element. */
static void add_json_key(struct sheet *s, const char *key, const char *opening)
{
    buf_add_text(&s->text, s->needs_comma ? "," : "");
    if (key) {
        buf_add_char(&s->text, '"');
        buf_add_text(&s->text, key);
        buf_add_text(&s->text, "\":");
    }
    buf_add_text(&s->text, opening);
    s->needs_comma = !*opening;
}

static void end_json(struct sheet *s, const char *closing)
{
    buf_add_text(&s->text, s->as_json ? closing : "");
    s->needs_comma = true;
}

static void add_cell(struct sheet *s, const char *key, struct slice text, bool is_number)
{
    const size_t start = s->cells.len;

    if (s->columns == SHEET_COLUMNS_MAX)
        return;

    struct sheet_column *column = &s->column[s->columns++];
    add_safely(text, false, &s->cells);
    buf_add_char(&s->cells, '\0');
    column->key = key;
    column->is_number |= is_number;
    if (!s->cells.failed)
        column->width = MAX(column->width, width_of(s->cells.ptr + start));
}

static void add_for_people(struct sheet *s, const char *key, struct slice text, bool is_number)
{
    const size_t start = s->text.len;

    if (s->title) {
        add_cell(s, key, text, is_number);
    } else if (text.len > 0) {
        add_label(key, false, &s->text);
        buf_printf(&s->text, ": %*s", (int)(LABEL_WIDTH - MIN(s->text.len - start, LABEL_WIDTH)), "");
        add_safely(text, false, &s->text);
        buf_add_char(&s->text, '\n');
    }
}

void sheet_slice(struct sheet *s, const char *key, struct slice text)
{
    s->has_values = true;
    if (!s->as_json) {
        add_for_people(s, key, text, false);
        return;
    }
    add_json_key(s, key, "\"");
    add_safely(text, true, &s->text);
    end_json(s, "\"");
}

void sheet_text(struct sheet *s, const char *key, const char *text)
{
    if (text || !s->as_json) {
        sheet_slice(s, key, slice_of(text ? text : ""));
        return;
    }
    add_json_key(s, key, "");
    buf_add_text(&s->text, "null");
}

void sheet_number(struct sheet *s, const char *key, uint64_t number)
{
    char text[24];

    if (s->as_json) {
        add_json_key(s, key, "");
        buf_add_number(&s->text, number, 1);
        return;
    }
    (void)snprintf(text, sizeof(text), "%ju", number);
    add_for_people(s, key, slice_of(text), true);
}

void sheet_size(struct sheet *s, const char *key, uint64_t bytes)
{
    const char *unit = "KMGTPE";
    double value = (double)bytes / KIB;
    char text[24];

    if (s->as_json) {
        sheet_number(s, key, bytes);
        return;
    }
    for (; value >= KIB; unit++)
        value /= KIB;
    if (bytes > EXACT_SIZE_MAX)
        (void)snprintf(text, sizeof(text), "%.1f%c", value, *unit);
    else
        (void)snprintf(text, sizeof(text), "%juB", bytes);
    add_for_people(s, key, slice_of(text), true);
}

void sheet_time(struct sheet *s, const char *key, int64_t wall_ms)
{
    const time_t seconds = wall_ms / 1000;
    struct tm civil;
    char text[64];

    sheet_slice(s, key,
                (struct slice){text, gmtime_r(&seconds, &civil) ? strftime(text, sizeof(text), "%FT%TZ", &civil) : 0});
}

void sheet_table(struct sheet *s, const char *key, const char *title)
{
    if (s->as_json)
        add_json_key(s, key, "[");
    s->title = title;
    s->rows = s->cells.len = 0;
    memset(s->column, 0, sizeof(s->column));
}

void sheet_row(struct sheet *s)
{
    if (s->as_json)
        buf_add_text(&s->text, s->rows > 0 ? "},{" : "{");
    s->needs_comma = false;
    s->rows++;
    s->columns = 0;
}

/* Returns what follows the row's cells. */
static const char *add_row(struct sheet *s, const char *cell)
{
    size_t owed = 0; /* Spaces are written only before a text, so that no line ends in them. */

    for (const struct sheet_column *c = s->column; c < s->column + s->columns; c++, cell += strlen(cell) + 1) {
        if (c->width == 0)
            continue;

        const size_t padding = c->width - width_of(cell);
        owed += 2 + (c->is_number ? padding : 0);
        if (*cell) {
            buf_printf(&s->text, "%*s%s", (int)owed, "", cell);
            owed = 0;
        }
        owed += c->is_number ? 0 : padding;
    }
    buf_add_char(&s->text, '\n');
    return cell;
}

static void add_table(struct sheet *s)
{
    AUTO_BUF headings = {0};

    for (struct sheet_column *c = s->column; c < s->column + s->columns; c++) {
        const size_t start = headings.len;

        add_label(c->key, true, &headings);
        c->width = c->width > 0 ? MAX(c->width, headings.len - start) : 0;
        buf_add_char(&headings, '\0');
    }
    s->text.failed |= headings.failed || s->cells.failed;
    if (s->text.failed || !headings.ptr)
        return;
    buf_printf(&s->text, "%s%s:\n", s->text.len > 0 ? "\n" : "", s->title);
    (void)add_row(s, headings.ptr);
    for (const char *cell = s->cells.ptr; cell < s->cells.ptr + s->cells.len;)
        cell = add_row(s, cell);
}

void sheet_end_table(struct sheet *s, size_t left_out)
{
    if (!s->as_json && s->rows > 0)
        add_table(s);
    if (!s->as_json && left_out > 0)
        buf_printf(&s->text, "  and %zu more, which --json lists\n", left_out);
    end_json(s, s->rows > 0 ? "}]" : "]");
    s->title = NULL;
}

void sheet_list(struct sheet *s, const char *key)
{
    if (s->as_json)
        add_json_key(s, key, "[");
}

void sheet_gap(struct sheet *s)
{
    if (!s->as_json && s->text.len > 0)
        buf_add_char(&s->text, '\n');
}

void sheet_item(struct sheet *s)
{
    sheet_gap(s);
    if (s->as_json)
        add_json_key(s, NULL, "{");
}

void sheet_end_item(struct sheet *s)
{
    end_json(s, "}");
}

void sheet_end_list(struct sheet *s)
{
    end_json(s, "]");
}

void sheet_open(struct sheet *s, bool as_json)
{
    *s = (struct sheet){.as_json = as_json};
    sheet_item(s);
}

char *sheet_close(struct sheet *s, bool has_failed)
{
    end_json(s, "}\n");
    buf_done(&s->cells);
    (void)buf_reserve(&s->text, 1);
    (void)buf_text(&s->text);
    if (s->text.failed || (has_failed && !s->has_values))
        buf_done(&s->text);
    return s->text.ptr;
}
