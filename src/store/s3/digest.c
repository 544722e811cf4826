#include "store/s3/digest.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "base/fs.h"
#include "base/library.h"

#define MD5_LEN 16
#define READ_STEP (128 * KIB)

// clang-format off
#define CALLS(X) \
    X(EVP_sha256) \
    X(EVP_md5) \
    X(EVP_Digest) \
    X(EVP_MD_CTX_new) \
    X(EVP_MD_CTX_free) \
    X(EVP_DigestInit_ex) \
    X(EVP_DigestUpdate) \
    X(EVP_DigestFinal_ex) \
    X(HMAC)
// clang-format on
LIBRARY(crypto, "libcrypto.so.3", "libssl3", CALLS);

int digest_load(struct error *err)
{
    return library_load(&crypto_library, err);
}

void digest_add_hex(const char digest[SHA256_LEN], struct buf *out)
{
    for (size_t i = 0; i < SHA256_LEN; i++)
        buf_printf(out, "%02x", (unsigned char)digest[i]);
}

void digest_add_sha256_hex(struct slice bytes, struct buf *out)
{
    char digest[SHA256_LEN] = {0};

    out->failed |= !crypto.EVP_Digest(bytes.ptr, bytes.len, (unsigned char *)digest, NULL, crypto.EVP_sha256(), NULL);
    digest_add_hex(digest, out);
}

bool digest_hmac(struct slice key, struct slice bytes, char ret[SHA256_LEN])
{
    unsigned char digest[SHA256_LEN] = {0};
    const bool made = crypto.HMAC(crypto.EVP_sha256(), key.ptr, (int)key.len, (const unsigned char *)bytes.ptr,
                                  bytes.len, digest, NULL) != NULL;

    memcpy(ret, digest, sizeof(digest));
    return made;
}

void digest_add_md5(struct slice bytes, struct buf *out)
{
    char digest[MD5_LEN] = {0};

    out->failed |= !crypto.EVP_Digest(bytes.ptr, bytes.len, (unsigned char *)digest, NULL, crypto.EVP_md5(), NULL);
    buf_add_base64(out, (struct slice){digest, sizeof(digest)});
}

int digest_add_file_md5(int fd, uint64_t offset, uint64_t len, struct buf *out)
{
    AUTO_FREE char *bytes = malloc(READ_STEP);
    EVP_MD_CTX *context = crypto.EVP_MD_CTX_new();
    char digest[MD5_LEN] = {0};
    int r = bytes && context && crypto.EVP_DigestInit_ex(context, crypto.EVP_md5(), NULL) ? 0 : -ENOMEM;

    for (uint64_t done = 0; r == 0 && done < len; done += READ_STEP) {
        const size_t step = MIN(len - done, READ_STEP);
        const ssize_t count = fs_read_at(fd, bytes, step, offset + done);

        if (count != (ssize_t)step)
            r = count < 0 ? (int)count : -EBADMSG;
        else if (!crypto.EVP_DigestUpdate(context, bytes, step))
            r = -ENOMEM;
    }
    if (r == 0 && !crypto.EVP_DigestFinal_ex(context, (unsigned char *)digest, NULL))
        r = -ENOMEM;
    crypto.EVP_MD_CTX_free(context);
    buf_add_base64(out, (struct slice){digest, sizeof(digest)});
    return r;
}
