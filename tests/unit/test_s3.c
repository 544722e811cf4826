/* What S3 output computes without a server. The signatures are the examples in AWS's guide to Signature Version 4. */
#include "unit.h"

#ifdef TAILRACE_S3

#include "store/s3/address.h"
#include "store/s3/credentials.h"
#include "store/s3/digest.h"

#define EXAMPLE_TIME 1369353600 /* 20130524T000000Z */
#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

/* Returns the authorization, from SignedHeaders on. */
static const char *sign(struct signed_request request, struct buf *headers)
{
    CLEANUP(keys_done) struct keys keys = {0};
    struct error err;

    assert_int_equal(digest_load(&err), 0);
    request.region = "us-east-1";
    request.now = EXAMPLE_TIME;
    buf_add_text(&keys.id, "AKIAIOSFODNN7EXAMPLE");
    buf_add_text(&keys.secret, "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY");
    http_add_header(headers, "Host", "examplebucket.s3.amazonaws.com");
    sigv4_sign(&request, &keys, headers);
    return strstr(http_header(&(struct http_reply){.headers = *headers}, "authorization"), "SignedHeaders=");
}

static void a_put_is_signed_as_in_the_guide(void **state UNUSED)
{
    const struct signed_request request = {.method = "PUT",
                                           .path = "/test%24file.text",
                                           .query = "",
                                           .payload =
                                               "44ce7dd67c959e0d3524ffac1771dfbba87d2b6b4b4e99e42034a8b803f8b072"};
    AUTO_BUF headers = {0};

    http_add_header(&headers, "x-amz-storage-class", "REDUCED_REDUNDANCY");
    http_add_header(&headers, "Date", " Fri, 24 May 2013   00:00:00 GMT ");
    assert_string_equal(sign(request, &headers),
                        "SignedHeaders=date;host;x-amz-content-sha256;x-amz-date;x-amz-storage-class,"
                        "Signature=98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
}

static void a_listing_is_signed_as_in_the_guide(void **state UNUSED)
{
    const struct signed_request request = {
        .method = "GET", .path = "/", .query = "max-keys=2&prefix=J", .payload = EMPTY_SHA256};
    AUTO_BUF headers = {0};

    assert_string_equal(sign(request, &headers),
                        "SignedHeaders=host;x-amz-content-sha256;x-amz-date,"
                        "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

static void a_header_comes_before_those_whose_names_it_begins(void **state UNUSED)
{
    AUTO_BUF headers = {0};

    http_add_header(&headers, "x-amz-server-side-encryption-aws-kms-key-id", "key");
    http_add_header(&headers, "x-amz-server-side-encryption", "aws:kms");
    assert_non_null(
        strstr(sign((struct signed_request){.method = "PUT", .path = "/", .query = "", .payload = ""}, &headers),
               ";x-amz-server-side-encryption;x-amz-server-side-encryption-aws-kms-key-id,"));
}

static void names_become_urls(void **state UNUSED)
{
    static const char *const cases[][4] = {
        {"s3://lake/a=1/", NULL, "eu-west-1", "https://lake.s3.eu-west-1.amazonaws.com/a%3D1/b%20%2B%252F.gz"},
        {"s3://my.lake/", NULL, "us-east-1", "https://s3.us-east-1.amazonaws.com/my.lake/b%20%2B%252F.gz"},
        {"s3://lake/", NULL, "cn-north-1", "https://lake.s3.cn-north-1.amazonaws.com.cn/b%20%2B%252F.gz"},
        {"s3://lake/", "http://[::1]:9000/s3/", "auto", "http://[::1]:9000/s3/lake/b%20%2B%252F.gz"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct s3_address address;
        struct error err;
        AUTO_BUF key = {0};
        AUTO_BUF url = {0};
        AUTO_BUF path = {0};

        assert_int_equal(s3_address_parse(cases[i][0], cases[i][1], &address, &err), 0);
        s3_add_key(&address, "b +%2F.gz", &key);
        buf_add_text(&url, s3_protocol(&address));
        s3_add_host_and_path(&address, cases[i][2], buf_slice(&key), &url, &path);
        buf_add(&url, buf_slice(&path));
        assert_string_equal(buf_text(&url), cases[i][3]);
    }
}

/* Only text is judged here, and nothing is sent. */
static void keys_travel_in_the_clear_only_within_the_machine(void **state UNUSED)
{
    assert_true(credentials_may_come_from("http://127.0.0.9:8080/keys"));
    assert_true(credentials_may_come_from("http://localhost/keys?role=a"));
    assert_true(credentials_may_come_from("http://[::1]:80"));
    assert_true(credentials_may_come_from("https://keys.invalid/"));
    assert_false(credentials_may_come_from("http://keys.invalid/"));
    assert_false(credentials_may_come_from("http://127.0.0.1.keys.invalid/"));
    assert_false(credentials_may_come_from("http://localhost:80@keys.invalid/"));
    assert_false(credentials_may_come_from("file:///keys"));
}

static void only_a_whole_document_has_leaves(void **state UNUSED)
{
    const struct slice text = SLICE("\n <?xml version='1.0'?> <R><P><K>a&amp;&#34;</K></P><P><K/></P></R>");
    AUTO_ANSWER d = {0};
    struct error err;

    assert_int_equal(answer_load_parser(&err), 0);
    for (size_t len = 0; len < text.len; len++) {
        answer_read_xml(&d, (struct slice){text.ptr, len});
        assert_int_equal(d.leaves.len + strlen(d.root), 0);
    }
    answer_read_xml(&d, text);
    assert_string_equal(d.root, "R");
    assert_string_equal(answer_text(&d, "K"), "a&\"");
    assert_string_equal(answer_next(&d, "K", answer_text(&d, "K")), "");

    answer_read_json(&d, SLICE("{\n\t\"A\":\"a\\/\\u002b\",\"N\" : {\"B\":1}}"));
    assert_string_equal(answer_text(&d, "A"), "a/+");
    assert_null(answer_next(&d, "B", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_put_is_signed_as_in_the_guide),
        cmocka_unit_test(a_listing_is_signed_as_in_the_guide),
        cmocka_unit_test(a_header_comes_before_those_whose_names_it_begins),
        cmocka_unit_test(names_become_urls),
        cmocka_unit_test(keys_travel_in_the_clear_only_within_the_machine),
        cmocka_unit_test(only_a_whole_document_has_leaves),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return 0;
}

#endif
