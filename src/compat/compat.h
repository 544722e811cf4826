/* Translates other systems' configurations into pipeline files. Nothing here reads or writes a record: whatever an
 * original needs is an option that any pipeline may use. */
#pragma once

#include "base/buf.h"
#include "config/settings.h"

/* What a translation comes to. A zeroed one is ready for use. */
struct imported {
    struct buf text;  /* The pipeline file. */
    struct buf notes; /* Terminated sentences: each difference from the original, and all that is not translated. */
};

/* `inputs` ends in NULL, and takes the place of the configuration's own unless it is empty. `settings` is fresh, and
 * is given the pipeline's options, for a closer check. It has no output if that must wait for the environment. */
int compat_import(const char *system, const char *path, const char *const *inputs, struct settings *settings,
                  struct imported *ret, struct error *err);
void imported_done(struct imported *imported);
