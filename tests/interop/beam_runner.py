"""Beam's multi-process runner, made to try a failed bundle again as the runners of clusters do.

By itself it ends the pipeline at the first failure. The workers, their protocol and the transform are untouched.
"""

import os
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import fn_runner

ATTEMPTS = 8


def with_retries(process_bundle, failures):
    def process(self, *arguments, **keywords):
        for _ in range(ATTEMPTS - 1):
            try:
                return process_bundle(self, *arguments, **keywords)
            except RuntimeError as failure:
                failures.append(str(failure))
        return process_bundle(self, *arguments, **keywords)

    return process


def new_pipeline(*flags, processes=0):
    if processes:
        flags += ("--direct_running_mode=multi_processing", f"--direct_num_workers={processes}")
    return beam.Pipeline(fn_runner.FnApiRunner(), PipelineOptions(list(flags)))


def fail_once(value, folder, name):
    """Raises the first time that any process comes here with the name."""
    try:
        os.close(os.open(Path(folder, f"failed-{name}"), os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return value
    raise OSError(f"failing on purpose at {name}")
