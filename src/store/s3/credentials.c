#include "store/s3/credentials.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/clock.h"
#include "base/fs.h"
#include "store/location.h"

#define CONTAINER_HOST "169.254.170.2"
#define POD_HOST "169.254.170.23"
#define POD_HOST_V6 "[fd00:ec2::23]"
#define INSTANCE_ENDPOINT "http://169.254.169.254"
#define INSTANCE_ROLES "/latest/meta-data/iam/security-credentials/"
#define RENEW_EARLY_MS ((int64_t)5 * 60 * 1000)
#define RENEW_AGAIN_MS 10000
/* Anything shorter would be found in ordinary words. */
#define HIDDEN_LEN_MIN 8

struct fetched {
    struct keys keys;
    int64_t expires_ms;
};

struct credential_source {
    const char *origin;
    int (*fetch)(const struct credentials *c, struct fetched *ret, struct error *err);
};

static void hide(struct slice secret, struct error *err)
{
    char *found;

    while (secret.len >= HIDDEN_LEN_MIN &&
           (found = memmem(err->message, strlen(err->message), secret.ptr, secret.len))) {
        memmove(found + 3, found + secret.len, strlen(found + secret.len) + 1);
        memset(found, '*', 3);
    }
}

void credentials_hide(const struct credentials *c, struct error *err)
{
    hide(buf_slice(&c->keys.secret), err);
    hide(buf_slice(&c->keys.token), err);
}

static int take_keys(const char *id, const char *secret, const char *token, struct fetched *ret, struct error *err)
{
    buf_add(&ret->keys.id, slice_trim(slice_of(id ? id : "")));
    buf_add(&ret->keys.secret, slice_trim(slice_of(secret ? secret : "")));
    buf_add_text(&ret->keys.token, token ? token : "");
    if (ret->keys.id.failed || ret->keys.secret.failed || ret->keys.token.failed)
        return error_memory(err);
    if (ret->keys.id.len == 0 || ret->keys.secret.len == 0)
        return error_set(err, -ENOKEY, "the %s is missing; give both of the pair",
                         ret->keys.id.len == 0 ? "access key's id" : "secret access key");
    return 0;
}

static int take_temporary_keys(const struct answer *d, const char *token_name, struct fetched *ret, struct error *err)
{
    struct tm expiry = {0};

    if (!*answer_text(d, "AccessKeyId") || !*answer_text(d, "SecretAccessKey"))
        return error_set(err, STORE_AWAY, "its reply holds no keys");
    if (strptime(answer_text(d, "Expiration"), "%Y-%m-%dT%H:%M:%S", &expiry))
        ret->expires_ms = (int64_t)timegm(&expiry) * 1000;
    return take_keys(answer_text(d, "AccessKeyId"), answer_text(d, "SecretAccessKey"), answer_text(d, token_name), ret,
                     err);
}

static void trim_end(struct buf *text)
{
    while (text->len > 0 && isspace((unsigned char)text->ptr[text->len - 1]))
        text->len--;
}

static int read_token(const char *path, struct buf *out, struct error *err)
{
    const int r = fs_read_small_file(path, out);

    trim_end(out);
    return r < 0 ? error_system(err, r, "cannot read %s", path) : 0;
}

static int ask(const struct credentials *c, const struct http_request *request, struct http_reply *reply,
               struct error *err)
{
    AUTO_ANSWER problem = {0};

    if (http_send(c->http, request, reply, err) < 0)
        return error_code(err);
    if (reply->status == 200)
        return 0;
    answer_read_xml(&problem, buf_slice(&reply->body));

    /* Only the code is quoted, since the rest may repeat the token that was sent. */
    const char *code = answer_text(&problem, "Code");
    if (http_is_passing_trouble(reply->status) || strcmp(code, "IDPCommunicationError") == 0 ||
        strcmp(code, "Throttling") == 0)
        return error_set(err, STORE_AWAY, "it answers %ld%s%.64s", reply->status, *code ? " " : "", code);
    return error_set(err, -EKEYREJECTED, "it answers %ld%s%.64s; check the role and the token", reply->status,
                     *code ? " " : "", code);
}

static int from_variables(const struct credentials *c, struct fetched *ret, struct error *err)
{
    (void)c;
    return take_keys(aws_variable("AWS_ACCESS_KEY_ID"), aws_variable("AWS_SECRET_ACCESS_KEY"),
                     aws_variable("AWS_SESSION_TOKEN"), ret, err);
}

