#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static const char *remedy_for(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
        return "free some space and run the same command again";
    case EACCES:
    case EPERM:
        return "check its owner and permissions, and those of its folders";
    case ENOENT:
        return "check the path";
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return "a file, folder or link is in the way; move it or choose another path";
    case EROFS:
        return "choose a place that can be written to";
    case EMFILE:
    case ENFILE:
        return "raise the limit with ulimit -n";
    case ENAMETOOLONG:
        return "choose a shorter path";
    default:
        return "mend that and run the same command again";
    }
}

void error_format(struct error *err, int code, bool usage, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    (void)vsnprintf(err->message, sizeof(err->message), format, args);
    va_end(args);
    err->code = code;
    err->usage = usage;
}

void error_format_system(struct error *err, int number, const char *format, ...)
{
    char what[MESSAGE_MAX];
    char text[128];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(what, sizeof(what), format, args);
    va_end(args);
    error_format(err, -number, false, "%s: %s; %s", what, strerror_r(number, text, sizeof(text)), remedy_for(number));
}

void error_format_prefix(struct error *err, const char *format, ...)
{
    const struct error inner = *err;
    char prefix[MESSAGE_MAX];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(prefix, sizeof(prefix), format, args);
    va_end(args);
    error_format(err, inner.code, inner.usage, "%s: %s", prefix, inner.message);
}

void report(const struct reporter *reporter, const char *format, ...)
{
    char message[MESSAGE_MAX];
    va_list args;

    if (!reporter->deliver)
        return;
    va_start(args, format);
    (void)vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    reporter->deliver(reporter->context, message);
}
