/* What only a program can ask of a source. tests/test_spout.py has the rest. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "engine/pace.h"
#include "tailrace.h"
#include "unit.h"

#define RECORDS 20000
#define THREADS 4
#define PATIENCE_MS 120000

struct client {
    tailrace_config *config;
    tailrace_pipeline *pipeline;
    tailrace_source *source;
    atomic_int acks[RECORDS];
    atomic_bool was_told;
    char input[32];
};

static void note_notice(void *client, const char *notice)
{
    if (strstr(notice, "--memory"))
        ((struct client *)client)->was_told = true;
}

/* Takes names and values in turn, up to a NULL. The input is the numbers below RECORDS, padded to a width. */
static struct client *open_source(int width, const char *const *options)
{
    struct client *c = calloc(1, sizeof(*c));
    AUTO_BUF lines = {0};

    assert_non_null(c);
    for (int i = 0; i < RECORDS; i++)
        buf_printf(&lines, "%*d\n", width, i);
    (void)snprintf(c->input, sizeof(c->input), "/tmp/tailrace-XXXXXX");

    AUTO_CLOSE int fd = mkstemp(c->input);
    assert_int_equal(fs_write(fd, buf_slice(&lines)), 0);
    c->config = tailrace_config_new();
    assert_int_equal(tailrace_config_set(c->config, "input", c->input), TAILRACE_OK);
    for (; *options; options += 2)
        assert_int_equal(tailrace_config_set(c->config, options[0], options[1]), TAILRACE_OK);
    c->pipeline = tailrace_pipeline_new(c->config);
    tailrace_pipeline_on_notice(c->pipeline, note_notice, c);
    assert_int_equal(tailrace_source_open(c->pipeline, 0, 1, &c->source), TAILRACE_OK);
    return c;
}

#define OPEN(width, ...) open_source(width, (const char *const[]){__VA_ARGS__, NULL})

static void close_source(struct client *c)
{
    assert_int_equal(tailrace_source_close(c->source), TAILRACE_OK);
    assert_int_equal(unlink(c->input), 0);
    tailrace_pipeline_free(c->pipeline);
    tailrace_config_free(c->config);
    free(c);
}

static tailrace_record take(const struct client *c)
{
    tailrace_record record;

    assert_int_equal(tailrace_source_next(c->source, PATIENCE_MS, &record), TAILRACE_NEXT_RECORD);
    return record;
}

static void *fail_some_and_ack_the_rest(void *client)
{
    struct client *c = client;
    tailrace_record record;

    while (tailrace_source_next(c->source, PATIENCE_MS, &record) == TAILRACE_NEXT_RECORD) {
        const long number = strtol(record.data, NULL, 10);

        if (number % 7 == 0 && record.attempt < 3)
            tailrace_source_fail(c->source, record.id);
        else
            c->acks[number] += tailrace_source_ack(c->source, record.id) == TAILRACE_OK;
    }
    return NULL;
}

static void test_threads_share_a_source(UNUSED void **state)
{
    struct client *c = OPEN(1, "max-in-flight", "3");
    pthread_t threads[THREADS];

    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, fail_some_and_ack_the_rest, c), 0);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (size_t i = 0; i < RECORDS; i++)
        assert_int_equal(c->acks[i], 1);
    assert_int_equal(tailrace_pipeline_count(c->pipeline, TAILRACE_RECORDS_WRITTEN), RECORDS);
    close_source(c);
}

static void test_a_record_has_one_life(UNUSED void **state)
{
    struct client *c = OPEN(1, "follow", "true");
    const tailrace_record first = take(c);

    assert_int_equal(tailrace_source_ack(c->source, 0), TAILRACE_USAGE);
    assert_int_equal(tailrace_source_ack(c->source, first.id + 1), TAILRACE_USAGE);
    assert_int_equal(tailrace_source_fail(c->source, first.id), TAILRACE_OK);
    assert_int_equal(tailrace_source_fail(c->source, first.id), TAILRACE_OK);

    const tailrace_record again = take(c);
    assert_true(again.id == first.id && again.attempt == 2);
    assert_string_equal(take(c).data, "1");
    assert_string_equal(first.data, "0");

    /* An ack that comes after a time-out spares the replay. */
    assert_int_equal(tailrace_source_fail(c->source, first.id), TAILRACE_OK);
    assert_int_equal(tailrace_source_ack(c->source, first.id), TAILRACE_OK);
    assert_string_equal(take(c).data, "2");
    assert_int_equal(tailrace_source_ack(c->source, first.id), TAILRACE_USAGE);
    assert_non_null(strstr(tailrace_pipeline_error(c->pipeline), "answer once"));
    assert_int_equal(tailrace_source_commit(c->source), TAILRACE_OK);
    assert_int_equal(tailrace_pipeline_count(c->pipeline, TAILRACE_RECORDS_WRITTEN), 1);
    close_source(c);
}

