/* What happens to decoded rows before they are routed: --schema types them, dotted names are looked up, then --set adds
 * and replaces, then --drop reaches into nested maps. */
#pragma once

#include "record/expand.h"

/* --infer, for rows that were read from a table. It comes first. */
void rows_infer(struct rows *rows);

/* `text` is working space. */
void rows_edit(struct rows *rows, struct expander *e, struct origin *origin, struct buf *text);
