/* The protocol is that of sd_notify(3): one datagram to the socket that $NOTIFY_SOCKET names. */
#include "cli/service.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/say.h"

static void tell_ready(void *context)
{
    static const char ready[] = "READY=1";
    const char *name = context;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t len = strnlen(name, sizeof(address.sun_path));
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    memcpy(address.sun_path, name, len);
    if (*name == '@')
        address.sun_path[0] = '\0';
    if (fd < 0 || sendto(fd, ready, strlen(ready), MSG_NOSIGNAL, (const struct sockaddr *)&address,
                         (socklen_t)(offsetof(struct sockaddr_un, sun_path) + len)) < 0)
        say("cannot tell the service manager at %s that the run is ready: %m", name);
    if (fd >= 0)
        (void)close(fd);
}

void service_attach(tailrace_pipeline *pipeline)
{
    char *name = getenv("NOTIFY_SOCKET");

    if (name && (*name == '/' || *name == '@'))
        tailrace_pipeline_on_ready(pipeline, tell_ready, name);
}
