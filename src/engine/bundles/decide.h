/* From the receipts to the final name of each file. */
#pragma once

#include "engine/bundles/finalise.h"

/* The receipts are distinct. Checks that every file is there and that its name is free, and changes nothing that
 * another finaliser needs. */
int decide(struct area *area, const struct finalising *request, struct inventory *ret, struct error *err);
/* Refuses a job whose root has files that are numbered as its own will be. */
int decide_early(struct area *area, struct error *err);
