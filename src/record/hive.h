/* Readers of a lake make a column of each folder called NAME=VALUE, and some refuse a file that has that column too. */
#pragma once

#include "record/template.h"
#include "record/value.h"

enum hive_role {
    HIVE_NONE,
    HIVE_HOLDS_FIELD, /* A folder is NAME={.NAME}. */
    HIVE_TAKES_NAME,  /* A folder has the field's name, but another value. */
};

enum hive_role hive_role_of(const struct template *route, struct slice name);
/* Whether readers get this value back from a folder's name. */
bool hive_keeps(struct value value, struct arena *scratch);
