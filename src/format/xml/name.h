/* Any text as an XML name. A character that a name cannot have is spelled _x0020_, as in SQL/XML. */
#pragma once

#include "base/buf.h"

/* Appends a name that has no prefix, so a colon is spelled out too. Empty text becomes _. */
void xml_add_name(struct buf *out, struct slice text);
