/* How far a pipeline has come. It opens the source as a run would, on a copy of the ledger, so that what it says of a
 * file is what a run would conclude. */
#include "base/checksum.h"
#include "base/thread.h"
#include "engine/inspect/input_list.h"
#include "engine/inspect/inspect.h"
#include "engine/inspect/output_list.h"
#include "source/files/catalog.h"
#include "source/tally.h"

struct status {
    struct sheet *sheet;
    struct asked_paths asked;
};

/* One pipeline's share of the answer. */
struct survey {
    const struct resident *resident;
    struct asked_paths *asked;
    struct source_config config;
    struct format_options format_options;
    struct charset encoding;
    struct source *source;
    struct input_list inputs;
    struct output_list outputs;
};

static void survey_done(struct survey *s)
{
    source_close(s->source);
    input_list_done(&s->inputs);
    output_list_done(&s->outputs);
}

struct loading {
    struct catalog catalog;
    struct ledger *ledger;
    int result;
    struct error error;
};

static void *load_catalog(void *context)
{
    struct loading *l = context;

    l->result = catalog_load(&l->catalog, l->ledger, &l->error);
    return NULL;
}

/* With many inputs, loading their entries takes about as long as listing them, so the two go on at once. */
static int open_source(struct survey *s, struct error *err)
{
    struct loading l = {.ledger = s->resident->ledger};
    pthread_t thread;

    catalog_init(&l.catalog, &s->config);

    const bool has_thread = thread_start(&thread, load_catalog, &l);
    int r = file_source_open(&s->config, &s->source, err);
    if (has_thread)
        pthread_join(thread, NULL);
    if (r >= 0 && l.result < 0) {
        *err = l.error;
        r = l.result;
    }
    s->inputs.onlooker.catalog = has_thread ? &l.catalog : NULL;
    if (r >= 0)
        r = s->source->ops->resume(s->source, &(struct resumption){.ledger = l.ledger}, err);
    s->inputs.onlooker.catalog = NULL;
    catalog_done(&l.catalog);
    return r;
}

static int look_at_inputs(struct survey *s, struct error *err)
{
    static const struct reporter silent = {0};
    const struct description *d = &s->resident->description;
    const char *encoding = d->settings.input_encoding;
    const int converts = encoding ? charset_open(&s->encoding, encoding, "input-encoding", err) : 0;

    s->inputs.onlooker.looks_back = true;
    s->inputs.onlooker.is_running = s->resident->is_running;
    if (converts < 0 || d->settings.inputs.count == 0)
        return MIN(converts, 0);
    s->format_options = (struct format_options){.settings = &d->settings, .max_record = d->max_record};
    s->config = (struct source_config){.settings = &d->settings,
                                       .format_options = &s->format_options,
                                       .encoding = converts ? &s->encoding : NULL,
                                       .own = d->own,
                                       .share = d->share,
                                       .max_record = d->max_record,
                                       .memory = d->memory,
                                       .reporter = &silent,
                                       .onlooker = &s->inputs.onlooker};
    s->config.own.root = s->resident->absolute_root;
    s->config.own.is_one_file = false; /* Or one unreadable input would refuse the question. */
    if (open_source(s, err) < 0)
        return error_code(err);
    return input_list_failed(&s->inputs) ? error_memory(err) : 0;
}

static const char *state_of(const struct resident *r)
{
    if (r->is_running)
        return "running";
    return r->progress.phase == PHASE_IDLE ? "stopped" : "interrupted";
}

static const char *owed_for(const struct output_file *output, const struct resident *r)
{
    switch (output->file.kind) {
    case ENTRY_OWED_DELIVERY:
        return "delivery";
    case ENTRY_OWED_COMMAND:
        return "exec";
    case ENTRY_SEALED_PART: /* A run leaves it so until its next commit. */
        return r->is_running || r->progress.phase == PHASE_IDLE ? NULL : "publishing";
    default:
        return NULL;
    }
}

static void sum_up_outputs(const struct survey *s, struct sheet *sheet)
{
    struct sum {
        uint64_t files, records, bytes;
    } published = {0}, open = {0}, rejects = {0};
    uint64_t owed = 0;

    FOR_EACH_OUTPUT(each, &s->outputs)
    {
        struct sum *sum = each->file.is_rejects ? &rejects : each->is_open ? &open : &published;

        if (each->is_replaced)
            continue;
        sum->files++;
        sum->records += each->file.records;
        sum->bytes += each->file.at.size;
        owed += owed_for(each, s->resident) != NULL;
    }
    sheet_number(sheet, "open_files", open.files);
    sheet_number(sheet, "open_records", open.records);
    sheet_number(sheet, "published_files", published.files);
    sheet_number(sheet, "published_records", published.records);
    sheet_size(sheet, "published_size_bytes", published.bytes);
    /* A source, which has no output, keeps a count in place of a record of its files of rejects. */
    if (s->resident->description.name.count == 0)
        rejects.records = s->resident->progress.rejected;
    sheet_number(sheet, "rejected_records", rejects.records);
    if (sheet->as_json || owed > 0)
        sheet_number(sheet, "files_owed_work", owed);
}

