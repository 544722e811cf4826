/* One partition's folder in the shared store, and the manifests in it. A manifest lists the files of one commit.
 *
 *   manifest_propose -> [Kafka takes the commit, which names the edition] -> manifest_witness -> manifest_fulfil
 *
 * The caller settles the store after each step, once for all of its partitions.
 *
 * M1. Editions are numbered, and Kafka takes at most one of each number. The token tells rivals apart.
 * M2. An edition is proposed only when the one before it is fulfilled.
 * M3. So whoever knows that an edition was committed may remove all that has its number or a lower one, but for that
 *     edition itself. This holds for a member that has long been replaced, too.
 * M4. A listed file that is gone has been published. Any number of members may fulfil an edition at once.
 * M5. An edition gets a witness before any of its files shows, so the store can tell that offsets have been lost. */
#pragma once

#include "store/shared.h"

#define EDITION_TOKEN_LEN 16

/* Number 0 is none. */
struct edition {
    uint64_t number;
    char token[EDITION_TOKEN_LEN + 1];
};

struct shelf {
    struct shared_store *store;
    const char *root;   /* For messages. */
    const char *folder; /* Below the root. It ends in a slash. */
};

struct manifest {
    struct edition edition;
    uint64_t offset;
    uint64_t next_id;
    struct slice files; /* As in struct lane. */
};

/* For a commit's metadata. Text that names no edition gives number 0. */
void edition_spell(const struct edition *edition, char *out, size_t room);
struct edition edition_parse(const char *text);

/* Gives the edition a token, and stores the staged files and the manifest. */
int manifest_propose(const struct shelf *shelf, int stage_fd, struct manifest *m, struct error *err);
/* Fills in the manifest of its edition, from `bytes`. Returns -ENOENT if there is none, and -EUCLEAN for damage. */
int manifest_read(const struct shelf *shelf, struct manifest *m, struct buf *bytes, struct error *err);
int manifest_witness(const struct shelf *shelf, const struct manifest *m, struct error *err);
/* Publishes the files of a committed edition, and removes what is older. Adds to *count those that it published. */
int manifest_fulfil(const struct shelf *shelf, const struct manifest *m, uint64_t *count, struct error *err);
/* Finds the last edition that has a witness. */
int shelf_last_witness(const struct shelf *shelf, struct edition *ret, struct error *err);
/* Finds the manifest after that one which goes furthest without passing the offset, if there is any. */
int shelf_find_unwitnessed(const struct shelf *shelf, uint64_t offset, struct edition *ret, struct error *err);