/* It is read anew, since another program may keep temporary keys fresh in it. */
static int from_profile(const struct credentials *c, struct fetched *ret, struct error *err)
{
    CLEANUP(profile_done) struct profile p;

    (void)c;
    if (profile_load(&p, err) < 0)
        return error_code(err);
    return take_keys(profile_get(&p, "aws_access_key_id"), profile_get(&p, "aws_secret_access_key"),
                     profile_get(&p, "aws_session_token"), ret, err);
}

static const char *web_identity_file(const struct profile *p)
{
    return profile_setting(p, "AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file");
}

static int add_web_identity_form(const struct profile *p, struct buf *form, struct error *err)
{
    const char *role = profile_setting(p, "AWS_ROLE_ARN", "role_arn");
    AUTO_BUF token = {0};

    if (!role)
        return error_set(err, -ENOKEY, "no role is named; set AWS_ROLE_ARN");
    if (read_token(web_identity_file(p), &token, err) < 0)
        return error_code(err);
    buf_add_text(form, "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=");
    http_add_encoded(form, slice_of(role), false);
    buf_add_text(form, "&RoleSessionName=");
    http_add_encoded(form, slice_of(profile_setting(p, "AWS_ROLE_SESSION_NAME", "role_session_name") ?: "tailrace"),
                     false);
    buf_add_text(form, "&WebIdentityToken=");
    http_add_encoded(form, buf_slice(&token), false);
    return form->failed || token.failed ? error_memory(err) : 0;
}

static int from_web_identity(const struct credentials *c, struct fetched *ret, struct error *err)
{
    const char *endpoint = profile_endpoint(c->profile, "AWS_ENDPOINT_URL_STS", "sts.endpoint_url");
    CLEANUP(http_reply_done) struct http_reply reply = {0};
    AUTO_ANSWER answer = {0};
    AUTO_BUF headers = {0};
    AUTO_BUF form = {0};
    AUTO_BUF url = {0};

    if (endpoint && !http_split_url(endpoint, &(struct http_origin){0}))
        return error_set(err, -EINVAL, "AWS_ENDPOINT_URL_STS is not a plain http:// or https:// URL; correct it");
    if (endpoint)
        buf_add_text(&url, endpoint);
    else
        buf_printf(&url, "https://sts.%s.%s/", c->region, region_domain(c->region));
    http_add_header(&headers, "content-type", "application/x-www-form-urlencoded");
    if (add_web_identity_form(c->profile, &form, err) < 0 ||
        ask(c, &(struct http_request){"POST", buf_text(&url), &headers, .body.bytes = buf_slice(&form)}, &reply, err) <
            0)
        return error_code(err);
    answer_read_xml(&answer, buf_slice(&reply.body));
    return take_temporary_keys(&answer, "SessionToken", ret, err);
}

static int ask_local_for_keys(const struct credentials *c, const char *url, const struct buf *headers,
                              struct fetched *ret, struct error *err)
{
    CLEANUP(http_reply_done) struct http_reply reply = {0};
    AUTO_ANSWER answer = {0};

    if (ask(c, &(struct http_request){"GET", url, headers, .is_local = true}, &reply, err) < 0)
        return error_code(err);
    answer_read_json(&answer, buf_slice(&reply.body));
    return take_temporary_keys(&answer, "Token", ret, err);
}

