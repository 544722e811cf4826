/* What every shared store promises. The root is a new folder, or the first argument.
 *
 * `test_shared_store ROOT FROM TO` makes one move instead, and its status is the errno. */
#include <stdio.h>
#include <unistd.h>

#include "base/thread.h"
#include "store/shared.h"
#include "unit.h"

#define DO(call, ...) store->ops->call(store, __VA_ARGS__, &err)
#define assert_result(call, expected) \
    do { \
        const int result_ = (call); \
        if (result_ != (expected)) \
            fail_msg("%d: %s", result_, result_ < 0 ? err.message : ""); \
    } while (0)
#define MOVERS 4
#define MOVED_FILES 8

static struct location where;
static struct shared_store *store;
static struct error err;
static int local_fd;

static void assert_holds(const char *name, struct slice expected)
{
    AUTO_BUF found = {0};

    assert_result(DO(get, name, &found), 0);
    assert_true(slice_equal(buf_slice(&found), expected));
}

static int add_size(void *sum, const char *name, uint64_t size, struct error *failure UNUSED)
{
    assert_true(slice_starts_with(slice_of(name), SLICE(".tailrace/")));
    *(uint64_t *)sum += size;
    return 0;
}

static uint64_t size_below(const char *prefix)
{
    uint64_t sum = 0;

    assert_result(DO(list, prefix, add_size, &sum), 0);
    return sum;
}

static void a_put_replaces_only_when_asked(void **state UNUSED)
{
    AUTO_BUF nothing = {0};
    uint64_t size = 0;

    assert_result(DO(get, "put/a &=é", &nothing), -ENOENT);
    assert_result(DO(examine, "put/a &=é", NULL), 0);
    assert_result(DO(put, "put/a &=é", SLICE("one"), false), 0);
    assert_result(DO(put, "put/a &=é", SLICE("one"), false), -EEXIST);
    assert_result(DO(put, "put/a &=é", SLICE("three"), true), 0);
    assert_result(DO(examine, "put/a &=é", &size), 1);
    assert_int_equal(size, 5);
    assert_holds("put/a &=é", SLICE("three"));
    assert_result(DO(remove, "put/a &=é"), 0);
    assert_result(DO(remove, "put/a &=é"), 0);
    assert_result(DO(examine, "put/a &=é", NULL), 0);
}

static void files_of_any_size_are_uploaded_copied_and_moved(void **state UNUSED)
{
    static const size_t sizes[] = {0, 3, 17 * MIB};
    AUTO_BUF bytes = {0};

    for (uint64_t n = 0; bytes.len < 17 * MIB; n++)
        BUF_PUSH(&bytes, n);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const struct slice contents = {buf_slice(&bytes).ptr, sizes[i]};
        AUTO_CLOSE int fd = fs_open(local_fd, "file", O_WRONLY | O_CREAT | O_EXCL);

        assert_int_equal(fs_write(fd, contents), 0);
        assert_result(DO(upload, local_fd, "file", ".tailrace/sizes/a +é"), 0);
        assert_int_equal(faccessat(local_fd, "file", F_OK, 0), -1);
        assert_result(DO(copy, ".tailrace/sizes/a +é", "sizes/copy", false), 0);
        assert_result(DO(copy, ".tailrace/sizes/a +é", "sizes/copy", false), 0);
        assert_result(DO(move, ".tailrace/sizes/a +é", "sizes/d=1/moved", false), 0);
        assert_result(DO(move, ".tailrace/sizes/a +é", "sizes/d=1/moved", false), -ENOENT);
        assert_result(store->ops->settle(store, &err), 0);
        assert_holds("sizes/copy", contents);
        assert_holds("sizes/d=1/moved", contents);
        assert_result(DO(clear, "sizes/"), 0);
    }
}

static void a_move_replaces_only_when_asked(void **state UNUSED)
{
    assert_result(DO(put, "taken", SLICE("old"), false), 0);
    assert_result(DO(put, ".tailrace/new", SLICE("new"), false), 0);
    assert_result(DO(move, ".tailrace/new", "taken", false), -EEXIST);
    assert_result(DO(copy, ".tailrace/new", "taken", false), -EEXIST);
    assert_holds("taken", SLICE("old"));
    assert_result(DO(move, ".tailrace/new", "taken", true), 0);
    assert_holds("taken", SLICE("new"));
    assert_result(DO(remove, "taken"), 0);
}

