/* Usage: file_loop INPUT FOLDER
 *
 * The usual way to make each line a durable file that never shows half-written: write, fsync and rename. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void require(int holds, const char *what)
{
    if (holds)
        return;
    perror(what);
    exit(1);
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage");

    FILE *input = fopen(argv[1], "r");
    const int folder = open(argv[2], O_RDONLY | O_DIRECTORY);
    char *line = NULL;
    size_t room = 0;
    ssize_t len;

    require(input && folder >= 0, "open");
    for (unsigned long id = 0; (len = getline(&line, &room, input)) > 0; id++) {
        const int fd = openat(folder, ".unfinished", O_WRONLY | O_CREAT | O_EXCL, 0666);
        char name[32];

        (void)snprintf(name, sizeof(name), "%lu.log", id);
        require(fd >= 0 && write(fd, line, (size_t)len) == len && fsync(fd) == 0 && close(fd) == 0, "write");
        require(renameat(folder, ".unfinished", folder, name) == 0, "rename");
    }
    require(fsync(folder) == 0, "sync");
    free(line);
    return 0;
}