bool credentials_may_come_from(const char *url)
{
    static const char *const hosts[] = {"localhost", "[::1]", CONTAINER_HOST, POD_HOST, POD_HOST_V6};
    struct http_origin origin;
    struct in_addr address;

    if (!http_split_url(url, &origin))
        return false;

    const char *start = origin.host.ptr;
    AUTO_FREE char *host =
        strndup(start, MIN(origin.host.len, *start == '[' ? strcspn(start, "]") + 1 : strcspn(start, ":")));
    for (size_t i = 0; host && i < COUNT_OF(hosts); i++) {
        if (strcmp(host, hosts[i]) == 0)
            return true;
    }
    return origin.is_secure || (host && inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static int from_container(const struct credentials *c, struct fetched *ret, struct error *err)
{
    const char *relative = aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *token_file = aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    AUTO_BUF headers = {0};
    AUTO_BUF token = {0};
    AUTO_BUF url = {0};

    buf_printf(&url, "%s%s", relative ? "http://" CONTAINER_HOST : "",
               relative ? relative : aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"));
    if (!credentials_may_come_from(buf_text(&url)))
        return error_set(err, -EINVAL, "its address is neither https:// nor on this machine; correct it");
    if (token_file && read_token(token_file, &token, err) < 0)
        return error_code(err);
    if (!token_file)
        buf_add_text(&token, aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN") ?: "");
    if (token.len > 0)
        http_add_header(&headers, "authorization", buf_text(&token));
    return ask_local_for_keys(c, url.ptr, &headers, ret, err);
}

/* Version 2 of the service: a session's token, then the role's name, then its keys. */
static int from_instance(const struct credentials *c, struct fetched *ret, struct error *err)
{
    const char *endpoint =
        profile_setting(c->profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint")
            ?: INSTANCE_ENDPOINT;
    CLEANUP(http_reply_done) struct http_reply reply = {0};
    struct http_origin origin;
    AUTO_BUF headers = {0};
    AUTO_BUF url = {0};

    if (!http_split_url(endpoint, &origin))
        return error_set(err, -EINVAL, "AWS_EC2_METADATA_SERVICE_ENDPOINT is not a plain http:// URL; correct it");

    const struct slice base = slice_between(endpoint, origin.path.ptr + origin.path.len);
    buf_printf(&url, "%.*s/latest/api/token", SLICE_ARG(base));
    http_add_header(&headers, "x-aws-ec2-metadata-token-ttl-seconds", "60");
    if (ask(c, &(struct http_request){"PUT", buf_text(&url), &headers, .is_local = true}, &reply, err) < 0)
        return error_code(err);
    url.len = headers.len = 0;
    buf_printf(&url, "%.*s" INSTANCE_ROLES, SLICE_ARG(base));
    http_add_header(&headers, "x-aws-ec2-metadata-token", buf_text(&reply.body));
    if (ask(c, &(struct http_request){"GET", buf_text(&url), &headers, .is_local = true}, &reply, err) < 0)
        return error_code(err);

    /* A role's name has only characters that a path takes as they are. */
    const char *role = buf_text(&reply.body);
    buf_append(&url, role, strcspn(role, " \r\n/?#"));
    return ask_local_for_keys(c, buf_text(&url), &headers, ret, err);
}

static const struct credential_source variables = {"the environment", from_variables};
static const struct credential_source web_identity = {"web identity", from_web_identity};
static const struct credential_source profile_keys = {"the profile", from_profile};
static const struct credential_source container = {"the container's endpoint", from_container};
static const struct credential_source instance = {"the instance's metadata", from_instance};

/* Passing over such a profile could write under another identity than the user meant. */
static const char *foreign_source(const struct profile *p)
{
    static const char *const keys[] = {"role_arn", "sso_session", "sso_start_url", "login_session",
                                       "credential_process"};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (profile_get(p, keys[i]) && (i == 0 || !profile_get(p, "aws_access_key_id")))
            return keys[i];
    }
    return NULL;
}

int credentials_choose(struct credentials *c, const struct profile *profile, struct http *http, const char *region,
                       bool from_instance, struct error *err)
{
    *c = (struct credentials){.profile = profile, .http = http, .region = region};
    if (from_instance)
        c->source = &instance;
    else if (aws_variable("AWS_ACCESS_KEY_ID") || aws_variable("AWS_SECRET_ACCESS_KEY"))
        c->source = &variables;
    else if (web_identity_file(profile))
        c->source = &web_identity;
    else if (foreign_source(profile))
        return error_usage(err,
                           "the profile %s gets its keys by %s, which tailrace cannot do; set the variables that "
                           "`aws configure export-credentials --format env` prints",
                           profile->name, foreign_source(profile));
    else if (profile_get(profile, "aws_access_key_id"))
        c->source = &profile_keys;
    else if (aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") ||
             aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
        c->source = &container;
    else
        return error_usage(err, "there are no credentials for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                                "AWS_PROFILE, or on EC2 add --s3-instance-credentials");
    return 0;
}

int credentials_renew(struct credentials *c, struct error *err)
{
    struct fetched fetched = {.expires_ms = NEVER};
    const int64_t now = wall_ms();

    if (now < c->renew_ms)
        return 0;
    if (c->source->fetch(c, &fetched, err) < 0) {
        keys_done(&fetched.keys);
        if (c->renew_ms == 0 || now >= c->expires_ms)
            return error_prefix(err, "no credentials from %s", c->source->origin);
        c->renew_ms = MIN(now + RENEW_AGAIN_MS, c->expires_ms);
        return 0;
    }
    keys_done(&c->keys);
    c->keys = fetched.keys;
    c->expires_ms = fetched.expires_ms;
    /* A service that is itself cut off goes on serving keys that have expired, and S3 may still take them. */
    c->renew_ms =
        c->expires_ms <= now ? now + RENEW_AGAIN_MS : c->expires_ms - MIN(RENEW_EARLY_MS, (c->expires_ms - now) / 2);
    return 0;
}

void credentials_done(struct credentials *c)
{
    keys_done(&c->keys);
}

const char *credentials_origin(const struct credentials *c)
{
    return c->source->origin;
}
