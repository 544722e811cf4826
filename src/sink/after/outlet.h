/* A store and a stage for the files that are made after publishing: copies, checksum files and the marker.
 *
 *   outlet_open -> ([write to the stage]* -> outlet_sync_stage -> [publish]* -> [settle])* -> outlet_close
 *
 * For the root they share the pipeline's stage folder. A destination has one of its own, on its own file system. */
#pragma once

#include "sink/after/after.h"
#include "store/stage.h"

struct outlet {
    const char *folder; /* "" for the root. */
    struct store *store;
    struct stage *stage;
    int folder_fd;
    int stage_fd;
    struct buf stage_path;
    uint64_t stage_identity; /* Of a destination's stage. It changes if that is made anew. */
    struct location location;
};

#define OUTLET_CLOSED ((struct outlet){.folder_fd = -1, .stage_fd = -1})
#define AUTO_OUTLET CLEANUP(outlet_close) struct outlet

/* Borrows a `folder` that is not empty, and makes it if need be. Close the outlet even if this fails. */
int outlet_open(struct outlet *o, const struct after_config *config, const char *folder, struct error *err);
void outlet_close(struct outlet *o);

/* Stages a whole small file, in the place of any with that number. */
int outlet_stage_bytes(struct outlet *o, uint64_t number, struct slice bytes, struct error *err);
int outlet_sync_stage(struct outlet *o, struct error *err);
/* Call when nothing is owed. Removes the destination's stage. */
void outlet_tidy(const struct after_plan *plan);
