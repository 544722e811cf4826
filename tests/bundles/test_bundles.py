"""The bundle protocol. Each step is a process of its own, as under a runner."""

import glob
import os
import random
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.command import PATIENCE, Result, wait_until
from support.files import contents, landed, original, parse_jsonl, published, read, rejects, write

OUTPUT = "out/part-{shard:02}-of-{shards}.log"


class Job:
    def __init__(self, program, output, options, name):
        self.words = [program, name, f"output={output}", *shlex.split(options)]

    def step(self, *words, data="", status=0):
        done = subprocess.run([*self.words, *words], input=data.encode(), capture_output=True, timeout=PATIENCE)
        result = Result(done.returncode, done.stdout, done.stderr.decode())
        assert result.status == status, result.stderr
        return result

    def write(self, data, how="write", status=0):
        return self.step(how, data=data, status=status).stdout.decode().strip()

    def begin(self):
        """Returns a process whose bundle is open, and its receipt."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([*self.words, "write"], text=True, **pipes)
        return process, process.stdout.readline().strip()

    def finalise(self, *receipts, status=0):
        return self.step("finalise", *receipts, status=status)

    def land(self, *bundles, status=0):
        return self.finalise(*map(self.write, bundles), status=status)


@pytest.fixture
def new_job(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = installed.program("tests/bundles/steps.c")
    return lambda output=OUTPUT, options="", name="job": Job(program, output, options, name)


def hidden_files():
    return sorted(path for path in Path("out/.tailrace").rglob("*") if path.is_file())


def test_bundles_show_only_when_finalised_and_in_the_order_of_their_receipts(new_job):
    job = new_job()
    job.step("validate")
    assert not Path("out").exists()
    assert [job.step("initialise").stdout for _ in range(2)] == [b"open\n"] * 2
    first, empty, second = job.write("a\nb\n"), job.write(""), job.write("c\n")
    assert published() == list(Path("out").rglob("*.log")) == []

    told = job.finalise(second, empty, first, second).stdout.decode().splitlines()
    assert contents() == {"part-00-of-2.log": "c\n", "part-01-of-2.log": "a\nb\n"}
    assert [line.split()[:3] for line in told] == [
        ["out/part-00-of-2.log", "1", "2"],
        ["out/part-01-of-2.log", "2", "4"],
    ]
    assert [path.name for path in hidden_files()] == ["moves"]


def test_failed_abandoned_and_retried_bundles_never_show(new_job):
    job = new_job(options="roll-count=1 commit-interval=0")
    killed, _ = job.begin()
    killed.stdin.write("killed\n" * 3)
    killed.stdin.flush()
    killed.kill()
    killed.communicate()
    job.write("abandoned\n", "abandon")
    job.write("closed, but its runner never heard\n")
    job.land("good\n")
    assert contents() == {"part-00-of-1.log": "good\n"}
    assert len(hidden_files()) == 1


def test_the_receipt_of_a_bundle_that_is_not_closed_publishes_nothing(new_job):
    job = new_job()
    good, abandoned = job.write("good\n"), job.write("bad\n", "abandon")
    assert job.finalise(good, abandoned, status=1).says(abandoned, "closed")
    assert job.finalise(good, "../../etc", status=2).says("no receipt")
    assert published() == []
    job.finalise(good)
    assert landed() == "good\n"


@pytest.mark.parametrize(
    ("ending", "harm", "words"),
    [
        (".tmp", Path.unlink, "is gone"),
        (".tmp", lambda path: os.truncate(path, 1), "has been changed"),
        (".closed", lambda path: path.write_bytes(path.read_bytes()[:-1] + b"\1"), "is damaged"),
    ],
)
def test_a_harmed_bundle_is_reported_before_anything_is_published(new_job, ending, harm, words):
    job = new_job()
    receipts = [job.write("one\n"), job.write("two\n")]
    harm(next(path for path in hidden_files() if receipts[1] in str(path) and path.suffix == ending))
    assert job.finalise(*receipts, status=1).says(receipts[1], words)
    assert published() == []


def test_finalising_again_tells_the_same_and_brings_back_nothing(new_job):
    job = new_job(options="shards=3")
    receipt = job.write("a\n")
    told = job.finalise(receipt).stdout
    for name in published():
        Path("out", name).unlink()
    assert job.finalise(receipt).stdout == told
    assert job.step("initialise").stdout == told + b"finalised\n"
    assert published() == []


@pytest.mark.parametrize("how", ["finalise", "keep"])
def test_many_may_finalise_at_once(new_job, how):
    job = new_job(options="shards=5")
    receipts = [job.write(f"{number}\n") for number in range(3)]
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(lambda _: job.step(how, *receipts).stdout, range(4)))) == 1
    assert list(contents().values()) == ["0\n", "1\n", "2\n", "", ""]


def test_a_finalised_job_takes_nothing_more_and_says_so(new_job):
    job = new_job()
    late, _ = job.begin()
    other = job.write("other\n")
    job.land("first\n")
    late.communicate("late\n", timeout=PATIENCE)
    assert late.returncode == 1
    assert job.step("write", data="later\n", status=1).says("has been finalised", "new job")
    assert job.finalise(other, status=1).says("other bundles")
    assert landed() == "first\n"
    assert len(hidden_files()) == 1


def test_cleaning_up_touches_only_its_own_job(new_job):
    output = "out/{uuid}.log"
    others = [new_job(output, name="job-2"), new_job("out/b-{shard}.log")]
    receipts = [other.write(f"{number}\n") for number, other in enumerate(others)]
    write("out/part-temp-1", "a stranger's\n")
    new_job(output).land("2\n")
    for other, receipt in zip(others, receipts, strict=True):
        other.finalise(receipt)
    assert sorted(landed().splitlines()) == ["0", "1", "2", "a stranger's"]


def test_temporary_files_can_be_kept(new_job):
    job = new_job()
    job.write("retried\n")
    job.step("keep", job.write("good\n"))
    assert sorted(path.read_text() for path in hidden_files() if path.suffix == ".tmp") == ["good\n", "retried\n"]
    assert contents() == {"part-00-of-1.log": "good\n"}


def test_empty_shards_have_a_header_and_a_footer(new_job):
    new_job("out/{shard}-{shards}.csv.gz", "input-format=jsonl fields=a,b footer={count} shards=3").land('{"a":1}\n')
    assert contents() == {"0-3.csv.gz": "a,b\n1,\n1\n", "1-3.csv.gz": "a,b\n0\n", "2-3.csv.gz": "a,b\n0\n"}


def test_empty_shards_have_the_columns_that_a_bundle_has_learnt(new_job):
    new_job("out/{shard}.csv", "input-format=jsonl shards=2").land("", '{"a":1,"b":2}\n')
    assert contents() == {"0.csv": "a,b\n1,2\n", "1.csv": "a,b\n"}


@pytest.mark.parametrize(
    ("output", "options", "files"),
    [
        ("{shard}-of-{shards}.json", "", {"0-of-1.json": "[]\n"}),
        ("{shard}.json", "write-empty=false", {}),
        ("{.day}/{shard}.json", "input-format=jsonl", {}),
    ],
)
def test_a_job_without_records(new_job, output, options, files):
    new_job(f"out/{output}", options).finalise()
    assert contents() == files


def test_one_shard_needs_no_placeholder_and_takes_no_second_bundle(new_job):
    job = new_job("out/all.log", "shards=1")
    receipts = [job.write("a\n"), job.write("b\n")]
    assert job.finalise(*receipts, status=1).says("more files than --shards 1")
    job.finalise(receipts[1])
    assert contents() == {"all.log": "b\n"}


def test_each_partition_counts_its_own_shards_and_values_stay_data(new_job):
    odd = "../{shard}%~}}"
    job = new_job("out/{{x}}/{.k}/{shard}-{shards}-{id}.jsonl", "input-format=jsonl")
    job.land('{"k":"a"}\n', f'{{"k":"{odd}"}}\n', '{"k":"a"}\n')
    assert set(published()) == {"{x}/a/0-2-0.jsonl", "{x}/%2E.%2F%7Bshard}%25~}}/0-1-1.jsonl", "{x}/a/1-2-2.jsonl"}


def test_a_shard_may_be_a_folder_and_a_bundle_may_roll(new_job):
    new_job("out/{shard}/part.log", "roll-count=2").land("1\n2\n3\n", "4\n")
    assert contents() == {"0/part.log": "1\n2\n", "1/part.log": "3\n", "2/part.log": "4\n"}


def test_rejects_are_published_with_their_bundle(new_job):
    job = new_job("out/{shard}.csv", "input-format=jsonl")
    assert job.step("write", data="retried\n", status=3).says("go to out/_rejects/")
    receipt = job.write('{"a":1}\nbad\n', status=3)
    assert rejects() == []
    assert job.finalise(receipt, status=3).says("1 record was rejected", "out/_rejects/")
    assert [original(reject) for reject in rejects()] == [b"bad"]
    assert landed() == "a\n1\n"


def test_a_taken_name_fails_early_and_replaces_nothing(new_job):
    job = new_job()
    receipts = [job.write("a\n"), job.write("b\n")]
    write("out/part-01-of-2.log", "old\n")
    assert job.step("initialise", status=1).says("out/part-01-of-2.log already exists", "--if-exists")
    assert job.finalise(*receipts, status=1).says("out/part-01-of-2.log already exists")
    assert contents() == {"part-01-of-2.log": "old\n"}


@pytest.mark.parametrize(
    ("policy", "files"), [("overwrite", {"0.log": "new\n"}), ("number", {"0.log": "old\n", "0.1.log": "new\n"})]
)
def test_a_taken_name_can_be_replaced_or_numbered(new_job, policy, files):
    write("out/0.log", "old\n")
    job = new_job("out/{shard}.log", f"if-exists={policy}")
    job.step("initialise")
    receipt = job.write("new\n")
    for _ in range(2):
        job.finalise(receipt)
        assert contents() == files


def test_success_is_marked_only_by_finalising(new_job):
    job = new_job("out/{shard}.log", "success-file=true")
    receipt = job.write("a\n")
    assert not list(Path("out").rglob("_SUCCESS"))
    job.finalise(receipt)
    assert contents() == {"0.log": "a\n", "_SUCCESS": ""}


@pytest.mark.parametrize(
    ("output", "options", "name", "words"),
    [
        ("out/all.log", "", "job", "put {shard} in it"),
        ("out/{shard}/../x.log", "", "job", "no component"),
        ("out/{shard}.avro", "", "job", "cannot write .avro"),
        ("out/{group}-{shard}.log", "", "job", "{group}"),
        ("-", "", "job", "bundles make files"),
        (OUTPUT, "", "../job", "a job's name"),
        (OUTPUT, "in-place=true", "job", "--in-place is not for bundles"),
        (OUTPUT, "if-exists=append", "job", "cannot append"),
        (OUTPUT, "shards=2 roll-size=1M", "job", "rolling would make more"),
        (OUTPUT, "shards=2 group-size=5", "job", "rolling would make more"),
        (OUTPUT, "separator=;", "job", "--separator is not for lines"),
        (OUTPUT, "own-format=a/b format=csv", "job", "a format of its own"),
        (OUTPUT, "'own-format=a/b\r\nX: y'", "job", "MIME type"),
    ],
)
def test_validating_refuses(new_job, output, options, name, words):
    assert new_job(output, options, name).step("validate", status=2).says(words)
    assert not Path("out").exists()


def test_a_callers_format_frames_every_shard_and_is_compressed(new_job):
    new_job("out/{shard}.avro.gz", "own-format=application/x-own shards=2").land("a\nb\n")
    assert contents() == {
        "0.avro.gz": "<own>\0message:text:a;message:text:b;</own 2>",
        "1.avro.gz": "<own>\0</own 0>",
    }


def test_a_callers_format_gets_typed_fields_of_any_length_and_may_refuse(new_job):
    job = new_job("out/{shard}.csv", "own-format=a/b input-format=jsonl schema=t:time,b:bytes drop=d")
    long = "x" * 500_000
    records = [
        '{"n":null,"y":true,"i":-9223372036854775808,"f":0.5,"big":9223372036854775809,"s":"\\u00e9","l":[1],"d":1}',
        '{"t":"1970-01-01T00:00:01.5Z","b":"aGk="}',
        '{"refuse":1}',
        f'{{"s":"{long}"}}',
    ]
    job.finalise(job.write("\n".join(records), status=3), status=3)
    assert read("out/0.csv").decode().split(";") == [
        "<own>\0n:null:0 y:boolean:1 i:integer:-9223372036854775808 f:float:0.5 big:json:9223372036854775809 "
        "s:text:é l:json:[1]",
        "t:time:1500000000 b:binary:hi",
        f"s:text:{long}",
        "</own 3>",
    ]
    assert [original(reject) for reject in rejects()] == [b'{"refuse":1}']


def test_a_callers_format_gets_a_typed_record_as_it_was_put(new_job):
    job = new_job("out/{shard}", "own-format=a/b")
    job.finalise(job.write("", how="put"))
    assert contents() == {"0": "<own>\0t:time:5 b:binary:hi f:float:-inf s:text:NaN;</own 1>"}


def bundle_folders():
    return set(glob.glob("out/.tailrace/jobs/*/bundles/*"))


def test_the_example_lands_each_record_once_through_kills(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = [write(f"{n}.jsonl", "".join(f'{{"n":{i}}}\n' for i in range(n * 5000, (n + 1) * 5000))) for n in range(4)]
    command = [installed.program("examples/bundles.c"), "job", "out/{shard}.jsonl.gz", "input-format=jsonl", *inputs]
    rng = random.Random(1)
    for _ in range(12):
        before = bundle_folders()
        with subprocess.Popen(command) as process:
            wait_until(lambda: process.poll() is not None or bundle_folders() - before)  # noqa: B023
            time.sleep(rng.uniform(0, 0.01))
            process.kill()
    subprocess.run(command, check=True, timeout=PATIENCE)
    assert [record["n"] for record in parse_jsonl(landed())] == list(range(20_000))
    assert len(hidden_files()) == 1
