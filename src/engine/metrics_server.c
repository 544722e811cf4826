#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>

#include "base/fs.h"
#include "base/library.h"
#include "engine/metrics.h"

#define CONNECTIONS_MAX 16U
#define IDLE_SECONDS 10U
#define PORT_MAX 65535

// clang-format off
#define FUNCTIONS(X) \
    X(MHD_start_daemon) \
    X(MHD_stop_daemon) \
    X(MHD_create_response_from_buffer) \
    X(MHD_add_response_header) \
    X(MHD_queue_response) \
    X(MHD_destroy_response)
// clang-format on
LIBRARY(mhd, "libmicrohttpd.so.12", "libmicrohttpd12", FUNCTIONS);

struct address {
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
};

static int parse_address(const char *text, struct address *ret, struct error *err)
{
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    struct slice host = colon && colon > text ? slice_between(text, colon) : SLICE("127.0.0.1");

    if (host.len > 2 && host.ptr[0] == '[' && host.ptr[host.len - 1] == ']')
        host = (struct slice){host.ptr + 1, host.len - 2};
    if (!*port || port[strspn(port, "0123456789")] || strlen(port) >= sizeof(ret->port) ||
        strtoul(port, NULL, 10) > PORT_MAX || host.len >= sizeof(ret->host) || memchr(host.ptr, '/', host.len))
        return error_usage(
            err, "--metrics needs a port, or a host and a port, such as 9598 or 0.0.0.0:9598, not \"%s\"", text);
    *(char *)mempcpy(ret->host, host.ptr, host.len) = '\0';
    (void)stpcpy(ret->port, port);
    return 0;
}

int metrics_check_address(const char *address, struct error *err)
{
    struct address unused;

    return address ? parse_address(address, &unused, err) : 0;
}

static int listen_on(const struct addrinfo *at)
{
    AUTO_CLOSE int fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, at->ai_addr, at->ai_addrlen) < 0 || listen(fd, CONNECTIONS_MAX) < 0)
        return -errno;
    return take_fd(&fd);
}

/* libmicrohttpd could do this, but would not say why it had failed. */
static int open_listener(const char *text, struct error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    struct address address;
    char cause[128];

    if (parse_address(text, &address, err) < 0)
        return error_code(err);

    const int result = getaddrinfo(address.host, address.port, &hints, &found);
    if (result != 0)
        return error_usage(err, "--metrics %s: %s; give one of this machine's addresses", text, gai_strerror(result));

    const int fd = listen_on(found);
    freeaddrinfo(found);
    return fd >= 0 ? fd
                   : error_usage(err, "--metrics %s: cannot listen there: %s; choose another port or address", text,
                                 strerror_r(-fd, cause, sizeof(cause)));
}

/* With port 0 the kernel has chosen one. */
static void tell_address(int fd, const struct reporter *reporter)
{
    struct sockaddr_storage bound = {0};
    socklen_t len = sizeof(bound);
    struct address address;

    if (getsockname(fd, (struct sockaddr *)&bound, &len) == 0 &&
        getnameinfo((struct sockaddr *)&bound, len, address.host, sizeof(address.host), address.port,
                    sizeof(address.port), NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        report(reporter,
               bound.ss_family == AF_INET6 ? "metrics are at http://[%s]:%s/metrics"
                                           : "metrics are at http://%s:%s/metrics",
               address.host, address.port);
}

static unsigned add_answer(struct control *control, const char *method, const char *path, struct buf *body)
{
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        buf_add_text(body, "use GET\n");
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    if (strcmp(path, "/metrics") == 0) {
        metrics_add_page(control, body);
        return MHD_HTTP_OK;
    }
    if (strcmp(path, "/health") == 0) {
        const char *trouble = meter_trouble(&control->meter);

        buf_printf(body, "%s\n", trouble ? trouble : "ok");
        return trouble ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
    }
    buf_add_text(body, "try /metrics or /health\n");
    return MHD_HTTP_NOT_FOUND;
}

// NOLINTBEGIN(readability-non-const-parameter): the type is libmicrohttpd's.
static enum MHD_Result answer(void *control, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_len, void **request)
// NOLINTEND(readability-non-const-parameter)
{
    AUTO_BUF body = {0};
    const unsigned status = add_answer(control, method, path, &body);
    struct MHD_Response *response =
        body.failed ? NULL : mhd.MHD_create_response_from_buffer(body.len, body.ptr, MHD_RESPMEM_MUST_COPY);

    (void)version;
    (void)upload;
    (void)upload_len;
    (void)request;
    if (!response)
        return MHD_NO;
    (void)mhd.MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    (void)mhd.MHD_add_response_header(response, "Allow", "GET, HEAD");

    const enum MHD_Result result = mhd.MHD_queue_response(connection, status, response);
    mhd.MHD_destroy_response(response);
    return result;
}

/* Its thread leaves the program's signals to the program's own threads. */
static struct MHD_Daemon *start_daemon(int fd, struct control *control)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);

    struct MHD_Daemon *daemon = mhd.MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, control, MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return daemon;
}

int metrics_start(const char *address, struct control *control, struct metrics_server **ret, struct error *err)
{
    if (!address)
        return 0;

    AUTO_CLOSE int fd = open_listener(address, err);
    if (fd < 0 || library_load(&mhd_library, err) < 0)
        return error_code(err);

    /* The daemon closes the descriptor, even if it fails to start. */
    const int listener = take_fd(&fd);
    *ret = (struct metrics_server *)start_daemon(listener, control);
    if (!*ret)
        return error_set(err, -EMFILE, "cannot serve metrics; raise the limits with ulimit -n and ulimit -u");
    tell_address(listener, &control->reporter);
    return 0;
}

void metrics_stop(struct metrics_server *server)
{
    if (server)
        mhd.MHD_stop_daemon((struct MHD_Daemon *)server);
}
