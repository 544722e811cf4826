#include <stdarg.h>
#include <stdio.h>

#include "cli/cli.h"

#define TEXT_MAX 4096

void say(const char *format, ...)
{
    char text[TEXT_MAX];
    char safe[TEXT_MAX * 4];
    size_t len = 0;
    va_list args;

    va_start(args, format);
    (void)vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
        const bool c1_control = p[0] == 0xc2 && p[1] >= 0x80 && p[1] < 0xa0;

        p += c1_control;
        if (c1_control || *p < 0x20 || *p == 0x7f)
            len += (size_t)snprintf(safe + len, sizeof(safe) - len, "\\x%02x", *p);
        else
            safe[len++] = (char)*p;
    }
    (void)fprintf(stderr, "tailrace: %.*s\n", (int)len, safe);
}
