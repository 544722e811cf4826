#include "store/s3/profile.h"

#include "base/fs.h"

#define REGION_LEN_MAX 63
#define PROFILE_KIND "profile "

const char *aws_variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

struct section {
    const char *kind; /* The word and the blank before its name. Only the config file has those. */
    const char *name;
};

static bool begins_section(const char *line, struct section section)
{
    struct slice name = slice_trim((struct slice){line + 1, strcspn(line + 1, "]")});

    if (slice_starts_with(name, slice_of(section.kind)))
        name = slice_trim(slice_from(name, strlen(section.kind)));
    else if (strcmp(section.kind, PROFILE_KIND) != 0 || !slice_equal(name, SLICE("default")))
        return false;
    return slice_equal(name, slice_of(section.name));
}

/* The key is SERVICE.KEY below a service's name. */
static void add_entry(struct profile *p, struct slice service, struct slice key, struct slice value)
{
    buf_printf(&p->entries.leaves, "%.*s%s%.*s", SLICE_ARG(service), service.len > 0 ? "." : "", SLICE_ARG(key));
    buf_add_char(&p->entries.leaves, '\0');
    buf_add(&p->entries.leaves, value);
    buf_add_char(&p->entries.leaves, '\0');
}

/* Returns whether the file has the section. */
static bool take_entries(struct profile *p, char *text, struct section section)
{
    size_t block_indent = SIZE_MAX; /* Of a key without a value, below which are a service's own settings. */
    struct slice service = SLICE("");
    bool ours = false;
    bool found = false;
    char *rest = NULL;

    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        const size_t indent = strspn(line, " \t");
        const char *equals = strchr(line, '=');

        if (line[indent] == '[') {
            ours = begins_section(line + indent, section);
            found |= ours;
            block_indent = SIZE_MAX;
        } else if (ours && equals && !strchr("#;", line[indent])) {
            const struct slice key = slice_trim(slice_between(line, equals));
            const struct slice value = slice_trim(slice_of(equals + 1));

            add_entry(p, indent > block_indent ? service : SLICE(""), key, value);
            if (indent <= block_indent) {
                block_indent = value.len == 0 ? indent : SIZE_MAX;
                service = key;
            }
        }
    }
    return found;
}

/* Returns 1 if the file has the section. */
static int read_file(struct profile *p, struct section section, struct error *err)
{
    const char *named = aws_variable(*section.kind ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE");
    const char *home = aws_variable("HOME");
    AUTO_BUF path = {0};
    AUTO_BUF text = {0};

    if (named && home && slice_starts_with(slice_of(named), SLICE("~/")))
        buf_printf(&path, "%s%s", home, named + 1);
    else if (named)
        buf_add_text(&path, named);
    else if (home)
        buf_printf(&path, "%s/.aws/%s", home, *section.kind ? "config" : "credentials");

    const int r = fs_read_small_file(buf_text(&path), &text);
    if (r < 0 && r != -ENOENT && r != -ENOTDIR && (named || r != -EACCES))
        return error_system(err, r, "cannot read %s", path.ptr);
    return r >= 0 && *buf_text(&text) && take_entries(p, text.ptr, section);
}

/* Passing over them would send the data to AWS instead of the server that is named there. */
static int read_services(struct profile *p, struct error *err)
{
    AUTO_FREE char *name = strdup(answer_text(&p->entries, "services"));
    const int r = !name ? error_memory(err) : *name ? read_file(p, (struct section){"services ", name}, err) : 1;

    if (r == 0)
        return error_usage(err, "the profile %s needs [services %s] in the config file; add that", p->name, name);
    return MIN(r, 0);
}

int profile_load(struct profile *p, struct error *err)
{
    const char *named = aws_variable("AWS_PROFILE");

    *p = (struct profile){.name = named ? named : "default"};

    const int first = read_file(p, (struct section){"", p->name}, err);
    const int second = first < 0 ? first : read_file(p, (struct section){PROFILE_KIND, p->name}, err);
    if (second < 0 || read_services(p, err) < 0)
        return error_code(err);
    if (named && !first && !second)
        return error_usage(err,
                           "AWS_PROFILE names %s, which neither the credentials file nor the config file has; "
                           "correct or unset it",
                           named);
    return p->entries.leaves.failed ? error_memory(err) : 0;
}

void profile_done(struct profile *p)
{
    answer_done(&p->entries);
}

const char *profile_get(const struct profile *p, const char *key)
{
    const char *value = answer_text(&p->entries, key);

    return *value ? value : NULL;
}

const char *profile_setting(const struct profile *p, const char *variable_name, const char *key)
{
    return aws_variable(variable_name) ?: profile_get(p, key);
}

const char *profile_endpoint(const struct profile *p, const char *variable_name, const char *key)
{
    const char *ignored = profile_setting(p, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls");

    if (ignored && strcasecmp(ignored, "true") == 0)
        return NULL;
    return aws_variable(variable_name) ?: profile_setting(p, "AWS_ENDPOINT_URL", key) ?: profile_get(p, "endpoint_url");
}

const char *region_domain(const char *region)
{
    return slice_starts_with(slice_of(region), SLICE("cn-")) ? "amazonaws.com.cn" : "amazonaws.com";
}

bool region_is_valid(const char *region)
{
    const size_t len = strspn(region, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");

    return len > 0 && len <= REGION_LEN_MAX && !region[len];
}
