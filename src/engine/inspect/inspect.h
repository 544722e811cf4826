/* Questions about a pipeline. Each writes its answer on a sheet, which may hold much even if the call fails. All but
 * `forget` work beside a run, take no lock and write nothing. */
#pragma once

#include "config/settings.h"
#include "engine/inspect/sheet.h"

/* Takes the settings of a run. Fails where the run would. */
int inspect_check(const struct settings *settings, struct sheet *sheet, struct error *err);

/* For these, `output` is the output's folder, and `inputs` are the paths that are asked about. */
int inspect_status(const struct settings *question, struct sheet *sheet, struct error *err);
int inspect_verify(const struct settings *question, struct sheet *sheet, struct error *err);
int inspect_forget(const struct settings *question, struct sheet *sheet, struct error *err);
