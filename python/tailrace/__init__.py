"""Land streams of records in files, exactly once.

    with tailrace.Sink("out/day={.ts:%F}/{id}.parquet") as sink:
        sink.write({"ts": now, "level": "info"})

Options are those of the command, with underscores: roll_size="64M". The Beam transform is in tailrace.beam.
"""

from tailrace._job import Bundle, Job
from tailrace._library import ffi, lib
from tailrace._pipeline import Counts, Error, File, Option, Pipeline, UsageError, run
from tailrace._sink import Group, Sink

__version__: str = ffi.string(lib.tailrace_version()).decode()
__all__ = ["Bundle", "Counts", "Error", "File", "Group", "Job", "Option", "Pipeline", "Sink", "UsageError", "run"]
