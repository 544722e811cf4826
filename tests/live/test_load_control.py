"""Load control slows reading, and drops nothing."""

import time
import zlib
from pathlib import Path

import pytest
from live_support import MISHAPS, Pipeline, mishap
from support.files import landed, published, write
from support.records import jsonl, numbered


@pytest.mark.parametrize("source", ["a.log", "-"])
def test_a_rate_is_not_exceeded(tailrace, source):
    text = write("a.log", numbered(0, 600)).read_text()
    began = time.monotonic()
    tailrace.run(f"{source} --rate 2000 -o out/a.log", pipe=text if source == "-" else None)
    assert time.monotonic() - began > 0.27
    assert landed() == text


@pytest.mark.parametrize("source", ["in", "-"])
@pytest.mark.parametrize("extension", ["jsonl", "csv"])
def test_no_commit_has_more_records_than_may_be_in_flight(tailrace, source, extension):
    """Each commit adds one gzip member to a file that grows in place."""
    records = [{"n": n} for n in range(100)]
    for start in range(0, 100, 4):
        write(f"in/{start}.jsonl", jsonl(records[start : start + 4]))
    tailrace.run(
        f"{source} --input-format jsonl --max-in-flight 7 --commit-interval 1h -o out/a.{extension}.gz --in-place",
        pipe=jsonl(records) if source == "-" else None,
    )
    assert landed() == (jsonl(records) if extension == "jsonl" else "n\n" + numbered(0, 100))
    assert max(member.removeprefix(b"n\n").count(b"\n") for member in members(f"out/a.{extension}.gz")) <= 7


def members(path):
    data = Path(path).read_bytes()
    while data:
        member = zlib.decompressobj(31)
        yield member.decompress(data)
        data = member.unused_data


@pytest.mark.parametrize("output", ["out/a.jsonl", "out/{id}.jsonl --threads 1", "-"])
def test_bad_and_long_records_do_not_stall_a_limit_of_one(tailrace, output):
    write("a.jsonl", '1\n{\n"' + "x" * 200_000 + '"\n\n2')
    result = tailrace.run(f"a.jsonl --max-in-flight 1 --max-record 1K --commit-interval 1h -o {output}", status=3)
    assert result.counts[:2] == (2, 2)


def test_an_adaptive_rate_rises_while_commits_are_quick(tailrace):
    """At the rate that it begins with, this would take over three minutes."""
    mishap("no-sync")
    write("a.log", numbered(0, 20_000))
    run = tailrace.start("a.log --rate 100 --adaptive --commit-interval 1ms -o out/a.log --state state", env=MISHAPS)
    run.finish()
    assert landed() == numbered(0, 20_000)


@pytest.mark.slow
def test_an_adaptive_rate_falls_while_commits_are_slow(tailrace):
    write("logs/a.log", numbered(0, 2_000_000))
    mishap("no-sync")
    pipeline = Pipeline(tailrace, "logs --rate 5000 --adaptive", output="-o out/a.log.gz --in-place", env=MISHAPS)
    pipeline.wait_until(published)
    mishap("slow-sync")

    def has_fallen():
        sizes = [member.count(b"\n") for member in members("out/a.log.gz")]
        return all(size < max(sizes) / 3 for size in sizes[-3:])

    pipeline.wait_until(has_fallen)
    pipeline.stop()
    assert landed() == numbered(0, landed().count("\n"))
