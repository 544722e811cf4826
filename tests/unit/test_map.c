/* The hash table, against an array. */
#include "base/map.h"
#include "unit.h"

#define KEYS_MAX 1000

static void check_against(const struct map *map, const uint64_t *keys, void *const *values, size_t key_count)
{
    size_t present = 0;
    size_t visited = 0;

    for (size_t i = 0; i < key_count; i++) {
        assert_ptr_equal(map_get(map, map_number_key(&keys[i])), values[i]);
        present += values[i] != NULL;
    }
    for (size_t cursor = 0; map_next(map, &cursor);)
        visited++;
    assert_int_equal(map->count, present);
    assert_int_equal(visited, present);
}

static void removals_hide_no_other_key(void **state UNUSED)
{
    uint64_t seed = 1;

    /* In a small table, runs of slots often wrap around its end. */
    for (int round = 0; round < 200; round++) {
        const size_t key_count = round % 50 ? 14 : KEYS_MAX;
        uint64_t keys[KEYS_MAX];
        void *values[KEYS_MAX] = {0};
        AUTO_MAP map = {0};

        for (size_t i = 0; i < key_count; i++)
            keys[i] = random_bits(&seed);
        for (size_t step = 0; step < key_count * 20; step++) {
            const size_t i = random_below(&seed, key_count);

            values[i] = random_below(&seed, 2) ? &keys[step % key_count] : NULL;
            if (values[i])
                assert_true(map_put(&map, map_number_key(&keys[i]), values[i]));
            else
                map_remove(&map, map_number_key(&keys[i]));
            if (step % (key_count / 14) == 0)
                check_against(&map, keys, values, key_count);
        }
        map_clear(&map);
        memset((void *)values, 0, sizeof(values));
        check_against(&map, keys, values, key_count);
    }
}

static void keys_are_bytes_of_any_length(void **state UNUSED)
{
    static const char zeros[3];
    char values[4];
    AUTO_MAP map = {0};

    for (size_t len = 0; len <= 3; len++)
        assert_true(map_put(&map, (struct slice){zeros, len}, &values[len]));
    for (size_t len = 0; len <= 3; len++)
        assert_ptr_equal(map_get(&map, (struct slice){"\0\0\0", len}), &values[len]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(removals_hide_no_other_key),
        cmocka_unit_test(keys_are_bytes_of_any_length),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
