/* Compressed pieces make whole files. */
#include <zlib.h>

#include "codec/codec.h"
#include "unit.h"

/* Pieces of text and of noise, from one byte to several deflate blocks, each from either of two compressors. */
static void make_file(uint64_t *seed, const struct codec *codec, int level, struct buf *plain, struct buf *stored)
{
    static const size_t sizes[] = {1, 2, 15, 300, 5000, 65535, 65536, 70000};
    void *compressors[] = {codec->compressor_new(level), codec->compressor_new(level)};
    struct codec_sum total = {0};

    buf_add(stored, codec->opening);
    for (size_t left = 1 + random_below(seed, 6); left > 0; left--) {
        const size_t alphabet = (size_t)1 << 4 * random_below(seed, 3);
        const size_t start = plain->len;
        struct codec_sum sum;

        for (size_t size = PICK(seed, sizes); size > 0; size--)
            buf_add_char(plain, (char)random_below(seed, alphabet));
        assert_int_equal(codec->compress(PICK(seed, compressors), slice_from(buf_slice(plain), start), stored, &sum),
                         0);
        if (codec->combine)
            codec->combine(&total, &sum);
    }
    if (codec->add_closing)
        codec->add_closing(&total, stored);
    codec->compressor_free(compressors[0]);
    codec->compressor_free(compressors[1]);
}

static void gzip_pieces_chain_into_one_member(void **state UNUSED)
{
    uint64_t seed = 1;

    for (int round = 0; round < 45; round++) {
        AUTO_BUF plain = {0};
        AUTO_BUF stored = {0};
        AUTO_BUF restored = {0};

        make_file(&seed, &codec_gzip, 1 + round % codec_gzip.level_max, &plain, &stored);

        z_stream z = {.next_in = (Bytef *)stored.ptr,
                      .avail_in = (uInt)stored.len,
                      .next_out = (Bytef *)buf_reserve(&restored, plain.len + 1),
                      .avail_out = (uInt)plain.len + 1};
        assert_int_equal(inflateInit2(&z, 31), Z_OK);
        assert_int_equal(inflate(&z, Z_FINISH), Z_STREAM_END);
        assert_int_equal(z.avail_in, 0);
        restored.len = z.total_out;
        assert_true(slice_equal(buf_slice(&restored), buf_slice(&plain)));
        (void)inflateEnd(&z);
    }
}

/* Returns whether the input was sound and ended where it may. */
static bool restore(uint64_t *seed, const struct codec *codec, struct slice stored, struct buf *out)
{
    void *decompressor = codec->decompressor_new(64 * MIB);
    struct codec_stream stream = {.in = {stored.ptr, 0}};
    const char *problem = NULL;
    size_t offered = 0;

    do {
        const size_t more = random_below(seed, random_below(seed, 2) ? 4 : 9000);

        stream.in.len += MIN(more, stored.len - offered);
        offered += MIN(more, stored.len - offered);
        stream.out_room = 1 + random_below(seed, 9000);
        stream.out = buf_reserve(out, stream.out_room);
        stream.out_len = 0;
        problem = codec->decompress(decompressor, &stream);
        out->len += stream.out_len;
    } while (!problem && (offered < stored.len || stream.in.len > 0 || stream.out_len > 0));
    codec->decompressor_free(decompressor);
    return !problem && stream.between_members;
}

static void files_are_read_back_in_steps_of_any_size(void **state UNUSED)
{
    const struct codec *codec;
    uint64_t seed = 2;

    for (size_t i = 0; (codec = codec_at(i)); i++) {
        for (int round = 0; round < 20; round++) {
            AUTO_BUF plain = {0};
            AUTO_BUF stored = {0};
            AUTO_BUF restored = {0};

            make_file(&seed, codec, codec->level_default, &plain, &stored);
            make_file(&seed, codec, codec->level_default, &plain, &stored);
            assert_ptr_equal(codec_by_magic((struct slice){stored.ptr, CODEC_MAGIC_MAX}), codec);
            assert_true(restore(&seed, codec, buf_slice(&stored), &restored));
            assert_true(slice_equal(buf_slice(&restored), buf_slice(&plain)));
            assert_false(restore(&seed, codec, (struct slice){stored.ptr, stored.len - 1}, &restored));
            stored.ptr[stored.len - 2] ^= 1;
            assert_false(restore(&seed, codec, buf_slice(&stored), &restored));
        }
    }
}

/* A member that holds "a", with the optional parts of the header that the flags ask for. */
static void add_member(unsigned flags, struct buf *out)
{
    const size_t start = out->len;

    buf_printf(out, "\x1f\x8b\x08%c", (char)flags);
    buf_add(out, SLICE("\0\0\0\0\0\x03"));
    buf_add(out, flags & 4 ? SLICE("\x06\0BC\x02\0\x10\0") : SLICE(""));
    buf_add(out, flags & 8 ? SLICE("name.log\0") : SLICE(""));
    buf_add(out, flags & 16 ? SLICE("a comment\0") : SLICE(""));

    const uint32_t checksum = htole32((uint32_t)crc32(0, (const Bytef *)out->ptr + start, (uInt)(out->len - start)));
    buf_append(out, &checksum, flags & 2);
    buf_add(out, SLICE("\x4b\xe4\x02\0\x07\xa1\xea\xdd\x02\0\0\0"));
}

static void any_gzip_header_may_arrive_in_pieces(void **state UNUSED)
{
    uint64_t seed = 3;

    for (unsigned round = 0; round < 1024; round++) {
        AUTO_BUF stored = {0};
        AUTO_BUF restored = {0};

        add_member(round % 32, &stored);
        add_member(round / 32, &stored);
        assert_true(restore(&seed, &codec_gzip, buf_slice(&stored), &restored));
        assert_slice_equal(buf_slice(&restored), SLICE("a\na\n"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_pieces_chain_into_one_member),
        cmocka_unit_test(files_are_read_back_in_steps_of_any_size),
        cmocka_unit_test(any_gzip_header_may_arrive_in_pieces),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