static void a_prefix_is_listed_and_cleared_at_any_depth(void **state UNUSED)
{
    assert_int_equal(size_below(".tailrace/list/"), 0);
    assert_result(DO(put, ".tailrace/list/p1/a/b", SLICE("1"), false), 0);
    assert_result(DO(put, ".tailrace/list/p12", SLICE("22"), false), 0);
    assert_result(DO(put, ".tailrace/list/p2", SLICE("4444"), false), 0);
    assert_int_equal(size_below(".tailrace/list/"), 7);
    assert_int_equal(size_below(".tailrace/list/p1"), 3);
    assert_result(DO(clear, ".tailrace/list/p1/"), 0);
    assert_int_equal(size_below(".tailrace/list/"), 6);
    assert_result(DO(clear, ".tailrace/list/"), 0);
    assert_int_equal(size_below(".tailrace/list/"), 0);
}

static const char *race_name(const char *folder, int number, char ret[64])
{
    (void)snprintf(ret, 64, "%srace/%d", folder, number);
    return ret;
}

static void *move_all(void *failure)
{
    struct shared_store *own = NULL;
    char from[64];
    char to[64];
    int r = shared_store_open(&where, &own, failure);

    for (int i = 0; i < MOVED_FILES && (r == 0 || r == -ENOENT); i++)
        r = own->ops->move(own, race_name(".tailrace/", i, from), race_name("", i, to), false, failure);
    shared_store_close(own);
    return r == 0 || r == -ENOENT ? NULL : failure;
}

static void many_may_make_the_same_move_at_once(void **state UNUSED)
{
    static struct error failures[MOVERS];
    pthread_t threads[MOVERS];
    void *failed = NULL;
    char name[64];

    for (int i = 0; i < MOVED_FILES; i++)
        assert_result(DO(put, race_name(".tailrace/", i, name), ((struct slice){"abcdefghi", (size_t)i + 1}), false),
                      0);
    for (int i = 0; i < MOVERS; i++)
        assert_true(thread_start(&threads[i], move_all, &failures[i]));
    for (int i = 0; i < MOVERS; i++) {
        void *result = NULL;

        pthread_join(threads[i], &result);
        failed = result ? result : failed;
    }
    if (failed)
        fail_msg("%s", ((struct error *)failed)->message);
    for (int i = 0; i < MOVED_FILES; i++)
        assert_holds(race_name("", i, name), (struct slice){"abcdefghi", (size_t)i + 1});
    assert_int_equal(size_below(".tailrace/race/"), 0);
    assert_result(DO(clear, "race/"), 0);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_put_replaces_only_when_asked),
        cmocka_unit_test(files_of_any_size_are_uploaded_copied_and_moved),
        cmocka_unit_test(a_move_replaces_only_when_asked),
        cmocka_unit_test(a_prefix_is_listed_and_cleared_at_any_depth),
        cmocka_unit_test(many_may_make_the_same_move_at_once),
    };
    CLEANUP(settings_done) struct settings settings;
    CLEANUP(arena_done) struct arena arena = {0};
    char folder[] = "/tmp/tailrace-shared-XXXXXX\0";

    settings_init(&settings);
    if (!mkdtemp(folder))
        return 1;
    local_fd = fs_open_folder(AT_FDCWD, folder);
    folder[strlen(folder)] = '/';

    int r = location_parse(count > 1 ? arguments[1] : folder, &settings, &(struct reporter){0}, &arena, &where, &err);
    if (r == 0 && (r = shared_store_open(&where, &store, &err)) == 0)
        r = count == 4 ? DO(move, arguments[2], arguments[3], false) : cmocka_run_group_tests(tests, NULL, NULL);
    if (r < 0)
        (void)fprintf(stderr, "%s\n", err.message);
    if (store && count == 1)
        (void)DO(clear, ".tailrace/");
    shared_store_close(store);
    (void)fs_remove_folder(AT_FDCWD, folder);
    return abs(r);
}
