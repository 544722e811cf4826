#include "base/suggest.h"

#define COMPARED_MAX 64

static bool same_letter(char a, char b)
{
    return a == b || ((a ^ b) == 0x20 && (unsigned char)((a | 0x20) - 'a') < 26);
}

static size_t edit_distance(struct slice a, struct slice b)
{
    const size_t width = MIN(b.len, COMPARED_MAX);
    size_t row[COMPARED_MAX + 1];

    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < MIN(a.len, COMPARED_MAX); i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 0; j < width; j++) {
            const size_t replaced = diagonal + !same_letter(a.ptr[i], b.ptr[j]);

            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[width];
}

void suggest_consider(struct suggestion *s, struct slice name)
{
    const bool overlaps =
        s->typed.len > 2 && name.len > 2 && (slice_starts_with(name, s->typed) || slice_starts_with(s->typed, name));
    const size_t edits = edit_distance(s->typed, name);
    const size_t distance = overlaps ? MIN(edits, 2) : edits;

    if (!s->best.ptr || distance < s->distance) {
        s->best = name;
        s->distance = distance;
    }
}