static void test_a_pipeline_has_one_source_at_a_time(UNUSED void **state)
{
    struct client *c = OPEN(1, "follow", "true");
    tailrace_source *second;

    assert_int_equal(tailrace_source_open(c->pipeline, 1, 2, &second), TAILRACE_USAGE);
    assert_null(second);
    assert_int_equal(tailrace_source_close(c->source), TAILRACE_OK);
    assert_int_equal(tailrace_source_open(c->pipeline, 2, 2, &c->source), TAILRACE_USAGE);
    assert_int_equal(tailrace_source_open(c->pipeline, 0, 1, &c->source), TAILRACE_OK);
    assert_string_equal(take(c).data, "0");
    close_source(c);
}

static void *stop(void *client)
{
    tailrace_pipeline_stop(((struct client *)client)->pipeline);
    return NULL;
}

static void test_a_stop_ends_the_wait(UNUSED void **state)
{
    struct client *c = OPEN(1, "follow", "true", "start", "end");
    tailrace_record record;
    pthread_t thread;

    assert_int_equal(tailrace_source_next(c->source, 0, &record), TAILRACE_NEXT_NONE);
    assert_int_equal(pthread_create(&thread, NULL, stop, c), 0);
    assert_int_equal(tailrace_source_next(c->source, PATIENCE_MS, &record), TAILRACE_NEXT_END);
    assert_int_equal(pthread_join(thread, NULL), 0);
    close_source(c);
}

static void test_reading_waits_while_unanswered_records_fill_their_memory(UNUSED void **state)
{
    struct client *c = OPEN(1000, "memory", "32M");
    const int64_t deadline = steady_ms() + PATIENCE_MS;
    tailrace_record record = {0};

    while (tailrace_source_next(c->source, 1, &record) == TAILRACE_NEXT_RECORD || !c->was_told)
        assert_true(steady_ms() < deadline);
    assert_in_range(record.id, 1, 8 * MIB / 1000);
    for (uint64_t id = 1; id <= record.id; id++)
        assert_int_equal(tailrace_source_ack(c->source, id), TAILRACE_OK);
    assert_int_equal(take(c).id, record.id + 1);
    close_source(c);
}

/* Gives the pace answers that each take that long, for a while. */
static void answer_after(struct pace *pace, int64_t *now, int64_t delay_ms)
{
    int64_t unused;

    for (const int64_t until = *now + 2000; *now < until; *now += 10) {
        pace_note_answer(pace, *now - delay_ms, *now);
        (void)pace_is_due(pace, &unused);
    }
}

static void test_the_adaptive_rate_follows_the_time_to_ack(UNUSED void **state)
{
    const struct settings settings = {.rate = 1000, .adaptive = true};
    struct pace pace;
    int64_t now = 1000000;

    pace_init(&pace, &settings);
    answer_after(&pace, &now, 5);
    assert_true(pace.rate > 2000);
    answer_after(&pace, &now, 150);
    assert_true(pace.rate < 200);
    answer_after(&pace, &now, 5);
    answer_after(&pace, &now, 5);
    assert_true(pace.rate > 200);
}

static void test_prompt_acks_raise_the_adaptive_rate(UNUSED void **state)
{
    struct client *c = OPEN(1, "rate", "200", "adaptive", "true");
    const int64_t began = steady_ms();
    tailrace_record record;

    /* The plain rate can never get this far ahead of the clock. */
    do {
        record = take(c);
        assert_int_equal(tailrace_source_ack(c->source, record.id), TAILRACE_OK);
    } while ((int64_t)record.id < (steady_ms() - began) / 5 + 20 && record.id < RECORDS);
    assert_true(record.id < RECORDS);
    close_source(c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_threads_share_a_source),
        cmocka_unit_test(test_a_record_has_one_life),
        cmocka_unit_test(test_a_pipeline_has_one_source_at_a_time),
        cmocka_unit_test(test_a_stop_ends_the_wait),
        cmocka_unit_test(test_reading_waits_while_unanswered_records_fill_their_memory),
        cmocka_unit_test(test_the_adaptive_rate_follows_the_time_to_ack),
        cmocka_unit_test(test_prompt_acks_raise_the_adaptive_rate),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
