"""The Python package."""

import collections
import dataclasses
import datetime
import decimal
import enum
import gc
import json
import os
import pickle
import random
import re
import signal
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy
import pytest
from support.command import PATIENCE, REPOSITORY, wait_until
from support.files import contents, landed, original, parse_jsonl, published, rejects, write
from support.installed import output_of

Point = collections.namedtuple("Point", "x y")
Colour = enum.Enum("Colour", {"RED": "red"})
UTC = datetime.timezone.utc


@dataclasses.dataclass
class Event:
    n: int
    at: Point


def python(program, *arguments, **how):
    return subprocess.Popen([sys.executable, "-c", program, *arguments], **how)


def test_values_keep_their_types(package):
    values = {
        "null": (None, "null"),
        "boolean": (True, "true"),
        "int": (-(2**63), "-9223372036854775808"),
        "big": (2**70, "1180591620717411303424"),
        "float": (0.1, "0.1"),
        "nan": (float("nan"), '"NaN"'),
        "decimal": (decimal.Decimal("1.10"), "1.10"),
        "text": ('é\n"\0', '"é\\n\\"\\u0000"'),
        "bytes": (b"\xff", '"/w=="'),
        "time": (datetime.datetime(2027, 1, 2, 3, 4, 5, 6, UTC), '"2027-01-02T03:04:05.000006Z"'),
        "far": (datetime.datetime(9999, 1, 1, tzinfo=UTC), '"9999-01-01T00:00:00+00:00"'),
        "naive": (datetime.datetime(2027, 1, 2), '"2027-01-02T00:00:00"'),
        "date": (datetime.date(2027, 1, 2), '"2027-01-02"'),
        "uuid": (uuid.UUID(int=0), '"00000000-0000-0000-0000-000000000000"'),
        "enum": (Colour.RED, '"red"'),
        "numpy": ([numpy.int8(1), numpy.float32(0.5), numpy.bool_(False), numpy.arange(2)], "[1,0.5,false,[0,1]]"),
        "plain": ({"a": [1, None, "b"]}, '{"a":[1,null,"b"]}'),
        "rich": (
            {1: (decimal.Decimal("0.10"), b"a", Point(1, float("inf")))},
            '{"1":[0.10,"YQ==",{"x":1,"y":"Infinity"}]}',
        ),
    }
    with package.Sink("out/{id}.jsonl") as sink:
        sink.write({name: value for name, (value, _) in values.items()})
        sink.write_all([Point(1, 2), Event(3, Point(4, 5)), collections.OrderedDict(a=1), {}])
    assert landed().splitlines() == [
        "{" + ",".join(f'"{name}":{text}' for name, (_, text) in values.items()) + "}",
        '{"x":1,"y":2}',
        '{"n":3,"at":{"x":4,"y":5}}',
        '{"a":1}',
        "{}",
    ]
    assert sink.counts == package.Counts(written=5, rejected=0, published=1, dropped=0)


def test_a_record_that_cannot_be_taken_raises_and_leaves_no_trace(package):
    loop = []
    loop.append(loop)
    with package.Sink("out/{id}.jsonl") as sink:
        for record, kind in [
            (7, TypeError),
            ({"a": 1, "b": object()}, TypeError),
            ({1: 1}, TypeError),
            ({"a\0": 1}, TypeError),
            ({"a": "\ud800"}, UnicodeError),
            ({"a": loop}, RecursionError),
            ("two\nlines", ValueError),
        ]:
            with pytest.raises(kind):
                sink.write(record)
        sink.write({"good": 1})
    assert landed() == '{"good":1}\n'
    with pytest.raises(ValueError, match="closed"):
        sink.write({"late": 1})
    with pytest.raises(ValueError, match="closed"):
        sink.commit()


def test_a_record_of_the_other_kind_is_refused_by_its_own_call(package):
    with package.Sink("out/{id}.log") as sink:
        sink.write_all(["a", "b"])
        for _ in range(2):
            with pytest.raises(package.UsageError, match="to mix both"):
                sink.write({"message": "typed"})
        sink.write("c")
    assert landed() == "a\nb\nc\n"


def test_a_failure_of_the_sink_is_raised(package):
    with (
        pytest.raises(package.Error, match="sink:2"),
        package.Sink("out/{id}.csv", input_format="jsonl", on_error="fail") as sink,
    ):
        sink.write_all(['{"a":1}', "bad"])


def test_a_forked_process_leaves_its_parents_sink_alone(package):
    program = """
import os, sys, tailrace
sink = tailrace.Sink("out/{id}.log")
sink.write_all(["a", "b"])
if not os.fork():
    sys.exit()
assert os.wait()[1] == 0
sink.close()
"""
    with python(program, stderr=subprocess.PIPE) as process:
        assert b"never closed" not in process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, landed()) == (0, "a\nb\n")


