#include "base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* A few milliseconds of backtracking for one line. */
#define MATCH_LIMIT 1000000
#define HEAP_LIMIT_KIB 4096

struct regex {
    pcre2_code *code;
    pcre2_match_context *limits;
    bool is_machine_code;
    size_t group_count;
    struct regex_group groups[];
};

struct matcher {
    const struct regex *regex;
    pcre2_match_data *data;
    const PCRE2_SIZE *spans;
};

static int compare_groups(const void *a, const void *b)
{
    return (int)((const struct regex_group *)a)->number - (int)((const struct regex_group *)b)->number;
}

static struct regex *wrap(pcre2_code *code)
{
    uint32_t count = 0;
    uint32_t entry_size = 0;
    PCRE2_SPTR table = NULL;

    (void)pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
    (void)pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    (void)pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, (void *)&table);

    struct regex *regex = calloc(1, sizeof(*regex) + count * sizeof(regex->groups[0]));
    if (!regex)
        return NULL;
    regex->code = code;
    regex->group_count = count;
    for (uint32_t i = 0; i < count; i++, table += entry_size)
        regex->groups[i] = (struct regex_group){(const char *)table + 2, (unsigned)table[0] << 8 | table[1]};
    qsort(regex->groups, count, sizeof(regex->groups[0]), compare_groups);
    return regex;
}

int regex_new(const char *pattern, enum regex_use use, const char *option, struct regex **ret, struct error *err)
{
    const uint32_t flags = (use == REGEX_FOR_FIELDS_BY_BYTES ? 0 : PCRE2_UTF) |
                           (use >= REGEX_FOR_FIELDS ? PCRE2_DOTALL | PCRE2_DUPNAMES : PCRE2_MATCH_INVALID_UTF) |
                           (use == REGEX_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    PCRE2_UCHAR why[256];
    PCRE2_SIZE offset = 0;
    int problem = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, flags, &problem, &offset, NULL);

    if (!code) {
        (void)pcre2_get_error_message(problem, why, sizeof(why));
        return error_usage(err, "--%s: %s, at character %zu; it takes a Perl-compatible regular expression", option,
                           why, offset + 1);
    }

    struct regex *regex = wrap(code);
    if (!regex)
        pcre2_code_free(code);
    if (!regex || !(regex->limits = pcre2_match_context_create(NULL))) {
        regex_free(regex);
        return error_memory(err);
    }
    (void)pcre2_set_match_limit(regex->limits, MATCH_LIMIT);
    (void)pcre2_set_heap_limit(regex->limits, HEAP_LIMIT_KIB);
    regex->is_machine_code = pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0;
    *ret = regex;
    return 0;
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    pcre2_match_context_free(regex->limits);
    pcre2_code_free(regex->code);
    free(regex);
}

size_t regex_groups(const struct regex *regex, const struct regex_group **ret)
{
    *ret = regex->groups;
    return regex->group_count;
}

struct matcher *matcher_new(const struct regex *regex)
{
    struct matcher *matcher = malloc(sizeof(*matcher));
    pcre2_match_data *data = matcher ? pcre2_match_data_create_from_pattern(regex->code, NULL) : NULL;

    if (!data) {
        free(matcher);
        return NULL;
    }
    *matcher = (struct matcher){regex, data, pcre2_get_ovector_pointer(data)};
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    if (matcher)
        pcre2_match_data_free(matcher->data);
    free(matcher);
}

enum match matcher_run(struct matcher *matcher, struct slice text)
{
    const struct regex *regex = matcher->regex;
    int result = PCRE2_ERROR_JIT_STACKLIMIT;

    if (LIKELY(regex->is_machine_code))
        result = pcre2_jit_match(regex->code, (PCRE2_SPTR)text.ptr, text.len, 0, 0, matcher->data, regex->limits);
    /* The machine code's stack is small, and the interpreter's is on the heap. */
    if (UNLIKELY(result == PCRE2_ERROR_JIT_STACKLIMIT))
        result =
            pcre2_match(regex->code, (PCRE2_SPTR)text.ptr, text.len, 0, PCRE2_NO_JIT, matcher->data, regex->limits);
    return result >= 0 ? MATCH_YES : result == PCRE2_ERROR_NOMATCH ? MATCH_NO : MATCH_GAVE_UP;
}

struct slice matcher_group(const struct matcher *matcher, struct slice text, unsigned number)
{
    const PCRE2_SIZE *span = matcher->spans + (size_t)2 * number;

    return span[0] == PCRE2_UNSET || span[1] < span[0] ? (struct slice){0}
                                                       : (struct slice){text.ptr + span[0], span[1] - span[0]};
}
