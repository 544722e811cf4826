/* Serves a run's metrics to Prometheus at /metrics, and its health at /health, from a thread of its own. */
#pragma once

#include "engine/run.h"

struct metrics_server;

/* `address` is [HOST:]PORT, and without a host it is loopback. With no address this does nothing. */
int metrics_start(const char *address, struct control *control, struct metrics_server **ret, struct error *err);
/* Accepts NULL. */
void metrics_stop(struct metrics_server *server);
/* Refuses what is not an address, without looking up its host. */
int metrics_check_address(const char *address, struct error *err);

/* In Prometheus's text format. */
void metrics_add_page(struct control *control, struct buf *out);
