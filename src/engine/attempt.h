/* One attempt at a job: all that is rebuilt from the ledger after a failure.
 *
 *   attempt_open -> flow_run -> attempt_finish -> attempt_close */
#pragma once

#include "engine/backlog.h"
#include "engine/commit.h"
#include "engine/description.h"
#include "engine/pace.h"
#include "engine/shapes.h"
#include "engine/state.h"
#include "engine/terms.h"

#define PAUSE_MS 500

/* The numbers are stored. */
enum phase {
    PHASE_IDLE,     /* The last run is over. */
    PHASE_RUNNING,  /* One has begun, and may have been interrupted. */
    PHASE_FINISHED, /* It has sealed everything. */
};

/* The counts are those of one run, with all its restarts. */
struct progress {
    uint64_t commit;
    enum phase phase;
    uint64_t written;
    uint64_t rejected;
};

/* What lasts from one attempt to the next. */
struct run {
    struct job job;
    struct state state;
    struct control *control;
    struct kept_pipe pipe;
    struct metrics_server *metrics;
    bool is_stream;
    bool is_member;    /* See engine/membership.h. */
    bool member_waits; /* For a store that is away. */
    char member_tag[2 * JOB_TAG_LEN];
    bool start_over;
    bool has_converted; /* The output's name is taken by our own file. */
    bool remove_state;
    bool survey;
    bool was_ready;
    bool has_baseline;
    struct progress baseline; /* What earlier processes had landed. */
    bool paused;
    bool has_concluded;

    uint64_t to_drop;         /* Records that could not be written, and are to be read again. */
    struct buf problems_told; /* const char * */
};

struct attempt {
    struct run *run;
    struct job *job;
    struct control *control;
    struct crew crew;
    struct source *source;
    struct ledger *ledger;
    struct stage *stage;
    struct store *store;
    struct publisher *publisher;
    struct sink *sink;
    struct shapes shapes;
    struct terms terms;
    struct description_writer description;
    struct progress progress;
    struct pace pace;
    uint64_t paced_records; /* That have landed. */
    struct backlog backlog;
    uint64_t dropped;
    struct commit commit;
};

/* Recovers, and publishes what the last commit owes. Returns -ERESTART if a conversion must start over. Call
 * attempt_close() even if it fails. */
int attempt_open(struct attempt *a, struct run *run, struct error *err);
/* At the end of the input: seals, commits and publishes everything. */
int attempt_finish(struct attempt *a, struct error *err);
void attempt_close(struct attempt *a);
/* A step of attempt_open(), which `check` takes too. */
int attempt_resume_source(struct attempt *a, struct error *err);

void progress_save(const struct progress *progress, struct transaction *t);
int progress_load(struct progress *progress, struct ledger *ledger, struct error *err);
