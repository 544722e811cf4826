"""Run one of these jobs on an input. Prints its seconds, and the MiB by which it raised the process's peak memory."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tailrace
from bench import output

Work = Callable[[], object]


def read_lines(path: str) -> Iterator[str]:
    with open(path, encoding="utf-8", newline="\n") as file:
        for line in file:
            yield line[:-1]


def on_beam(path: str, write: Any) -> Work:  # noqa: ANN401
    """The lightest source there is, so that the sink is what is timed."""
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner

    pipeline = beam.Pipeline(FnApiRunner(), PipelineOptions([]))
    _ = pipeline | beam.Create([path]) | beam.FlatMap(read_lines) | write
    return lambda: pipeline.run().wait_until_finish()


def beam_tailrace(path: str) -> Work:
    from tailrace.beam import WriteToTailrace

    return on_beam(path, WriteToTailrace(output.OUT / "part-{shard:05}-of-{shards:05}.log.gz"))


def beam_text(path: str) -> Work:
    from apache_beam.io.textio import WriteToText

    return on_beam(path, WriteToText(str(output.OUT / "part"), file_name_suffix=".log.gz"))


def to_sink(records: list[Any], name: str) -> None:
    with tailrace.Sink(output.OUT / name) as sink:
        for record in records:
            sink.write(record)


def sink_lines(path: str) -> Work:
    lines = list(read_lines(path))
    return lambda: to_sink(lines, "{id}.log")


def sink_dicts(path: str) -> Work:
    events = list(map(json.loads, read_lines(path)))
    return lambda: to_sink(events, "{id}.jsonl")


def plain_lines(path: str) -> Work:
    lines = list(read_lines(path))

    def work() -> None:
        with open(output.OUT / "0.log", "w", encoding="utf-8") as file:
            for line in lines:
                file.write(line + "\n")

    return work


def plain_dicts(path: str) -> Work:
    events = list(map(json.loads, read_lines(path)))
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

    def work() -> None:
        with open(output.OUT / "0.jsonl", "w", encoding="utf-8") as file:
            for event in events:
                file.write(encode(event) + "\n")

    return work


def memory_mib(kind: str) -> float:
    return int(re.findall(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main(job: str, path: str) -> None:
    work = globals()[job](path)
    before = memory_mib("VmRSS")
    started = time.perf_counter()
    work()
    output.sync()
    print(time.perf_counter() - started, memory_mib("VmHWM") - before)


if __name__ == "__main__":
    main(*sys.argv[1:])
