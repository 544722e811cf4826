#include "format/xml/walk.h"

#define COUNTED_DEPTH_MAX 1023

enum token {
    NO_ITEM,
    TEXT,
    STRAY_TEXT,
    OPENED, /* After <. */
    NAME,
    TAG,
    TAG_SLASH,
    QUOTED,
    APOSTROPHED,
    BANG,
    BANG_DASH,
    /* Each of these three is followed by one token for each byte of its ending but the last. */
    COMMENT,
    CDATA = COMMENT + 3,
    INSTRUCTION = CDATA + 3,
};

static const char stray_text[] = "this stands between the records, and is not a whole element; remove it, or name the "
                                 "records' element with --xml-record";
static const char after_root[] = "this stands after the end of the root element; put one root around all the records, "
                                 "or name their element with --xml-record";

static bool ends_name(char c)
{
    return (unsigned char)c <= ' ' || c == '>' || c == '/' || c == '<';
}

struct slice xml_name_at(const char *p, const char *end)
{
    struct slice name = {p, 0};

    while (p + name.len < end && !ends_name(p[name.len]))
        name.len++;
    return name;
}

static uint32_t extend_id(uint32_t id, char c)
{
    return (id ? id & 0xff0000 : (uint32_t)(unsigned char)c << 16) | ((id * 251 + (unsigned char)c) & 0xffff);
}

static uint32_t id_of(struct slice name)
{
    uint32_t id = 0;

    for (size_t i = 0; i < name.len; i++)
        id = extend_id(id, name.ptr[i]);
    return id;
}

static const char *after(const char *p, const char *end, struct slice ending)
{
    p = memmem(p, (size_t)(end - p), ending.ptr, ending.len);
    return p ? p + ending.len : NULL;
}

const char *xml_end_of_markup(const char *p, const char *end)
{
    const struct slice text = slice_between(p, end);

    if (slice_starts_with(text, SLICE("<!--")))
        return after(p + 4, end, SLICE("-->"));
    if (slice_starts_with(text, SLICE("<![")))
        return after(p + 3, end, SLICE("]]>"));
    if (slice_starts_with(text, SLICE("<?")))
        return after(p + 2, end, SLICE("?>"));

    const bool declares = slice_starts_with(text, SLICE("<!"));
    char quote = 0;
    for (p++; p < end; p++) {
        if (*p == '<' && !declares)
            return p;
        if (!quote && (*p == '>' || (*p == '[' && declares)))
            return p + 1;
        if (*p == quote || (!quote && (*p == '"' || *p == '\'')))
            quote = (char)(quote ^ *p);
    }
    return NULL;
}

static const char *begin_item(struct xml_walk *w, const char *p, struct slice name, const char *problem)
{
    w->inside = (struct xml_inside){.record_id = id_of(name) & 0xffffff, .token = *p == '<' ? TEXT : STRAY_TEXT};
    w->problem = problem;
    w->place |= problem ? 0 : XML_SAW_RECORD;
    return p;
}

/* Takes note of a tag that is not a record's. Returns false if it has no business here. */
static bool pass_tag(struct xml_walk *w, struct slice tag, struct slice name)
{
    const bool is_root = slice_equal(name, w->document->root);

    if (name.len == 0 || tag.ptr[tag.len - 1] != '>')
        return false;
    if (tag.ptr[1] == '/' && is_root && w->place >= XML_IN_ROOT)
        w->place = (w->place - XML_IN_ROOT) | XML_AFTER_ROOT;
    else if (tag.ptr[1] == '/')
        return w->document->record.len > 0;
    else if (is_root)
        w->place += tag.ptr[tag.len - 2] == '/' ? 0 : XML_IN_ROOT;
    else
        w->place |= XML_SAW_OTHER;
    return true;
}

const char *xml_walk_between(struct xml_walk *w, const char *p, const char *end)
{
    const struct slice wanted = w->document->record;

    *w = (struct xml_walk){.document = w->document, .place = w->place};
    for (const char *next;; p = next) {
        while (p < end && (wanted.len > 0 ? *p != '<' : xml_is_space(*p)))
            p++;
        if (p == end)
            return p;
        if (*p != '<')
            return begin_item(w, p, SLICE(""), stray_text);

        const char *name_start = p + 1 + (p + 1 < end && p[1] == '/');
        const struct slice name = xml_name_at(name_start, end);
        const bool is_tag = name.len == 0 || (p[1] != '!' && p[1] != '?');
        if (is_tag && name.ptr + name.len == end)
            return p;
        if (is_tag && name_start == p + 1 && name.len > 0) {
            if (wanted.len > 0 ? slice_equal(name, wanted) : w->place >= XML_IN_ROOT)
                return begin_item(w, p, name, NULL);
            /* Only a declaration tells a second document from records that lack a root. */
            if (wanted.len == 0 && ((w->place & XML_AFTER_ROOT) || !slice_equal(name, w->document->root)))
                return begin_item(w, p, name, after_root);
        }
        next = xml_end_of_markup(p, end);
        if (!next)
            return p;

        const bool is_cdata = p[1] == '!' && p[2] == '[';
        if (is_tag ? !pass_tag(w, slice_between(p, next), name) : is_cdata && wanted.len == 0)
            return begin_item(w, p, SLICE(""), stray_text);
        if (slice_equal(name, SLICE("?xml")))
            w->place &= ~(uint32_t)XML_AFTER_ROOT;
    }
}

