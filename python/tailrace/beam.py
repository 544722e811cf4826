"""An Apache Beam transform that writes through tailrace."""

import os
import random
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.pvalue import AsIter, AsSingleton, PCollection
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

from tailrace import Bundle, Job, Option, UsageError


class WriteToTailrace(beam.PTransform):
    """Write a bounded PCollection to a shared folder or to S3, each element once, and yield the files' paths.

    The elements are what Sink.write() takes, and the options are the command's. Each of the runner's bundles makes a
    file, unless `shards` fixes their number.
    """

    def __init__(self, output: str | os.PathLike[str], *, keep_temporary: bool = False, **options: Option) -> None:
        super().__init__()
        self._output = os.fspath(output)
        self._options = options
        self._keep_temporary = keep_temporary
        self._job("validation")

    def _job(self, name: str) -> Job:
        return Job(name, self._output, **self._options)

    def display_data(self) -> dict[str, str]:
        return {"output": self._output}

    def expand(self, records: PCollection[Any]) -> PCollection[str]:
        if not records.is_bounded:
            raise UsageError("WriteToTailrace publishes when its input ends, and this one never does; bound it")
        once = records.pipeline | "Once" >> beam.Create([None])
        # The name is chosen as the pipeline runs, so that each run of a template is a job of its own.
        job = AsSingleton(once | "Initialise" >> beam.Map(lambda _: initialise(self._job(f"beam-{uuid.uuid4().hex}"))))
        if not records.windowing.is_default():
            records |= "Unwindow" >> beam.WindowInto(GlobalWindows())
        if shards := int(str(self._options.get("shards") or 0)):
            dealt = records | "Deal" >> beam.ParDo(Deal(shards)) | "Group" >> beam.GroupByKey()
            receipts = dealt | "Write" >> beam.Map(write_shard, job)
        else:
            receipts = records | "Write" >> beam.ParDo(WriteBundles(), job)
        return once | "Finalise" >> beam.FlatMap(finalise, job, AsIter(receipts), self._keep_temporary)


def initialise(job: Job) -> Job:
    job.initialise()
    return job


def close(bundle: Bundle) -> str:
    bundle.close()
    Metrics.counter("tailrace", "written").inc(bundle.counts.written)
    Metrics.counter("tailrace", "rejected").inc(bundle.counts.rejected)
    return bundle.receipt


class Deal(beam.DoFn):
    def __init__(self, shards: int) -> None:
        self._shards = shards

    def start_bundle(self) -> None:
        self._next = random.randrange(self._shards)

    def process(self, record: Any) -> list[tuple[int, Any]]:
        self._next = (self._next + 1) % self._shards
        return [(self._next, record)]


def write_shard(shard: tuple[int, Iterable[Any]], job: Job) -> str:
    with job.bundle() as bundle:
        bundle.write_all(shard[1])
        return close(bundle)


class WriteBundles(beam.DoFn):
    """The runner keeps the output of only one attempt at each bundle, so only that one's receipt is finalised."""

    _bundle: Bundle | None = None

    def start_bundle(self) -> None:
        self.teardown()

    def process(self, record: Any, job: Job) -> None:
        if self._bundle is None:
            self._bundle = job.bundle()
        self._bundle.write(record)

    def finish_bundle(self) -> Iterator[WindowedValue]:
        bundle, self._bundle = self._bundle, None
        if bundle:
            yield GlobalWindows.windowed_value_at_end_of_window(close(bundle))

    def teardown(self) -> None:
        bundle, self._bundle = self._bundle, None
        if bundle:
            bundle.abandon()


def finalise(_: None, job: Job, receipts: Iterable[str], keep_temporary: bool) -> list[str]:
    return [file.path for file in job.finalise(receipts, keep_temporary=keep_temporary)]
