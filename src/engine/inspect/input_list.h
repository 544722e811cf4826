/* Gathers what a source tells its onlooker, and shows it with the inputs that need attention first.
 *
 *   input_list_init -> [the source opens and resumes] -> input_list_show -> input_list_done */
#pragma once

#include "engine/inspect/residents.h"
#include "engine/inspect/sheet.h"

struct input_list {
    struct onlooker onlooker;
    struct asked_paths *asked;
    size_t counts[INPUT_SKIPPED + 1]; /* Of all inputs, asked about or not. */
    struct buf reports;               /* struct input_report * */
    struct map skipped;
    struct arena arena;
};

/* `asked` may be NULL. */
void input_list_init(struct input_list *list, struct asked_paths *asked);
void input_list_done(struct input_list *list);

/* Shows the counts by state, and the lag. */
void input_list_sum_up(const struct input_list *list, struct sheet *sheet);
void input_list_show(const struct input_list *list, struct sheet *sheet);

static inline bool input_list_failed(const struct input_list *list)
{
    return list->reports.failed || list->arena.failed;
}
