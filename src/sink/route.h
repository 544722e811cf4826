/* Gives each row its partition. Any thread may route, into a parcel of its own. */
#pragma once

#include "record/expand.h"
#include "sink/parcel.h"

/* `key` is working space. A row whose name the file system could not hold is rejected. */
void route_rows(struct rows *rows, struct expander *e, struct origin *origin, struct buf *key, struct parcel *parcel);

/* For an output name that uses no fields: makes the one partition. Returns NULL, or why its name cannot be. */
const char *route_all(struct rows *rows, struct expander *e, struct origin *origin, struct buf *key,
                      struct parcel *parcel);
