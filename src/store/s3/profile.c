#include "store/s3/profile.h"

#include "base/fs.h"

#define REGION_LEN_MAX 63

const char *aws_variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* Only the config file puts a word before a profile's name. */
static bool is_our_section(const struct profile *p, const char *line, bool is_config)
{
    struct slice name = slice_trim((struct slice){line + 1, strcspn(line + 1, "]")});

    if (is_config && slice_starts_with(name, SLICE("profile ")))
        name = slice_trim(slice_from(name, strlen("profile ")));
    else if (is_config && !slice_equal(name, SLICE("default")))
        return false;
    return slice_equal(name, slice_of(p->name));
}

static void add_entry(struct profile *p, const char *line, const char *equals)
{
    buf_add(&p->entries.leaves, slice_trim(slice_between(line, equals)));
    buf_add_char(&p->entries.leaves, '\0');
    buf_add(&p->entries.leaves, slice_trim(slice_of(equals + 1)));
    buf_add_char(&p->entries.leaves, '\0');
}

/* Returns whether the file has the profile. */
static bool take_entries(struct profile *p, char *text, bool is_config)
{
    size_t block_indent = SIZE_MAX; /* Of a key without a value, below which are a service's own settings. */
    bool ours = false;
    bool found = false;
    char *rest = NULL;

    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        const size_t indent = strspn(line, " \t");
        const char *equals = strchr(line, '=');

        if (line[indent] == '[') {
            ours = is_our_section(p, line + indent, is_config);
            found |= ours;
            block_indent = SIZE_MAX;
        } else if (ours && equals && !strchr("#;", line[indent]) && indent <= block_indent) {
            add_entry(p, line, equals);
            block_indent = slice_trim(slice_of(equals + 1)).len == 0 ? indent : SIZE_MAX;
        }
    }
    return found;
}

/* Returns 1 if the file has the profile. */
static int read_file(struct profile *p, const char *variable_name, const char *usual_name, struct error *err)
{
    const char *named = aws_variable(variable_name);
    const char *home = aws_variable("HOME");
    AUTO_BUF path = {0};
    AUTO_BUF text = {0};

    if (named && home && slice_starts_with(slice_of(named), SLICE("~/")))
        buf_printf(&path, "%s%s", home, named + 1);
    else if (named)
        buf_add_text(&path, named);
    else if (home)
        buf_printf(&path, "%s/.aws/%s", home, usual_name);

    const int r = fs_read_small_file(buf_text(&path), &text);
    if (r < 0 && r != -ENOENT && r != -ENOTDIR && (named || r != -EACCES))
        return error_system(err, r, "cannot read %s", path.ptr);
    return r >= 0 && *buf_text(&text) && take_entries(p, text.ptr, strcmp(usual_name, "config") == 0);
}

int profile_load(struct profile *p, struct error *err)
{
    const char *named = aws_variable("AWS_PROFILE");

    *p = (struct profile){.name = named ? named : "default"};

    const int first = read_file(p, "AWS_SHARED_CREDENTIALS_FILE", "credentials", err);
    const int second = first < 0 ? first : read_file(p, "AWS_CONFIG_FILE", "config", err);
    if (second < 0)
        return second;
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

const char *profile_endpoint(const struct profile *p, const char *variable_name)
{
    return aws_variable(variable_name) ?: profile_setting(p, "AWS_ENDPOINT_URL", "endpoint_url");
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
