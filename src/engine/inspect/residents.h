/* The pipelines that write to one root, as their state shows them, and the paths that a question names. */
#pragma once

#include "engine/attempt.h"
#include "engine/description.h"

struct resident {
    const struct settings *question;
    const char *root;          /* As it was asked for. "" or ends in a slash. */
    const char *absolute_root; /* Of the local root, with no slash at its end. */
    struct location location;
    const char *stage_path;
    const char *ledger_path; /* Of its folder. */
    const char *output;      /* The root and the template. */
    bool is_running;
    bool has_sealed_parts; /* Whose publishing the ledger does not know to be done. */
    struct ledger *ledger; /* A copy. */
    struct description description;
    struct progress progress;
};

typedef int resident_visitor(void *context, const struct resident *resident, struct error *err);

/* Fails if there is none, or if the question has options that are only for a run. */
int residents_visit(const struct settings *question, resident_visitor *visit, void *context, struct error *err);

/* The paths that are asked about. A zeroed one has none, which stands for all. */
struct asked_paths {
    struct asked_path {
        const char *text;
        const char *link;   /* Absolute. */
        const char *target; /* Where that leads. */
        bool is_answered;
    } * paths;
    size_t count;
    struct arena arena;
};

int asked_paths_open(struct asked_paths *asked, const struct text_list *texts, struct error *err);
void asked_paths_done(struct asked_paths *asked);
/* Whether the absolute path is one of them, or lies below one. That one is then answered. */
bool asked_paths_match(struct asked_paths *asked, const char *path);
/* Whether one of them lies below the folder. It is then answered. */
bool asked_paths_lie_in(struct asked_paths *asked, const char *folder);
