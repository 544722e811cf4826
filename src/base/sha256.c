#include "base/sha256.h"

#include <openssl/evp.h>

#include "base/library.h"

#define CALLS(X) \
    X(EVP_sha256) X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) X(EVP_DigestInit_ex) X(EVP_DigestUpdate) X(EVP_DigestFinal_ex)
LIBRARY(crypto, "libcrypto.so.3", "libssl3", CALLS);

struct sha256 {
    EVP_MD_CTX *context;
    bool failed;
};

int sha256_load(struct error *err)
{
    return library_load(&crypto_library, err);
}

int sha256_new(struct sha256 **ret, struct error *err)
{
    if (sha256_load(err) < 0)
        return error_code(err);

    struct sha256 *s = malloc(sizeof(*s));
    if (!s)
        return error_memory(err);
    s->context = crypto.EVP_MD_CTX_new();
    s->failed = !s->context || !crypto.EVP_DigestInit_ex(s->context, crypto.EVP_sha256(), NULL);
    *ret = s;
    return 0;
}

void sha256_add(struct sha256 *s, struct slice bytes)
{
    s->failed = s->failed || !crypto.EVP_DigestUpdate(s->context, bytes.ptr, bytes.len);
}

int sha256_finish(struct sha256 *s, unsigned char ret[SHA256_SIZE], struct error *err)
{
    if (s->failed || !crypto.EVP_DigestFinal_ex(s->context, ret, NULL))
        return error_set(err, -ENOTSUP, "libcrypto cannot compute SHA-256; check its configuration");
    return 0;
}

void sha256_free(struct sha256 *s)
{
    if (s)
        crypto.EVP_MD_CTX_free(s->context);
    free(s);
}