def test_a_record_is_copied_as_it_is_written(package):
    record = {"list": []}
    with package.Sink("out/all.jsonl") as sink:
        for number in range(3):
            record["list"].append(number)
            sink.write(record)
    assert [record["list"] for record in parse_jsonl(landed())] == [[0], [0, 1], [0, 1, 2]]


def test_lines_bytes_and_records_keep_their_order_and_rejects_are_logged(package, caplog):
    with package.Sink("out/all.csv", input_format="jsonl") as sink:
        sink.write('{"n":1}')
        sink.write({"n": 2})
        sink.write(b'{"n":3}\n')
        sink.write_bytes(b'{"n"')
        sink.write_bytes(b":4}\nbad\n")
    assert landed() == "n\n1\n2\n3\n4\n"
    assert [original(reject) for reject in rejects()] == [b"bad"]
    assert sink.counts.rejected == 1
    assert [record for record in caplog.records if record.name == "tailrace"]


def test_options_are_pythons_values(package):
    write("pipeline.yaml", "output: out/{id}.csv\nroll-count: 7\n")
    options = {"fields": ["a,b", "c", "t"], "set": {"t": "x{.c}"}, "schema": {"c": "int32"}, "no_header": True}
    with package.Sink(config="pipeline.yaml", roll_count=1, roll_time=datetime.timedelta(hours=1), **options) as sink:
        sink.write_all([{"a,b": 1, "c": "02"}] * 2)
    assert contents() == {"0.csv": "1,2,x2\n", "1.csv": "1,2,x2\n"}
    with pytest.raises(package.UsageError, match="the nearest is --roll-size"):
        package.Sink("out/{id}.log", rol_size="1M")


def test_many_threads_write_to_one_sink(package):
    def write_many(thread):
        for number in range(20_000):
            sink.write({"thread": thread, "n": number, "slow": [decimal.Decimal(number)]})

    with package.Sink("out/{id}.jsonl") as sink, ThreadPoolExecutor(4) as pool:
        list(pool.map(write_many, range(4)))
    records = parse_jsonl(landed())
    for thread in range(4):
        assert [(r["n"], r["slow"]) for r in records if r["thread"] == thread] == [(n, [n]) for n in range(20_000)]


def test_a_lone_record_is_published_without_another_call(package):
    files = []
    with package.Sink("out/{id}.log", roll_count=1, commit_interval="10ms", on_file=files.append) as sink:
        sink.write("lone")
        wait_until(lambda: files)
    assert [(Path(file.path).read_text(), file.records, file.bytes) for file in files] == [("lone\n", 1, 5)]


def test_an_exception_of_the_file_handler_is_raised(package):
    with pytest.raises(ZeroDivisionError), package.Sink("out/{id}.log", on_file=lambda _: 1 / 0) as sink:
        sink.write("landed")
    assert landed() == "landed\n"


def test_an_exception_drops_what_is_not_committed(package):
    with pytest.raises(KeyError), package.Sink("out/{id}.log", resume=True) as sink:
        sink.write("kept")
        sink.commit(b"1\0")
        sink.write("dropped")
        raise KeyError
    with package.Sink("out/{id}.log", resume=True) as sink:
        assert sink.position == b"1\0"
    assert landed() == "kept\n"


def test_an_exception_loses_no_record_of_a_sink_that_commits_by_itself(package):
    with pytest.raises(KeyError), package.Sink("out/{id}.log", commit_interval="1h") as sink:
        sink.write_all(["first", "last"])
        raise KeyError
    package.Sink("out/{id}.log").close()
    assert landed() == "first\nlast\n"


def test_likely_mistakes_are_raised(package):
    with package.Sink("out/{id}.log", input_format="lines", resume=True) as sink:
        for one in ({"a": 1}, "text"):
            with pytest.raises(TypeError, match="use write"):
                sink.write_all(one)
        with pytest.raises(ValueError, match="line break"):
            sink.write("a\nb")
        with pytest.raises(TypeError, match="a position is bytes"):
            sink.commit(7)


def test_a_forgotten_sink_warns_and_lets_go(package):
    with pytest.warns(RuntimeWarning, match="never closed"):
        package.Sink("out/{id}.log")
        gc.collect()
    package.Sink("out/{id}.log").close()


def test_groups_land_whole_or_not_at_all(package):
    with package.Sink("out/{source}.log") as sink:
        with sink.group("good") as good, pytest.raises(KeyError), sink.group("failed") as failed:
            good.write("a")
            failed.write("b")
            raise KeyError
        left_open = sink.group("left-open")
        left_open.write("c")
    assert contents() == {"good.log": "a\n"}
    with pytest.raises(ValueError, match="closed"):
        left_open.write("d")


def test_marks_and_checkpoints(package):
    with package.Sink("out/{id}.log", roll_on="group") as sink:
        sink.write("a")
        sink.mark()
        sink.write("b")
    assert contents() == {"0.log": "a\n", "1.log": "b\n"}
    with package.Sink("held/{id}.log", resume=True, checkpoints=True) as sink:
        sink.write("kept")
        sink.step("checkpoint", 1)
        sink.write("replayed")
        sink.step("reset", 1)
        sink.step("retire", 1)
    assert landed("held") == "kept\n"


