/* Whole pipelines through the public interface. Each test runs in an empty folder. */
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fs.h"
#include "tailrace.h"
#include "unit.h"

struct client {
    tailrace_config *config;
    tailrace_pipeline *pipeline;
    pthread_t thread;
    tailrace_status status;
    struct buf notices;
};

#define AUTO_CLIENT CLEANUP(client_done) struct client

static void client_done(struct client *s)
{
    tailrace_pipeline_free(s->pipeline);
    tailrace_config_free(s->config);
    buf_done(&s->notices);
}

static void keep_notice(void *notices, const char *notice)
{
    buf_printf(notices, "%s\n", notice);
}

/* Takes names and values in turn, up to a NULL. */
static void prepare(struct client *s, const char *const *options)
{
    s->config = tailrace_config_new();
    for (; *options; options += 2)
        assert_int_equal(tailrace_config_set(s->config, options[0], options[1]), TAILRACE_OK);
    s->pipeline = tailrace_pipeline_new(s->config);
    tailrace_pipeline_on_notice(s->pipeline, keep_notice, &s->notices);
}

#define PREPARE(s, ...) prepare(s, (const char *const[]){__VA_ARGS__, NULL})

static void *run(void *client)
{
    struct client *s = client;

    s->status = tailrace_pipeline_run(s->pipeline);
    return NULL;
}

static void start(struct client *s)
{
    assert_int_equal(pthread_create(&s->thread, NULL, run, s), 0);
}

static tailrace_status finish(struct client *s)
{
    assert_int_equal(pthread_join(s->thread, NULL), 0);
    return s->status;
}

static uint64_t count(const struct client *s, tailrace_counter counter)
{
    return tailrace_pipeline_count(s->pipeline, counter);
}

static void await(const struct client *s, tailrace_counter counter, uint64_t least)
{
    for (int waits = 0; count(s, counter) < least; waits++) {
        assert_true(waits < 120000);
        usleep(1000);
    }
}

static void write_file(const char *path, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    assert_int_equal(fs_write(fd, slice_of(text)), 0);
}

static void check_file(const char *path, const char *expected)
{
    AUTO_BUF text = {0};

    assert_int_equal(fs_read_small_file(path, &text), 0);
    assert_string_equal(buf_text(&text), expected);
}

static void a_run_lands_counts_and_tells(void **state UNUSED)
{
    AUTO_CLIENT s = {0};

    write_file("in.jsonl", "{\"a\":1}\nbad\n{\"a\":2}\n{\"a\":3}\n");
    PREPARE(&s, "input", "in.jsonl", "output", "out/{id}.csv", "roll-count", "2");
    assert_int_equal(tailrace_pipeline_run(s.pipeline), TAILRACE_REJECTED);
    assert_int_equal(count(&s, TAILRACE_RECORDS_WRITTEN), 3);
    assert_int_equal(count(&s, TAILRACE_RECORDS_REJECTED), 1);
    assert_int_equal(count(&s, TAILRACE_FILES_PUBLISHED), 2);
    assert_non_null(strstr(buf_text(&s.notices), "in.jsonl:2"));
    check_file("out/0.csv", "a\n1\n2\n");
    check_file("out/1.csv", "a\n3\n");

    assert_int_equal(tailrace_pipeline_run(s.pipeline), TAILRACE_OK);
    assert_int_equal(count(&s, TAILRACE_RECORDS_WRITTEN) + count(&s, TAILRACE_RECORDS_REJECTED), 0);
    assert_string_equal(tailrace_pipeline_error(s.pipeline), "");
}

static void wrong_settings_are_explained(void **state UNUSED)
{
    AUTO_CLIENT s = {0};

    PREPARE(&s, "input", "missing.log", "output", "out/{id}.log");
    assert_int_equal(tailrace_pipeline_run(s.pipeline), TAILRACE_USAGE);
    assert_non_null(strstr(tailrace_pipeline_error(s.pipeline), "missing.log"));
    assert_int_equal(access("out", F_OK), -1);
    assert_int_equal(tailrace_config_set(s.config, "ouptut", "x"), TAILRACE_USAGE);
    assert_non_null(strstr(tailrace_config_error(s.config), "output"));
    assert_int_equal(tailrace_config_set(s.config, "output", NULL), TAILRACE_USAGE);
    assert_int_equal(tailrace_config_load(s.config, "missing.yaml"), TAILRACE_USAGE);
    tailrace_pipeline_free(NULL);
    tailrace_config_free(NULL);
}

