/* Writes one document to a file, by the rules in xml.h. A record is on one line, or in Dataflow's layout. */
#include "base/json_scan.h"
#include "format/xml/write_flat.h"
#include "format/xml/write_tag.h"

static const char too_deep[] = "it nests deeper than the limit of 256 levels for XML; flatten it";

static void push_members(struct writer *w, struct value map)
{
    const struct json_text *json = json_text();
    struct json_member member;

    for (const char *cursor = map.ptr; json->next_member(&cursor, &member);) {
        const bool escaped = memchr(member.name.ptr, '\\', member.name.len);

        push(&w->members, text_of(w, value_of(escaped ? VALUE_ESCAPED : VALUE_TEXT, member.name)),
             value_from_json(member.value));
    }
}

/* `cursor` starts at the opening bracket of a checked list. */
static __attribute__((noinline)) bool next_item(const char **cursor, struct value *ret)
{
    const char *start = **cursor == ']' ? *cursor : json_skip_space(*cursor + 1);
    bool too_deep_for_json = false;
    const char *end = *start == ']' ? NULL : json_skip_value(start, JSON_DEPTH_MAX, &too_deep_for_json);

    if (!end)
        return false;
    *ret = value_from_json(slice_between(start, end));
    *cursor = json_skip_space(end);
    return true;
}

static void add_element(struct writer *w, struct slice name, size_t first, size_t depth, bool indents);

// NOLINTBEGIN(misc-no-recursion): no deeper than XML_DEPTH_MAX.
static void add_child(struct writer *w, struct slice name, struct value value, size_t depth, bool indents)
{
    const size_t first = count_of(&w->members);
    const struct xml_member *prefix;

    start_line(w, indents, depth);
    if (depth >= XML_DEPTH_MAX) {
        fail(w, too_deep);
    } else if (is_nested(value)) {
        if (value.kind == VALUE_MAP)
            push_members(w, value);
        else
            push(&w->members, w->item, value);
        add_element(w, name, first, depth, indents);
    } else {
        add_text_element(w, spell(w, name, &prefix), value);
    }
}

static void add_field(struct writer *w, struct slice name, struct value value, size_t depth, bool indents)
{
    struct value item;

    if (value.kind != VALUE_LIST && !value_is_absent(value))
        add_child(w, name, value, depth, indents);
    for (const char *cursor = value.ptr; value.kind == VALUE_LIST && !w->problem && next_item(&cursor, &item);)
        add_child(w, name, item, depth, indents);
}

static void add_content(struct writer *w, struct value list, size_t depth)
{
    const size_t first = count_of(&w->members);
    struct value item;

    for (const char *cursor = list.ptr; !w->problem && next_item(&cursor, &item);) {
        if (item.kind == VALUE_MAP)
            push_members(w, item);
        else
            add_text(w, item, false);
        for (size_t i = first; i < count_of(&w->members); i++)
            add_field(w, member_at(&w->members, i)->name, member_at(&w->members, i)->value, depth, false);
        w->members.len = first * sizeof(struct xml_member);
    }
}

static bool is_text(const struct xml_member *m)
{
    return m->value.kind == VALUE_LIST ? slice_equal(m->name, SLICE("#content"))
                                       : m->value.kind != VALUE_MAP && slice_equal(m->name, SLICE("#text"));
}

/* Writes an element of the members from `first` on, and takes them off. */
static void add_element(struct writer *w, struct slice name, size_t first, size_t depth, bool indents)
{
    const size_t end = count_of(&w->members);
    const size_t prefixes_len = w->prefixes.len;
    const struct xml_member *prefix;
    bool has_attributes = false;

    for (const struct xml_member *m = member_at(&w->members, first); m < member_at(&w->members, end); m++) {
        has_attributes |= m->name.ptr[0] == '@';
        if (UNLIKELY(m->name.ptr[0] == '#') && is_text(m) && !value_is_absent(m->value))
            indents = false;
    }
    if (has_attributes)
        declare_prefixes(w, first);
    name = spell(w, name, &prefix);
    buf_add_char(w->out, '<');
    buf_add(w->out, name);
    w->attributes.len = 0;
    for (size_t i = first; has_attributes && i < end && !w->problem; i++) {
        if (is_attribute(member_at(&w->members, i)))
            add_attribute(w, member_at(&w->members, i));
    }
    buf_add_char(w->out, '>');

    const size_t inside = w->out->len;
    for (size_t i = first; i < end && !w->problem; i++) {
        const struct xml_member m = *member_at(&w->members, i);

        if (LIKELY(m.value.kind - VALUE_BOOLEAN <= VALUE_ESCAPED - VALUE_BOOLEAN && depth + 1 < XML_DEPTH_MAX &&
                   xml_is_plain_name(m.name))) {
            start_line(w, indents, depth + 1);
            add_text_element(w, m.name, m.value);
        } else if (is_text(&m)) {
            if (m.value.kind == VALUE_LIST)
                add_content(w, m.value, depth + 1);
            else
                add_text(w, m.value, false);
        } else if (!m.is_written) {
            add_field(w, m.name, m.value, depth + 1, indents);
        }
    }
    if (w->out->len == inside && !w->out->failed) {
        w->out->len--;
        buf_add(w->out, SLICE("/>"));
    } else {
        start_line(w, indents, depth);
        buf_add(w->out, SLICE("</"));
        buf_add(w->out, name);
        buf_add_char(w->out, '>');
    }
    w->members.len = first * sizeof(struct xml_member);
    w->prefixes.len = prefixes_len;
}
// NOLINTEND(misc-no-recursion)