COUNTER = """
import tailrace
with tailrace.Sink("out/{id}.jsonl.gz", resume=True, roll_count=700) as sink:
    for number in range(int(sink.position or 0), 30_000):
        sink.write({"n": number})
        if number % 500 == 499:
            sink.commit(b"%d" % (number + 1))
            print(flush=True)
"""


def test_a_program_that_resumes_lands_each_record_once_through_kills(package):
    rng = random.Random(1)
    for _ in range(10):
        with python(COUNTER, stdout=subprocess.PIPE) as process:
            process.stdout.read(rng.randint(1, 3))
            process.kill()
    assert python(COUNTER, stdout=subprocess.DEVNULL).wait(PATIENCE) == 0
    assert [record["n"] for record in parse_jsonl(landed())] == list(range(30_000))


def test_a_pipeline_runs_and_another_thread_stops_it(package):
    write("in/a.jsonl", '{"a":1}\n')
    assert package.run(Path("in"), "out/{id}.csv").written == 1
    assert landed() == "a\n1\n"
    with pytest.raises(package.Error, match="missing"):
        package.run(["missing"], "other/{id}.csv")

    pipeline = package.Pipeline("in", "live/{id}.csv", follow=True, commit_interval="10ms")
    thread = threading.Thread(target=pipeline.run)
    thread.start()
    wait_until(lambda: pipeline.counts.written)
    pipeline.stop()
    thread.join()
    assert landed("live") == "a\n1\n"


def test_ctrl_c_publishes_before_it_is_raised(package):
    write("a.log", "one\n")
    program = "import tailrace; tailrace.run('a.log', 'out/{id}.log', follow=True)"
    with python(program, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as process:
        wait_until(lambda: list(Path("out").glob(".tailrace/*/f*")))
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=PATIENCE)[1]
    assert landed() == "one\n"


def write_bundle(job, numbers):
    with job.bundle() as bundle:
        bundle.write_all({"n": number} for number in numbers)
    return bundle.receipt


def test_processes_write_the_bundles_of_a_job(package):
    job = package.Job("nightly", "out/{shard}-of-{shards}.csv")
    assert job.initialise()
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        receipts = list(pool.map(write_bundle, [job] * 3, [range(2), range(2), range(2, 3)]))
    files = pickle.loads(pickle.dumps(job)).finalise(receipts[1:])
    assert [(file.path, file.records) for file in files] == [("out/0-of-2.csv", 2), ("out/1-of-2.csv", 1)]
    assert contents() == {"0-of-2.csv": "n\n0\n1\n", "1-of-2.csv": "n\n2\n"}
    assert not job.initialise()


def test_the_examples_of_the_page_run(package):
    page = (REPOSITORY / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) >= 4
    for number, example in enumerate(examples):
        write(f"{number}/events/a.jsonl", '{"ts":"2027-01-02T03:04:05Z","level":"info","msg":"up"}\n')
        script = write(f"{number}/example.py", example)
        # Beam's default runner would download a program, and only these options read the flag that prevents it.
        assert "beam.Pipeline(" not in example.replace("beam.Pipeline(options=PipelineOptions())", "")
        runner = "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"
        subprocess.run([sys.executable, script.name, runner], cwd=script.parent, check=True)
        assert published(f"{number}/out")


def test_it_installs_from_a_git_url_as_a_wheel_that_is_typed(tmp_path):
    """The files of the checkout are committed to a new repository, so that changes to them count."""
    git = ["git", f"--git-dir={tmp_path}/repository", f"--work-tree={REPOSITORY}", "-c", "user.name=test"]
    for words in (["init", "-q"], ["add", "-A"], ["-c", "user.email=test@localhost", "commit", "-qm", "Test"]):
        output_of(*git, *words)
    output_of(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, fresh = [tmp_path / "venv/bin/pip", "-q"], tmp_path / "venv/bin/python"
    # Compiling is all that takes long, and it is far quicker without optimising.
    quickly = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count()), "SKBUILD_CMAKE_BUILD_TYPE": "Debug"}
    output_of(*pip, "wheel", "--no-deps", "-w", tmp_path, f"git+file://{tmp_path}/repository", env=quickly)
    (wheel,) = tmp_path.glob("tailrace-*-abi3-*.whl")
    output_of(*pip, "install", wheel, "mypy")

    program = write(
        tmp_path / "program.py",
        f"import tailrace\nwith tailrace.Sink({json.dumps(f'{tmp_path}/out/a.csv')}) as sink:\n"
        "    sink.write({'a': 1})\ncount: int = sink.counts.written\n",
    )
    output_of(fresh, "-I", program)
    assert landed(tmp_path / "out") == "a\n1\n"
    output_of(fresh, "-I", "-m", "mypy", "--strict", "--config-file=", "--cache-dir=/dev/null", program)
