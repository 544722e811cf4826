#include "engine/metrics.h"

static void add_heading(struct buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP tailrace_%s %s\n# TYPE tailrace_%s %s\n", name, help, name, type);
}

static void add_seconds(struct buf *out, const char *name, uint64_t ms)
{
    buf_printf(out, "tailrace_%s %ju.%03ju\n", name, ms / 1000, ms % 1000);
}

void metrics_add_page(struct control *control, struct buf *out)
{
    struct meter *meter = &control->meter;
    const struct lag lag = meter_lag(meter);
    const struct {
        const char *name;
        uint64_t value;
        const char *help;
    } metrics[] = {
        {"read_records_total", meter->records_read, "Records read, committed or not."},
        {"written_records_total", control->written, "Records written and committed."},
        {"rejected_records_total", control->rejected, "Records rejected and committed."},
        {"read_bytes_total", meter->bytes_read, "Bytes read, as they are stored."},
        {"written_bytes_total", meter->bytes_written, "Bytes of records written, before compression."},
        {"rejected_bytes_total", meter->bytes_rejected, "Bytes written to the rejects."},
        {"lost_bytes_total", lag.lost, "Bytes of input known to have been destroyed unread."},
        {"published_files_total", control->published, "Output files published."},
        {"opened_files_total", control->opened, "Output files opened."},
        {"write_errors_total", control->write_errors, "Failures to write the output."},
        {"dropped_records_total", control->dropped, "Records dropped by --on-write-error drop."},
        {"unread_bytes", lag.unread, "Bytes of input files that have not been read."},
        {"unread_messages", lag.unread_messages,
         "Offsets that Kafka had at the last fetch, and that have not been read."},
        {"pinned_bytes", lag.pinned, "Bytes of deleted input files that are still held open."},
        {"healthy", meter_trouble(meter) == NULL,
         "1 unless the run is paused, its store is away, or a commit is stuck."},
    };

    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        add_heading(out, metrics[i].name, strstr(metrics[i].name, "_total") ? "counter" : "gauge", metrics[i].help);
        buf_printf(out, "tailrace_%s %ju\n", metrics[i].name, metrics[i].value);
    }
    add_heading(out, "oldest_unpublished_age_seconds", "gauge", "How long ago the oldest unpublished record was read.");
    add_seconds(out, "oldest_unpublished_age_seconds", (uint64_t)meter_unpublished_ms(meter));
    add_heading(out, "commit_duration_seconds", "summary", "The time from gathering a commit to publishing it.");
    add_seconds(out, "commit_duration_seconds_sum", meter->commit_ms);
    buf_printf(out, "tailrace_commit_duration_seconds_count %ju\n", (uint64_t)meter->commits);
}
