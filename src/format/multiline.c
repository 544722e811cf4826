#include "format/multiline.h"

#include "base/scan.h"
#include "format/line_cut.h"

const char regex_gave_up[] = "a regular expression backtracks past its limit on this line; make it simpler";

/* What the byte at cut->scanned is. */
enum {
    RECORD_START,
    LINE_START,
    INSIDE_LINE
};

int multiline_open(struct multiline *m, const struct settings *s, struct error *err)
{
    const char *pattern = s->multiline_start ? s->multiline_start : s->multiline_continue;
    const int rules = (s->multiline_start != NULL) + (s->multiline_continue != NULL) + (s->multiline_prefix != NULL);

    if (rules > 1)
        return error_usage(
            err, "--multiline-start, --multiline-continue and --multiline-prefix do the same job; choose one");
    if (rules == 0 && (s->multiline_join || SETTING_GIVEN(s, multiline_timeout)))
        return error_usage(err, "--multiline-%s needs a rule that tells records apart; add --multiline-start",
                           s->multiline_join ? "join" : "timeout");
    *m = (struct multiline){
        .regex_continues = s->multiline_continue != NULL,
        .prefix = slice_of(s->multiline_prefix ? s->multiline_prefix : ""),
        .joiner = slice_of(s->multiline_join ? s->multiline_join : "\n"),
    };
    if (pattern && regex_new(pattern, REGEX_ANYWHERE, s->multiline_start ? "multiline-start" : "multiline-continue",
                             &m->regex, err) < 0)
        return error_code(err);
    return rules;
}

void multiline_done(struct multiline *m)
{
    regex_free(m->regex);
}

/* Nearly always the last start is a few lines from the end, so there is no need to match the rest. */
static size_t last_start(const struct multiline *m, struct matcher *matcher, struct slice data, size_t from)
{
    const char *const first = data.ptr + from;

    for (const char *lf = memrchr(first, '\n', data.len - from); lf;) {
        const char *before = memrchr(first, '\n', (size_t)(lf - first));

        if (before && multiline_starts(m, matcher, line_before(before + 1, lf)) != MATCH_NO)
            return (size_t)(before + 1 - data.ptr);
        lf = before;
    }
    return 0;
}

size_t cut_multiline(const struct multiline *m, struct slice data, size_t limit, struct cut *cut)
{
    AUTO_MATCHER *matcher = m->regex ? matcher_new(m->regex) : NULL;

    if (m->regex && !matcher)
        return 0;

    size_t end = limit == NO_LIMIT ? last_start(m, matcher, data, cut->scanned) : 0;
    if (end > 0)
        return end;
    while (cut->scanned < data.len && cut->records < limit) {
        const struct slice rest = slice_from(data, cut->scanned);
        const char *lf = memchr(rest.ptr, '\n', rest.len);

        if (cut->state == LINE_START && !lf && rest.len <= MULTILINE_LOOKAHEAD)
            break;
        if (cut->state == LINE_START &&
            multiline_starts(m, matcher, lf ? line_before(rest.ptr, lf) : rest) != MATCH_NO) {
            end = cut->scanned;
            cut->records++;
        }
        cut->scanned = lf ? (size_t)(lf + 1 - data.ptr) : data.len;
        cut->state = lf ? LINE_START : INSIDE_LINE;
    }
    return end;
}

struct slice multiline_join(const struct multiline *m, struct slice lines, bool has_cr, struct arena *scratch)
{
    if (!has_cr && slice_equal(m->joiner, SLICE("\n")))
        return lines;

    char *const start = arena_alloc(scratch, lines.len + scanner()->count(lines, '\n') * m->joiner.len);
    char *out = start;
    if (!start)
        return lines;
    for (const char *lf; (lf = memchr(lines.ptr, '\n', lines.len));
         lines = slice_between(lf + 1, lines.ptr + lines.len)) {
        const struct slice line = line_before(lines.ptr, lf);

        out = mempcpy(mempcpy(out, line.ptr, line.len), m->joiner.ptr, m->joiner.len);
    }
    return slice_between(start, mempcpy(out, lines.ptr, lines.len));
}