/* Moves through a comment, CDATA or an instruction, which ends in `count` times `mark` and a >. */
static enum token step_section(enum token token, enum token section, unsigned count, char mark, char c)
{
    if (c == '>' && token == section + count)
        return TEXT;
    return c == mark ? MIN(token + 1, section + count) : section;
}

static enum token step_tag(enum token token, char c)
{
    if (c == '<')
        return OPENED;
    if (token == QUOTED || token == APOSTROPHED)
        return c == (token == QUOTED ? '"' : '\'') ? TAG : token;
    return c == '>' ? TEXT : c == '"' ? QUOTED : c == '\'' ? APOSTROPHED : c == '/' ? TAG_SLASH : TAG;
}

/* For all tokens that need no count. */
static enum token step_other(enum token token, char c)
{
    if (token >= INSTRUCTION)
        return step_section(token, INSTRUCTION, 1, '?', c);
    if (token >= COMMENT)
        return token >= CDATA ? step_section(token, CDATA, 2, ']', c) : step_section(token, COMMENT, 2, '-', c);
    if (c == '-')
        return token == BANG ? BANG_DASH : COMMENT;
    return c == '[' && token == BANG ? CDATA : c == '<' ? OPENED : TEXT;
}

/* An item that has no name is a run of text, or one piece of markup. */
static const char *walk_nameless(struct xml_walk *w, const char *p, const char *end)
{
    enum token token = w->inside.token;

    if (token == STRAY_TEXT)
        return memchr(p, '<', (size_t)(end - p));
    for (; p < end; p++) {
        if (token == TEXT)
            token = OPENED;
        else if (token == OPENED && (*p == '!' || *p == '?'))
            token = *p == '!' ? BANG : INSTRUCTION;
        else
            token = token >= BANG ? step_other(token, *p) : step_tag(token, *p);
        if (token == TEXT)
            return p + 1;
        if (token == OPENED && w->inside.token != TEXT)
            return p;
        w->inside.token = token & 31;
    }
    return NULL;
}

void xml_walk_abandon(struct xml_walk *w, const char *p, const char *end)
{
    (void)walk_nameless(w, begin_item(w, p, SLICE(""), stray_text), end);
}

const char *xml_walk_item(struct xml_walk *w, const char *p, const char *end)
{
    if (w->inside.record_id == 0)
        return walk_nameless(w, p, end);

    const struct xml_scans *scans = SIMD_PICK(struct xml_scans, xml_scans);
    const struct slice root = w->document->root;
    const uint32_t record_id = w->inside.record_id;
    enum token token = w->inside.token;
    uint32_t tag_id = w->inside.tag_id;
    size_t depth = w->inside.depth;
    bool in_end_tag = w->inside.in_end_tag;
    const bool from_start = depth == 0 && token == TEXT;
    const char *tag = NULL;
    size_t deepest = 0;
    size_t roots = 0;

    for (; p < end; p++) {
        if (token == TEXT && (p = scans->find_tag(p, end, (char)(record_id >> 16), root.ptr[0])) == end)
            break;
        if (token == NAME) {
            for (; p < end && !ends_name(*p); p++)
                tag_id = extend_id(tag_id, *p);
            if (p == end)
                break;

            const bool is_root = from_start && slice_equal(slice_between(tag + 1 + in_end_tag, p), root);
            if (tag_id == record_id && !in_end_tag && ++depth > deepest) {
                deepest = depth;
                /* Giving back one element at a time from so many would take quadratic time. */
                w->fallback_end = !from_start || depth > XML_DEPTH_MAX ? NULL : depth == 2 ? tag : w->fallback_end;
            }
            if (tag_id != record_id && is_root && in_end_tag && roots-- == 0) {
                w->unclosed = true;
                return w->fallback_end ? w->fallback_end : tag;
            }
            roots += tag_id != record_id && is_root && !in_end_tag;
            token = tag_id == record_id ? TAG : TEXT;
        }
        if (token == TEXT) {
            token = *p == '<' ? OPENED : TEXT;
        } else if (token == OPENED) {
            in_end_tag = *p == '/';
            tag_id = in_end_tag ? 0 : extend_id(0, *p);
            token = *p == '!' ? BANG : *p == '?' ? INSTRUCTION : *p == '<' ? OPENED : NAME;
        } else if (token >= BANG) {
            token = step_other(token, *p);
        } else {
            const bool closes = in_end_tag ? *p == '>' || *p == '<' : *p == '>' && token == TAG_SLASH;

            if (closes && --depth == 0) {
                w->unclosed = *p != '>';
                return p + (*p == '>');
            }
            token = in_end_tag && *p == '>' ? TEXT : step_tag(token, *p);
        }
        tag = *p == '<' ? p : tag;
    }
    w->inside = (struct xml_inside){record_id & 0xffffff, tag_id & 0xffffff, MIN(depth, COUNTED_DEPTH_MAX) & 1023,
                                    in_end_tag, token & 31};
    return NULL;
}
