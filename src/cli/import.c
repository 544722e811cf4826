/* tailrace import */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

#define USAGE "tailrace import streams|dataflow|viaducta|punch|teraslice FILE [INPUT...]"

static void on_notice(void *context, const char *notice)
{
    (void)context;
    say("%s", notice);
}

static int run_import(char **words)
{
    char *pipeline = NULL;

    for (char **word = words; *word; word++) {
        if ((*word)[0] == '-' && (*word)[1] != '\0') {
            say("import takes no options; give %s to tailrace run, beside the pipeline file", *word);
            return TAILRACE_USAGE;
        }
    }
    if (!words[0] || !words[1]) {
        say("the usage is: " USAGE);
        return TAILRACE_USAGE;
    }

    tailrace_status status =
        tailrace_import(words[0], words[1], (const char *const *)words + 2, on_notice, NULL, &pipeline);
    if (pipeline && (fputs(pipeline, stdout) < 0 || fflush(stdout) != 0)) {
        say("cannot write the pipeline file: %s", strerror(errno));
        status = TAILRACE_FAILED;
    }
    free(pipeline);
    return (int)status;
}

const struct command command_import = {
    .name = "import",
    .summary = "Print the pipeline file for another system's configuration.",
    .help = "Usage:\n"
            "  " USAGE "\n"
            "\n"
            "FILE, or - for standard input, holds:\n"
            "  streams    SPL with a FileSink, and the type of its stream.\n"
            "  dataflow   The settings of a FileBasedSink, TextIO or XmlSink, as JSON.\n"
            "  viaducta   The JSON of a Write file component.\n"
            "  punch      A file_spout or file_input, alone or in its topology.\n"
            "  teraslice  A job with a file_exporter or a routed_sender.\n"
            "\n"
            "Standard error tells each difference from the original, and all that is not translated.\n"
            "An INPUT, here or for tailrace run, supplies or replaces the pipeline's input.\n"
            "\n"
            "Example:\n"
            "  tailrace import teraslice job.json > pipeline.yaml\n"
            "  tailrace run -c pipeline.yaml events.jsonl\n",
    .run = run_import,
};
