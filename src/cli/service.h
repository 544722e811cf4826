#pragma once

#include "tailrace.h"

/* Under a service manager that asks for it, as with systemd's Type=notify, tells it when the pipeline is ready. */
void service_attach(tailrace_pipeline *pipeline);