static void a_stop_from_another_thread_leaves_files_to_resume(void **state UNUSED)
{
    AUTO_CLIENT slow = {0};
    AUTO_CLIENT fast = {0};
    AUTO_BUF lines = {0};

    for (int i = 0; i < 5000; i++)
        buf_printf(&lines, "%d\n", i);
    write_file("in.log", buf_text(&lines));
    PREPARE(&slow, "input", "in.log", "output", "out/{id}.log", "rate", "20", "commit-interval", "1ms");
    PREPARE(&fast, "input", "in.log", "output", "out/{id}.log");
    start(&slow);
    await(&slow, TAILRACE_RECORDS_WRITTEN, 2);
    assert_int_equal(tailrace_pipeline_run(fast.pipeline), TAILRACE_FAILED);
    tailrace_pipeline_stop(slow.pipeline);
    assert_int_equal(finish(&slow), TAILRACE_INTERRUPTED);
    assert_int_equal(count(&slow, TAILRACE_FILES_PUBLISHED), 0);

    assert_int_equal(tailrace_pipeline_run(fast.pipeline), TAILRACE_OK);
    assert_int_equal(count(&slow, TAILRACE_RECORDS_WRITTEN) + count(&fast, TAILRACE_RECORDS_WRITTEN), 5000);
    check_file("out/0.log", buf_text(&lines));
}

static void a_pipe_is_rolled_and_stopped_from_another_thread(void **state UNUSED)
{
    AUTO_CLIENT s = {0};

    assert_int_equal(mkfifo("feed", 0600), 0);
    AUTO_CLOSE int feed = open("feed", O_RDWR | O_CLOEXEC);
    PREPARE(&s, "input", "feed", "output", "out/{id}.log", "commit-interval", "1ms");
    start(&s);
    assert_int_equal(fs_write(feed, SLICE("a\n")), 0);
    await(&s, TAILRACE_RECORDS_WRITTEN, 1);
    tailrace_pipeline_roll(s.pipeline);
    await(&s, TAILRACE_FILES_PUBLISHED, 1);
    assert_int_equal(fs_write(feed, SLICE("b\n")), 0);
    await(&s, TAILRACE_RECORDS_WRITTEN, 2);
    tailrace_pipeline_stop(s.pipeline);
    assert_int_equal(finish(&s), TAILRACE_OK);
    check_file("out/0.log", "a\n");
    check_file("out/1.log", "b\n");
}

static void pipelines_run_side_by_side(void **state UNUSED)
{
    AUTO_CLIENT table = {0};
    AUTO_CLIENT json = {0};

    write_file("in.log", "a\n");
    PREPARE(&table, "input", "in.log", "output", "one/{id}.csv");
    PREPARE(&json, "input", "in.log", "output", "two/{id}.jsonl");
    start(&table);
    start(&json);
    assert_int_equal(finish(&table), TAILRACE_OK);
    assert_int_equal(finish(&json), TAILRACE_OK);
    check_file("one/0.csv", "message\na\n");
    check_file("two/0.jsonl", "{\"message\":\"a\"}\n");
}

static int enter_new_folder(void **state)
{
    char *folder = NULL;

    if (asprintf(&folder, "%s/tailrace-XXXXXX", P_tmpdir) < 0)
        return -1;
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    AUTO_FREE char *folder = *state;

    return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

#define IN_A_FOLDER(name) cmocka_unit_test_setup_teardown(name, enter_new_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(a_run_lands_counts_and_tells),
        IN_A_FOLDER(wrong_settings_are_explained),
        IN_A_FOLDER(a_stop_from_another_thread_leaves_files_to_resume),
        IN_A_FOLDER(a_pipe_is_rolled_and_stopped_from_another_thread),
        IN_A_FOLDER(pipelines_run_side_by_side),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