/* "yes" or "maybe" for a file that holds records of the inputs that are asked about, and otherwise NULL. */
static const char *holds_asked_input(const struct survey *s, const struct output_file *output)
{
    const char *answer = NULL;

    if (s->asked->count == 0 || output->file.is_rejects)
        return NULL;
    FOR_EACH_POINTER (struct input_report, input, &s->inputs.reports) {
        const bool has_part = input->tally && tally_has_part(input->tally, output->file.at.staged);

        if (has_part && !input->tally->is_blurred)
            return "yes";
        /* A file that grows in place is another part at each commit. */
        if (has_part || (output->file.grew_in_place && input->tally && input->tally->written > 0))
            answer = "maybe";
    }
    return answer;
}

static void show_output(const struct survey *s, const struct output_file *output, const char *holds,
                        struct sheet *sheet)
{
    char checksum[CHECKSUM_TEXT_MAX];

    checksum_spell(output->file.checksum, checksum);
    sheet_row(sheet);
    sheet_time(sheet, output->is_open ? "opened" : "ended", output->file.time_ms);
    if (!output->is_open)
        sheet_text(sheet, "ended_by", roll_reason_name(output->file.reason));
    sheet_number(sheet, "records", output->file.records);
    sheet_size(sheet, "size_bytes", output->file.at.size);
    if (sheet->as_json && !output->is_open)
        sheet_text(sheet, "checksum", output->has_checksum ? checksum : NULL);
    if (!output->is_open)
        sheet_text(sheet, "owed", owed_for(output, s->resident));
    if (s->asked->count > 0)
        sheet_text(sheet, "holds_input", holds);
    sheet_text(sheet, "path", output->path);
}

/* People get the oldest open files, and the newest published ones. */
static void show_outputs(const struct survey *s, bool open, struct sheet *sheet)
{
    const size_t limit = sheet->as_json || s->asked->count > 0 ? SIZE_MAX : SHEET_ROWS_SHOWN / 2;
    size_t count = 0;
    size_t index = 0;

    FOR_EACH_OUTPUT(each, &s->outputs)
    count += each->is_open == open && !each->is_replaced;

    const size_t left_out = count - MIN(count, limit);
    sheet_table(sheet, open ? "open" : "published", open ? "Open files" : "Published files");
    FOR_EACH_OUTPUT(each, &s->outputs)
    {
        if (each->is_open != open || each->is_replaced || (open ? index++ >= limit : index++ < left_out))
            continue;

        const char *holds = holds_asked_input(s, each);
        if (output_is_asked_about(each, s->resident, s->asked) || holds)
            show_output(s, each, holds, sheet);
    }
    sheet_end_table(sheet, left_out);
}

static int show_pipeline(void *context, const struct resident *resident, struct error *err)
{
    struct status *status = context;
    struct sheet *sheet = status->sheet;
    CLEANUP(survey_done) struct survey s = {.resident = resident, .asked = &status->asked};

    input_list_init(&s.inputs, s.asked);
    if (look_at_inputs(&s, err) < 0 || output_list_load(&s.outputs, resident, err) < 0)
        return error_code(err);
    sheet_item(sheet);
    sheet_text(sheet, "output", resident->output);
    sheet_text(sheet, "state", state_of(resident));
    if (s.source && (sheet->as_json || s.asked->count == 0))
        input_list_sum_up(&s.inputs, sheet);
    if (sheet->as_json || s.asked->count == 0)
        sum_up_outputs(&s, sheet);
    input_list_show(&s.inputs, sheet);
    show_outputs(&s, true, sheet);
    show_outputs(&s, false, sheet);
    sheet_end_item(sheet);
    return 0;
}

static void show_unknown(const struct asked_paths *asked, struct sheet *sheet)
{
    struct file_facts facts;

    sheet_table(sheet, "unknown", "Neither input nor output");
    for (size_t i = 0; i < asked->count; i++) {
        if (asked->paths[i].is_answered)
            continue;
        sheet_row(sheet);
        sheet_text(sheet, "path", asked->paths[i].text);
        sheet_text(sheet, "why",
                   fs_stat(AT_FDCWD, asked->paths[i].text, 0, &facts) < 0
                       ? "there is no such file, and a file that has gone is not remembered"
                       : "no INPUT of the last run leads to a file there");
    }
    sheet_end_table(sheet, 0);
}

int inspect_status(const struct settings *question, struct sheet *sheet, struct error *err)
{
    struct status status = {.sheet = sheet};
    int r = asked_paths_open(&status.asked, &question->inputs, err);

    sheet_list(sheet, "pipelines");
    if (r == 0)
        r = residents_visit(question, show_pipeline, &status, err);
    sheet_end_list(sheet);
    if (r == 0)
        show_unknown(&status.asked, sheet);
    asked_paths_done(&status.asked);
    return r;
}
