/* Times read by a pattern of % conversions. time_pattern.c also holds timestamp_format() and timestamp_format_step(),
 * which write by one. */
#pragma once

#include "record/timestamp.h"

/* timestamp_parse_instant() for rules that have a format. */
const char *time_pattern_parse(const struct time_rules *rules, struct slice text, struct instant *ret);
