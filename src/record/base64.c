#include "record/base64.h"

static int value_of_digit(char c)
{
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (is_digit(c))
        return c - '0' + 52;
    return c == '+' || c == '-' ? 62 : c == '/' || c == '_' ? 63 : -1;
}

char *base64_decode(char *out, struct slice text)
{
    unsigned bits = 0, count = 0;

    if (text.len > 0 && text.len % 4 == 0 && text.ptr[text.len - 1] == '=')
        text.len -= text.ptr[text.len - 2] == '=' ? 2 : 1;
    for (size_t i = 0; i < text.len; i++) {
        const int digit = value_of_digit(text.ptr[i]);

        if (digit < 0)
            return NULL;
        bits = bits << 6 | (unsigned)digit;
        count += 6;
        if (count >= 8) {
            count -= 8;
            *out++ = (char)(bits >> count);
            bits &= (1U << count) - 1;
        }
    }
    return count < 6 && bits == 0 ? out : NULL;
}
