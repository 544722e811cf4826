#include "engine/inspect/input_list.h"

static const char *const state_names[] = {
    [INPUT_DONE] = "done",     [INPUT_UNREAD] = "unread", [INPUT_WAITING] = "waiting",
    [INPUT_FAILED] = "failed", [INPUT_GONE] = "gone",     [INPUT_SKIPPED] = "skipped",
};
static const enum input_state by_urgency[] = {INPUT_FAILED, INPUT_WAITING, INPUT_UNREAD,
                                              INPUT_GONE,   INPUT_SKIPPED, INPUT_DONE};

static const char *keep(struct input_list *list, const char *text)
{
    return text ? arena_copy(&list->arena, slice_of(text)).ptr : NULL;
}

static bool is_asked_about(const struct input_list *list, const struct input_report *input)
{
    /* What is skipped may be a whole folder. */
    return !list->asked || asked_paths_match(list->asked, input->path) ||
           (input->state == INPUT_SKIPPED && asked_paths_lie_in(list->asked, input->path));
}

static void see(void *context, const struct input_report *input)
{
    struct input_list *list = context;

    if (input->state == INPUT_SKIPPED) {
        if (map_get(&list->skipped, slice_of(input->path)))
            return;
        list->arena.failed |= !map_put(&list->skipped, slice_of(keep(list, input->path)), list);
    }
    list->counts[input->state]++;

    struct input_report *kept = is_asked_about(list, input) ? arena_alloc(&list->arena, sizeof(*kept)) : NULL;
    if (!kept)
        return;
    *kept = *input;
    kept->shown = keep(list, input->shown);
    kept->path = NULL;
    kept->why = keep(list, input->why);
    BUF_PUSH(&list->reports, kept);
}

void input_list_init(struct input_list *list, struct asked_paths *asked)
{
    *list = (struct input_list){.onlooker = {.see = see, .context = list}, .asked = asked};
}

void input_list_done(struct input_list *list)
{
    buf_done(&list->reports);
    map_done(&list->skipped);
    arena_done(&list->arena);
}

void input_list_sum_up(const struct input_list *list, struct sheet *sheet)
{
    const struct lag *lag = &list->onlooker.lag;
    AUTO_BUF counts = {0};

    for (size_t state = 0; !sheet->as_json && state < COUNT_OF(state_names); state++) {
        if (list->counts[state] > 0)
            buf_printf(&counts, "%s%zu %s", counts.len > 0 ? ", " : "", list->counts[state], state_names[state]);
    }
    if (!sheet->as_json)
        sheet_text(sheet, "inputs", counts.len > 0 ? buf_text(&counts) : "none");
    sheet_size(sheet, "unread_bytes", lag->unread);
    if (sheet->as_json || lag->lost > 0)
        sheet_size(sheet, "lost_bytes", lag->lost);
    if (sheet->as_json || lag->pinned > 0)
        sheet_size(sheet, "pinned_bytes", lag->pinned);
}

static void show_input(const struct input_list *list, const struct input_report *input, struct sheet *sheet)
{
    const bool is_known = input->tally != NULL;
    const struct {
        const char *key;
        void (*show)(struct sheet *s, const char *key, uint64_t number);
        uint64_t value;
    } figures[] = {
        {"size_bytes", sheet_size, input->size},
        {"unread_bytes", sheet_size, input->unread},
        {"written", sheet_number, is_known ? input->tally->written : 0},
        {"rejected", sheet_number, is_known ? input->tally->rejected : 0},
    };

    sheet_row(sheet);
    sheet_text(sheet, "state", state_names[input->state]);
    if (!list->onlooker.looks_back)
        sheet_text(sheet, "format", input->format);
    for (size_t i = 0; i < (list->onlooker.looks_back ? COUNT_OF(figures) : 2); i++) {
        if (is_known)
            figures[i].show(sheet, figures[i].key, figures[i].value);
        else
            sheet_text(sheet, figures[i].key, NULL);
    }
    sheet_text(sheet, "path", input->shown);
    sheet_text(sheet, "why", input->why);
}

void input_list_show(const struct input_list *list, struct sheet *sheet)
{
    const bool shows_all = sheet->as_json || (list->asked && list->asked->count > 0);
    size_t left_out = 0;

    sheet_table(sheet, "inputs", "Inputs");
    for (size_t i = 0; i < COUNT_OF(by_urgency); i++) {
        size_t shown = 0;

        FOR_EACH_POINTER (struct input_report, input, &list->reports) {
            if (input->state != by_urgency[i])
                continue;
            if (shows_all || shown++ < SHEET_ROWS_SHOWN / 2)
                show_input(list, input, sheet);
            else
                left_out++;
        }
    }
    sheet_end_table(sheet, left_out);
}
