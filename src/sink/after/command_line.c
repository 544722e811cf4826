#include "sink/after/command_line.h"

#include <unistd.h>

#define SPACES " \t\n"
#define SHELL_OPERATORS "|&;<>`$"

/* Returns where the word ends, or NULL. */
static const char *take_word(const char *p, struct buf *word, struct error *err)
{
    char quote = '\0';

    for (; *p && (quote || !strchr(SPACES, *p)); p++) {
        if (*p == quote || (!quote && (*p == '\'' || *p == '"'))) {
            quote = (char)(quote ? '\0' : *p);
        } else if (*p == '\\' && p[1] && (!quote || (quote == '"' && strchr("\"\\$`", p[1])))) {
            buf_add_char(word, *++p);
        } else if (!quote && p[0] == '{' && p[1] == '}') {
            buf_add_char(word, '\0');
            p++;
        } else if (!quote && strchr(SHELL_OPERATORS, *p)) {
            (void)error_usage(err,
                              "--exec runs no shell, so %c would do nothing; put it in quotes, or name a shell, as in "
                              "sh -c 'cat \"$1\" >> all' sh",
                              *p);
            return NULL;
        } else {
            buf_add_char(word, *p);
        }
    }
    if (quote)
        (void)error_usage(err, "--exec has a %c that is not closed", quote);
    return quote ? NULL : p;
}

static bool has_path(struct slice word)
{
    return memchr(word.ptr, '\0', word.len) != NULL;
}

int command_line_parse(const char *text, struct arena *arena, struct command_line *ret, struct error *err)
{
    struct command_line line = {.words = arena_alloc(arena, (strlen(text) / 2 + 2) * sizeof(struct slice))};
    AUTO_BUF word = {0};
    bool is_placed = false;

    if (!line.words)
        return error_memory(err);
    for (const char *p = text + strspn(text, SPACES); *p; p += strspn(p, SPACES)) {
        word.len = 0;
        p = take_word(p, &word, err);
        if (!p)
            return error_code(err);
        is_placed |= has_path(buf_slice(&word));
        line.words[line.count++] = arena_copy(arena, buf_slice(&word));
    }
    if (word.failed || arena->failed)
        return error_memory(err);
    if (line.count == 0 || line.words[0].len == 0 || has_path(line.words[0]))
        return error_usage(err, "--exec must begin with a program, as in 'scp {} partner:inbox/'");
    if (!is_placed)
        line.words[line.count++] = SLICE("\0");
    *ret = line;
    return 0;
}

int command_line_check(const struct command_line *line, struct error *err)
{
    const char *program = line->words[0].ptr;
    const char *folders = getenv("PATH");
    AUTO_BUF path = {0};

    for (const char *p = strchr(program, '/') ? "" : folders ? folders : "/bin:/usr/bin";; p++) {
        const size_t len = strcspn(p, ":");

        path.len = 0;
        buf_printf(&path, "%.*s%s%s", (int)len, p, len > 0 ? "/" : "", program);
        if (access(buf_text(&path), X_OK) == 0)
            return 0;
        p += len;
        if (!*p)
            return error_usage(err, "--exec cannot run %s; check its path, and that it is executable", program);
    }
}

char **command_line_fill(const struct command_line *line, const char *path, struct arena *arena)
{
    char **arguments = (char **)arena_alloc(arena, (line->count + 1) * sizeof(char *));
    AUTO_BUF word = {0};

    if (!arguments)
        return NULL;
    for (size_t i = 0; i < line->count; i++) {
        const struct slice from = line->words[i];

        word.len = 0;
        for (const char *p = from.ptr; p < from.ptr + from.len; p++)
            buf_add(&word, *p ? (struct slice){p, 1} : slice_of(path));
        arguments[i] = (char *)arena_copy(arena, buf_slice(&word)).ptr;
    }
    arguments[line->count] = NULL;
    return word.failed || arena->failed ? NULL : arguments;
}
