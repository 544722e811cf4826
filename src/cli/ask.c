/* tailrace check, status, verify and forget */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cli/cli.h"

#define HUGE_PAGE_SIZE ((size_t)2 << 20)
#define HEAP_SIZE ((size_t)64 << 20)

/* A question is short, and with many inputs a third of its time would go on faults for fresh pages. So it gets one heap
 * of huge pages, which costs nothing until it is used. */
static void prepare_heap(void)
{
#ifdef M_MMAP_MAX
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_TRIM_THRESHOLD, (int)(2 * HEAP_SIZE));

    void *heap = aligned_alloc(HUGE_PAGE_SIZE, HEAP_SIZE);
    if (heap)
        (void)madvise(heap, HEAP_SIZE, MADV_HUGEPAGE);
    free(heap);
#endif
}

static tailrace_status answer(tailrace_config *config, tailrace_question question, bool as_json)
{
    char *text = NULL;
    const tailrace_status status = tailrace_ask(config, question, as_json, &text);
    const bool is_written = fputs(text ? text : "", stdout) >= 0 && fflush(stdout) == 0;
    const int cause = errno;

    free(text);
    if (status != TAILRACE_OK)
        say("%s", tailrace_config_error(config));
    else if (!is_written)
        say("cannot write the answer: %s; send it elsewhere", strerror(cause));
    return status == TAILRACE_OK && !is_written ? TAILRACE_FAILED : status;
}

static int ask(char **words, const struct command *command, tailrace_question question)
{
    tailrace_config *config = tailrace_config_new();
    struct question_arguments arguments = {.names_folder = question != TAILRACE_CHECK};
    tailrace_status status = config ? read_question(words, config, &arguments) : TAILRACE_FAILED;

    prepare_heap();
    if (arguments.wants_help)
        print_command_help(command);
    else if (status == TAILRACE_OK)
        status = answer(config, question, arguments.wants_json);
    tailrace_config_free(config);
    return (int)status;
}

static int check(char **words)
{
    return ask(words, &command_check, TAILRACE_CHECK);
}

static int status(char **words)
{
    return ask(words, &command_status, TAILRACE_STATUS);
}

static int verify(char **words)
{
    return ask(words, &command_verify, TAILRACE_VERIFY);
}

static int forget(char **words)
{
    return ask(words, &command_forget, TAILRACE_FORGET);
}

#define ABOUT_FOLDER \
    "OUTPUT_DIR is the output's folder, up to its first placeholder. Give --state if the run had it.\n" \
    "-c PIPELINE.yaml stands for both.\n"

const struct command command_check = {
    .name = "check",
    .summary = "Show what a run would do, and write nothing.",
    .help = "Usage:\n"
            "  tailrace check [INPUT...] -o OUTPUT [OPTION...] [--json]\n"
            "  tailrace check -c PIPELINE.yaml [OPTION...] [--json]\n"
            "\n"
            "It shows the settings in force, the files that match and why others do not, the first records and\n"
            "where each would land, the inferred columns and schema, and what retention would delete. It fails\n"
            "where it can see that the run would.\n",
    .takes_options = true,
    .run = check,
};

const struct command command_status = {
    .name = "status",
    .summary = "Show how far each input has landed, and the open and published files.",
    .help = "Usage:\n"
            "  tailrace status OUTPUT_DIR [PATH...] [--state DIR] [--json]\n"
            "\n" ABOUT_FOLDER "A PATH is an input, an output file, or a folder of either. For an input, it also shows\n"
            "which files hold its records. It works while a run goes on.\n",
    .run = status,
};

const struct command command_verify = {
    .name = "verify",
    .summary = "Compare the published files with their recorded sizes and checksums.",
    .help = "Usage:\n"
            "  tailrace verify OUTPUT_DIR [PATH...] [--state DIR] [--json]\n"
            "\n" ABOUT_FOLDER "The exit status is 1 if a file is missing or changed. It works while a run goes on.\n",
    .run = verify,
};

const struct command command_forget = {
    .name = "forget",
    .summary = "Have the next run read an input again from its start.",
    .help =
        "Usage:\n"
        "  tailrace forget OUTPUT_DIR [INPUT...] [--state DIR] [--json]\n"
        "\n" ABOUT_FOLDER "An INPUT is a file or a folder. What it has landed stays, so its records land twice unless\n"
        "you remove the files that hold them. With no INPUT, it forgets the published files that verify\n"
        "finds missing. Stop the run first.\n",
    .run = forget,
};