ALWAYS_INLINE void take_field(struct writer *w, const struct key *key, struct value value, struct slice *record_name)
{
    if (UNLIKELY(key->name.ptr[0] == '#') && slice_equal(key->name, SLICE("#name")) &&
        (value.kind == VALUE_TEXT || value.kind == VALUE_ESCAPED) && value.len > 0)
        *record_name = text_of(w, value);
    else
        push(&w->members, key->name, value);
}

static void add_record(struct writer *w, const struct rows *rows, struct row *row, struct slice name, bool indents)
{
    const struct plan *plan = rows->plan;
    const size_t start = w->out->len;

    w->problem = NULL;
    for (size_t i = 0; plan->open && i < row->field_count; i++)
        take_field(w, row_fields(rows, row)[i].key, row_fields(rows, row)[i].value, &name);
    for (size_t i = 0; !plan->open && i < plan->column_count; i++)
        take_field(w, &plan->columns[i], row_cells(rows, row)[plan->columns[i].slot], &name);
    start_line(w, indents, 0);
    add_element(w, name, 0, 0, indents);
    buf_add_char(w->out, '\n');
    if (w->problem) {
        row_reject(row, w->problem, NULL);
        w->out->len = start;
    }
}

ALWAYS_INLINE void encode(struct rows *rows, bool indents, struct buf *out)
{
    const char *chosen = rows->plan->selection->format_options->settings->xml_record;
    const struct slice name = arena_copy(&rows->scratch, slice_of(chosen ? chosen : "record"));
    struct writer w = {.out = out, .scratch = &rows->scratch, .item = arena_copy(&rows->scratch, SLICE("item"))};
    struct flat_writer flat = {.name = xml_is_plain_name(name) ? name : SLICE("")};

    (void)buf_reserve(&w.members, sizeof(struct xml_member));
    for (struct row *row = rows->row; row < rows->row + rows->count && !w.members.failed; row++) {
        if (row->problem)
            continue;
        /* Neighbours are mostly alike, so after one record that is not flat no other is tried. */
        if (!add_flat_record(&flat, rows, row, indents, out)) {
            flat.name.len = 0;
            add_record(&w, rows, row, name, indents);
        }
        row->end = (uint32_t)out->len;
    }
    out->failed |= w.members.failed || w.prefixes.failed || w.attributes.failed || w.work.failed;
    buf_done(&w.members);
    buf_done(&w.prefixes);
    buf_done(&w.attributes);
    buf_done(&w.work);
}

static const char *root_name(const struct format_options *options)
{
    return options->settings->xml_root ? options->settings->xml_root : "records";
}

static void add_dataflow_header(const struct plan *plan, struct buf *out)
{
    buf_printf(out, "<%s>\n", root_name(plan->selection->format_options));
}

static void add_dataflow_footer(const struct format_options *options, uint64_t records, struct buf *out)
{
    (void)records;
    buf_printf(out, "\n</%s>", root_name(options));
}

static void encode_dataflow(struct rows *rows, struct buf *out)
{
    encode(rows, true, out);
}

static void add_header(const struct plan *plan, struct buf *out)
{
    const char *encoding = plan->selection->format_options->encoding_name;

    buf_printf(out, "<?xml version=\"1.0\" encoding=\"%s\"?>\n", encoding ? encoding : "UTF-8");
    add_dataflow_header(plan, out);
}

static void add_footer(const struct format_options *options, uint64_t records, struct buf *out)
{
    (void)records;
    buf_printf(out, "</%s>\n", root_name(options));
}

static void encode_compact(struct rows *rows, struct buf *out)
{
    encode(rows, false, out);
}

const struct encoder SIMD_NAME(xml_encoder) = {
    .add_header = add_header, .add_footer = add_footer, .encode = encode_compact};
const struct encoder SIMD_NAME(dataflow_xml_encoder) = {
    .add_header = add_dataflow_header, .add_footer = add_dataflow_footer, .encode = encode_dataflow};
