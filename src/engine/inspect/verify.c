#include "engine/inspect/audit.h"
#include "engine/inspect/inspect.h"

static const char *const verdict_names[] = {
    [VERDICT_MISSING] = "missing", [VERDICT_CHANGED] = "changed", [VERDICT_UNREADABLE] = "unreadable"};

struct verification {
    struct sheet *sheet;
    struct asked_paths asked;
    uint64_t missing;
    uint64_t damaged;
};

static int verify_pipeline(void *context, const struct resident *resident, struct error *err)
{
    struct verification *v = context;
    struct sheet *sheet = v->sheet;
    CLEANUP(audit_done) struct audit a = {.reads_files = true};

    if (audit_take(&a, resident, &v->asked, err) < 0)
        return error_code(err);
    sheet_item(sheet);
    sheet_text(sheet, "output", resident->output);
    sheet_number(sheet, "sound_files", a.sound.files);
    sheet_number(sheet, "sound_records", a.sound.records);
    sheet_size(sheet, "sound_size_bytes", a.sound.bytes);
    if (sheet->as_json || a.pending_files > 0)
        sheet_number(sheet, "pending_files", a.pending_files);
    if (sheet->as_json || a.missing.files > 0) {
        sheet_number(sheet, "missing_files", a.missing.files);
        sheet_number(sheet, "missing_records", a.missing.records);
    }
    v->missing += a.missing.files;
    sheet_table(sheet, "faults", "Faults");
    FOR_EACH_FAULT(fault, &a)
    {
        sheet_row(sheet);
        sheet_text(sheet, "state", verdict_names[fault->verdict]);
        sheet_text(sheet, "path", fault->output->path);
        sheet_text(sheet, "why", fault->why);
        v->damaged += fault->verdict != VERDICT_MISSING;
    }
    sheet_end_table(sheet, 0);
    sheet_end_item(sheet);
    return 0;
}

static int conclude(const struct verification *v, struct error *err)
{
    const uint64_t faults = v->missing + v->damaged;

    for (size_t i = 0; i < v->asked.count; i++) {
        if (!v->asked.paths[i].is_answered)
            return error_usage(err, "no published file is at %s; tailrace status lists them", v->asked.paths[i].text);
    }
    if (faults == 0)
        return 0;
    return error_set(err, -EIO, "%ju %s not as published; restore from a backup, or land the inputs again%s", faults,
                     faults == 1 ? "file is" : "files are",
                     v->missing == 0
                         ? " with tailrace forget"
                         : ". To accept that files are gone, give tailrace forget the output's folder alone");
}

int inspect_verify(const struct settings *question, struct sheet *sheet, struct error *err)
{
    struct verification v = {.sheet = sheet};
    int r = asked_paths_open(&v.asked, &question->inputs, err);

    sheet_list(sheet, "pipelines");
    if (r == 0)
        r = residents_visit(question, verify_pipeline, &v, err);
    sheet_end_list(sheet);
    if (r == 0)
        r = conclude(&v, err);
    asked_paths_done(&v.asked);
    return r;
}
