/* The encoding of stored state. */
#include "base/pack.h"
#include "unit.h"

static void the_encoding_is_fixed(void **state UNUSED)
{
    AUTO_BUF packed = {0};

    pack_number(&packed, 127);
    pack_number(&packed, 300);
    pack_bytes(&packed, SLICE("x\0"));
    assert_slice_equal(buf_slice(&packed), SLICE("\x7f\xac\x02\x02x\0"));
}

static void numbers_of_every_length_come_back(void **state UNUSED)
{
    for (unsigned shift = 0; shift < 64; shift++) {
        const uint64_t numbers[] = {((uint64_t)1 << shift) - 1, (uint64_t)1 << shift, UINT64_MAX << shift};
        AUTO_BUF packed = {0};

        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            pack_number(&packed, numbers[i]);

        struct unpacker u = {.rest = buf_slice(&packed)};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            assert_int_equal(unpack_number(&u), numbers[i]);
        assert_false(u.bad);
        assert_int_equal(u.rest.len, 0);
    }
}

static void every_cut_is_noticed(void **state UNUSED)
{
    static const char bytes[200] = "bytes";
    AUTO_BUF packed = {0};

    pack_number(&packed, UINT64_MAX);
    pack_bytes(&packed, (struct slice){bytes, sizeof(bytes)});
    for (size_t len = 0; len <= packed.len; len++) {
        struct unpacker u = {.rest = {packed.ptr, len}};

        (void)unpack_number(&u);
        assert_slice_equal(unpack_bytes(&u), ((struct slice){bytes, len == packed.len ? sizeof(bytes) : 0}));
        assert_int_equal(u.bad, len < packed.len);
    }
}

static void an_endless_number_is_bad(void **state UNUSED)
{
    struct unpacker u = {.rest = SLICE("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")};

    assert_int_equal(unpack_number(&u), 0);
    assert_true(u.bad);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_encoding_is_fixed),
        cmocka_unit_test(numbers_of_every_length_come_back),
        cmocka_unit_test(every_cut_is_noticed),
        cmocka_unit_test(an_endless_number_is_bad),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
