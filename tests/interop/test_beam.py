"""WriteToTailrace, on Apache Beam's own runners."""

import datetime
import decimal
import importlib
import os
import re
from pathlib import Path

import apache_beam as beam
import pyarrow.parquet
import pytest
from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner
from apache_beam.runners.portability.fn_api_runner.fn_runner import BundleManager
from apache_beam.testing.test_stream import TestStream as EndlessStream
from apache_beam.testing.util import assert_that, equal_to
from beam_runner import fail_once, new_pipeline, with_retries
from support.files import contents, landed, original, parse_jsonl, published, rejects

RECORDS = int(os.environ.get("TAILRACE_BEAM_RECORDS", "40000"))
PARTS = 8


@pytest.fixture
def write_to(package):
    return importlib.import_module("tailrace.beam").WriteToTailrace


@pytest.fixture(params=["folder", "s3"])
def root(request, monkeypatch, tmp_path):
    """Where to write, and a function that brings that to out/."""
    if request.param == "folder":
        return f"{tmp_path}/out/", lambda: None
    bucket = request.getfixturevalue("bucket")
    for name, value in bucket.env.items():
        monkeypatch.setenv(name, value)
    return bucket.url, bucket.download


def failing_records(part, folder):
    """Half of the parts fail once, when much of them has been written."""
    size = RECORDS // PARTS
    for number in range(part * size, (part + 1) * size):
        if part % 2 and number % size == size - 10:
            fail_once(None, folder, part)
        yield {"n": number, "process": os.getpid()}


def hidden_files():
    return [path.name for path in Path("out/.tailrace").rglob("*") if path.is_file()]


def test_beam_multi_process_bundles_that_fail_and_retry_give_each_record_once(write_to, root, tmp_path, monkeypatch):
    url, fetch = root
    failures, folder = [], str(tmp_path)
    monkeypatch.setattr(BundleManager, "process_bundle", with_retries(BundleManager.process_bundle, failures))
    # The repeat runs each bundle a second time, to its end, and throws its receipt away. It repeats finalising too.
    with new_pipeline("--direct_runner_bundle_repeat=1", processes=2) as pipeline:
        _ = (
            pipeline
            | beam.Create(range(PARTS))
            | beam.FlatMap(failing_records, folder)
            | write_to(url + "part-{shard:05}-of-{shards:05}.jsonl.gz")
            | beam.Map(fail_once, folder, "after-finalising")
        )
    fetch()
    records = parse_jsonl(landed())
    assert sorted(record["n"] for record in records) == list(range(RECORDS))
    assert len(failures) == PARTS // 2 + 1 and all("on purpose" in failure for failure in failures)
    assert os.getpid() not in {record["process"] for record in records}
    assert published() == ["part-00000-of-00002.jsonl.gz", "part-00001-of-00002.jsonl.gz"]
    assert hidden_files() == ["moves"]


def test_beam_direct_runner_retries_by_itself(write_to, tmp_path):
    with beam.Pipeline(BundleBasedDirectRunner()) as pipeline:
        lines = pipeline | beam.Create([str(number) for number in range(100)])
        _ = lines | write_to("out/{shard}.log") | beam.Map(fail_once, str(tmp_path), "once")
    assert sorted(map(int, landed().split())) == list(range(100))


def test_beam_shards_are_exact_and_the_paths_come_out(write_to, root):
    url, fetch = root
    with new_pipeline() as pipeline:
        rows = pipeline | beam.Create([beam.Row(a=1), beam.Row(a=2)]) | beam.WindowInto(beam.window.FixedWindows(1))
        paths = rows | write_to(url + "{shard}-of-{shards}.csv", shards=3, fields=["a"])
        assert_that(paths, equal_to([f"{url}{shard}-of-3.csv" for shard in range(3)]))
    fetch()
    assert sorted(contents().values()) == ["a\n", "a\n1\n", "a\n2\n"]


def test_beam_writes_every_format_as_the_library_does(package, write_to):
    records = [{"message": "one"}, {"message": "two, é"}]
    with pytest.raises(package.UsageError, match="needs one of") as refusal:
        write_to("out/{shard}", format="?")
    formats = re.search(r"one of (\S+),", str(refusal.value))[1].split("|")
    assert {"lines", "csv", "xml", "parquet", "streams-bin"} <= set(formats)
    schemas = {"streams-bin": "message:text", "streams-block": "message:bytes"}
    with new_pipeline() as pipeline:
        for name in formats:
            some = [{"message": b"\xff"}] if name == "streams-block" else records
            options = {"format": name, "schema": schemas.get(name)}
            _ = pipeline | f"Make {name}" >> beam.Create(some) | name >> write_to(f"out/{name}/{{shard}}", **options)
            with package.Sink(f"expected/{name}", **options) as sink:
                sink.write_all(some)
    for name in formats:
        assert Path(f"out/{name}/0").read_bytes() == Path(f"expected/{name}").read_bytes() != b""


def test_beam_lands_typed_parquet_in_partitions_and_counts_rejects(write_to):
    at = datetime.datetime(2027, 1, 2, 3, tzinfo=datetime.timezone.utc)
    good = {"ts": at, "price": decimal.Decimal("1.10"), "raw": b"\xff"}
    pipeline = new_pipeline()
    schema = {"ts": "time", "price": "decimal(5,2)", "raw": "bytes"}
    _ = (
        pipeline
        | beam.Create([good, {**good, "price": "free"}])
        | write_to("out/{.ts:%F}/{shard}.parquet", schema=schema)
    )
    counters = pipeline.run().metrics().query()["counters"]
    assert pyarrow.parquet.read_table("out/2027-01-02/0.parquet").to_pylist() == [good]
    assert [b'"free"' in original(reject) for reject in rejects()] == [True]
    assert {counter.key.metric.name: counter.committed for counter in counters} == {"written": 1, "rejected": 1}


def test_beam_without_records_leaves_one_empty_file_and_a_second_run_is_refused(write_to):
    def run():
        with new_pipeline() as pipeline:
            _ = pipeline | beam.Create([]) | write_to("out/{shard}-of-{shards}.json")

    run()
    with pytest.raises(Exception, match=r"0-of-1\.json already exists"):
        run()
    assert contents() == {"0-of-1.json": "[]\n"}


def test_beam_refuses_bad_options_and_endless_input_as_the_pipeline_is_built(package, write_to):
    with pytest.raises(package.UsageError, match="shard"):
        write_to("out/all.csv")
    with pytest.raises(package.UsageError, match="never does"):
        _ = new_pipeline() | EndlessStream().add_elements(["a"]) | write_to("out/{shard}.log")
