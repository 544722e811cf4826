#pragma once

#include "engine/inspect/sheet.h"
#include "engine/job.h"

/* Shows the options that were given, less their secrets, and the defaults that matter to this job. */
void show_settings(const struct job *job, struct sheet *sheet);
