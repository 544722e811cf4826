/* The settings that shape a file's bytes are stored, so that an open file is never finished on other terms than it
 * began with. */
#pragma once

#include "engine/job.h"

struct terms {
    struct buf stored; /* Packed pairs of a name and a value. */
    struct buf current;
};

/* Also gives the job its stored format, if that follows the input and there is no input to go by. */
int terms_load(struct terms *terms, struct job *job, bool from_stream, struct ledger *ledger, struct error *err);
/* Fails, naming the setting, if one has changed. */
int terms_compare(const struct terms *terms, struct error *err);
bool terms_were_for_stream(const struct terms *terms);
void terms_save(struct terms *terms, struct transaction *t);
void terms_done(struct terms *terms);
