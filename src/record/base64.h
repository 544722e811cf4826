/* The text of typed bytes (RFC 4648). buf_add_base64() writes it. */
#pragma once

#include "base/util.h"

/* Takes either alphabet, with or without padding. Needs as much room as the text. Returns the end, or NULL. */
char *base64_decode(char *out, struct slice text);
