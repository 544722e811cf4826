/* One answer, written either for people or as JSON. Texts may hold any bytes, and no control character gets through.
 *
 *   sheet_open -> (value | table | list)* -> sheet_close
 *   table:  sheet_table -> (sheet_row -> value*)* -> sheet_end_table
 *   list:   sheet_list -> (sheet_item -> (value | table)* -> sheet_end_item)* -> sheet_end_list
 *
 * All rows of a table have the same keys. For people a key is a label or a column's heading, less any "_bytes". */
#pragma once

#include "base/buf.h"

#define SHEET_COLUMNS_MAX 12
/* How many rows of a long table people get. */
#define SHEET_ROWS_SHOWN 20

struct sheet {
    bool as_json;
    struct buf text;

    bool needs_comma;
    bool has_values;
    const char *title; /* Of the table that is open, or NULL. */
    size_t rows;
    size_t columns;
    struct sheet_column {
        const char *key;
        size_t width;
        bool is_number;
    } column[SHEET_COLUMNS_MAX];
    struct buf cells; /* Terminated. */
};

void sheet_open(struct sheet *s, bool as_json);
/* Returns the text, for free(). That is NULL if memory has run out, or if the question failed before it had any value.
 */
char *sheet_close(struct sheet *s, bool has_failed);
/* Sets the next values apart, for people. */
void sheet_gap(struct sheet *s);

/* NULL is null, which people are not shown. */
void sheet_text(struct sheet *s, const char *key, const char *text);
void sheet_slice(struct sheet *s, const char *key, struct slice text);
void sheet_number(struct sheet *s, const char *key, uint64_t number);
void sheet_size(struct sheet *s, const char *key, uint64_t bytes);
void sheet_time(struct sheet *s, const char *key, int64_t wall_ms);

/* People are shown no empty table, and no empty column. */
void sheet_table(struct sheet *s, const char *key, const char *title);
void sheet_row(struct sheet *s);
/* `left_out` is how many more rows there would be as JSON. */
void sheet_end_table(struct sheet *s, size_t left_out);

void sheet_list(struct sheet *s, const char *key);
void sheet_item(struct sheet *s);
void sheet_end_item(struct sheet *s);
void sheet_end_list(struct sheet *s);
