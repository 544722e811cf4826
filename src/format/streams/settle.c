#include "format/streams/streams.h"
#include "record/schema.h"

static bool is_named(const struct format *format, const char *name)
{
    return format && strcmp(format->name, name) == 0;
}

static bool has_items(const struct format *format)
{
    return format && format_is_among(format, "streams-csv streams-txt streams-bin");
}

static int refuse_option(const char *option, const char *format_option, struct error *err)
{
    return error_usage(err, "--%s is for streams-csv, streams-txt and streams-bin; choose one with --%s", option,
                       format_option);
}

static int settle_input(const struct format *input, const struct selection *selection, struct error *err)
{
    const struct settings *s = selection->format_options->settings;
    const struct type *schema = selection->schema;

    if (!has_items(input))
        return s->input_delay ? refuse_option("input-delay", "input-format", err) : 0;
    if (!schema)
        return error_usage(err, "%s does not hold its types; give them with --schema", input->name);
    if (input->is_binary && (s->input_encoding || s->skip_rows))
        return error_usage(err, "--%s is for text, and %s is not; remove it",
                           s->skip_rows ? "skip-rows" : "input-encoding", input->name);
    if (s->input_delay && schema_find(schema, slice_of(s->input_delay)))
        return error_usage(err, "--input-delay %s is also an attribute; choose another name", s->input_delay);
    return 0;
}

static bool is_dropped(const struct selection *selection, const char *name)
{
    for (size_t i = 0; i < selection->drop_count; i++) {
        if (strcmp(selection->drops[i], name) == 0)
            return true;
    }
    return false;
}

static int check_columns(const struct format *output, const struct plan *plan, struct error *err)
{
    const bool is_block = is_named(output, "streams-block");

    if (!has_items(output) && plan->column_count != 1)
        return error_usage(err, "%s writes just one field; choose it with --fields", output->name);
    for (const struct key *key = plan->columns; key < plan->columns + plan->column_count; key++) {
        if (is_block && (!key->type || key->type->kind != TYPE_BYTES))
            return error_usage(err, "streams-block writes bytes; add --schema %s:bytes", key->name.ptr);
        if (!key->type && is_named(output, "streams-bin"))
            return error_usage(err, "streams-bin needs the type of %s; give it with --schema", key->name.ptr);
    }
    return 0;
}

/* Without --fields, the schema chooses. */
static int choose_columns(const struct format *output, struct selection *selection, struct arena *arena,
                          struct error *err)
{
    static const char *const line_field[] = {"message"};
    const struct type *schema = selection->schema;

    if (!schema && is_named(output, "streams-bin"))
        return error_usage(err, "streams-bin needs each field's type; give them with --schema");
    if (!schema) {
        selection->fields = line_field;
        selection->field_count = has_items(output) ? 0 : 1;
        return 0;
    }

    const char **names = (const char **)arena_alloc(arena, schema->member_count * sizeof(*names));
    if (!names)
        return error_memory(err);
    for (size_t i = 0; i < schema->member_count; i++)
        names[i] = schema->members[i].name.ptr;
    selection->fields = names;
    selection->field_count = schema->member_count;
    return 0;
}

static int settle_output(const struct format *output, struct selection *selection, struct arena *arena,
                         struct error *err)
{
    const struct settings *s = selection->format_options->settings;

    if (!has_items(output) && (s->delay || s->punctuation))
        return refuse_option(s->delay ? "delay" : "punctuation", "format", err);
    if (!has_items(output) && !is_named(output, "streams-line") && !is_named(output, "streams-block"))
        return 0;
    if (is_named(output, "streams-csv") && s->separator && strlen(s->separator) != 1)
        return error_usage(err, "the --separator of streams-csv is one byte; choose such a one");
    if (s->input_punctuation == INPUT_PUNCTUATION_KEEP && !s->punctuation && !settings_heed_marks(s))
        return error_usage(err, "the input's markers would not be written; add --punctuation keep, or read them with "
                                "--input-punctuation skip");
    if (s->input_delay && !s->delay && selection->field_count == 0 && !is_dropped(selection, s->input_delay))
        return error_usage(err, "the input's delays would not be written; add --delay %s, or --drop %s", s->input_delay,
                           s->input_delay);
    selection->delay_field = s->delay;
    if (selection->field_count == 0 && choose_columns(output, selection, arena, err) < 0)
        return error_code(err);

    struct plan *plan = plan_new(selection, NULL);
    const int r = plan ? check_columns(output, plan, err) : error_memory(err);
    plan_release(plan);
    return r;
}

int streams_settle(const struct format *input, const struct format *output, struct selection *selection,
                   struct arena *arena, struct error *err)
{
    const struct settings *s = selection->format_options->settings;
    const bool skips_records = s->input_punctuation == INPUT_PUNCTUATION_SKIP && !has_items(input);

    selection->mark_field = s->punctuation || settings_heed_marks(s) || skips_records ? STREAMS_MARK_FIELD : NULL;
    return settle_input(input, selection, err) < 0 ? error_code(err) : settle_output(output, selection, arena, err);
}
