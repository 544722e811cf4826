"""What a run says of itself: the summary, logs, progress and metrics."""

import gzip
import os
import random
import re
import signal
import socket
from pathlib import Path

import pytest
from support.command import wait_until
from support.files import append, landed, write
from support.watching import Endpoint, Terminal, events

MIXED = '{"a":1}\nnot json\n{"a":2}\n'
LINES = "".join(f"line {n:05}\n" for n in range(20000))


def test_piped_a_run_says_only_its_summary(tailrace):
    write("in.log", "a\nb\n")
    assert tailrace.run("in.log -o out/{id}.log --rate 3").stderr == (
        "tailrace: 2 records read: 2 written, 0 rejected; 1 file published\n"
    )


def test_quiet_says_only_what_needs_attention(tailrace):
    write("in/a.jsonl", '{"a":1}\n')
    assert tailrace.run("in -o out/{id}.jsonl -q").stderr == ""
    write("in/b.jsonl", MIXED)
    result = tailrace.run("in -o out/{id}.jsonl --quiet", status=3)
    assert (result.says("b.jsonl:2"), result.stderr.count("\n")) == (True, 1)


def test_verbose_gives_one_receipt_for_each_input(tailrace):
    write("in/a.jsonl", MIXED)
    write("in/b.jsonl", '{"a":3}\n')
    result = tailrace.run("in -o out/{id}.jsonl --verbose --delete-input", status=3)
    assert sorted(line for line in result.notices if "finished" in line) == [
        "tailrace: finished in/a.jsonl: 3 read = 2 written + 1 rejected",
        "tailrace: finished in/b.jsonl: 1 read = 1 written + 0 rejected",
    ]


def test_verbose_tells_of_each_published_file(tailrace):
    write("in.log", "a\nb\nc\n")
    said = events(tailrace.run("in.log -o out/{id}.log --roll-count 2 -v --log-format json").stderr)
    files = [(each["path"], each["records"], each["bytes"]) for each in said if each["event"] == "published"]
    assert [(os.path.relpath(path), *rest) for path, *rest in files] == [("out/0.log", 2, 4), ("out/1.log", 1, 2)]


def test_json_logs_end_in_a_summary(tailrace):
    write("in.jsonl", MIXED)
    write("pipeline.yaml", "input: in.jsonl\noutput: out/{id}.csv\nlog-format: json\n")
    notice, summary = events(tailrace.run("-c pipeline.yaml", status=3).stderr)
    assert (notice["level"], "in.jsonl:2" in notice["message"]) == ("notice", True)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", summary["time"])
    wanted = {"event": "summary", "outcome": "rejected", "read": 3, "written": 2, "rejected": 1, "files": 1}
    assert summary.items() >= {**wanted, "bytes_read": len(MIXED)}.items()


def test_json_logs_hold_errors_too(tailrace):
    summary, error = events(tailrace.run("missing.log -o out.log --log-format json", status=2).stderr)
    assert (summary["outcome"], error["level"], "missing.log" in error["message"]) == ("refused", "error", True)
    assert events(tailrace.run("--log-format json --nonsense 1", status=2).stderr)[0]["level"] == "error"


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_control_characters_never_reach_a_message(tailrace, log_format):
    write(os.fsdecode(b'in/\x1b[2J\n\x7f"\\\xc2\x9b\x9b\xed\xa0\x80\xc3\xa9.jsonl'), MIXED)
    said = tailrace.run(f"in -o out/{{id}}.csv --log-format {log_format}", status=3).stderr
    assert [line.isprintable() for line in said.split("\n")] == [True] * 3
    if log_format == "json":
        assert events(said)[0]["message"].startswith('in/\x1b[2J\n\x7f"\\\x9b\\x9b\\xed\\xa0\\x80é.jsonl:2')
    else:
        assert 'in/\\x1b[2J\\x0a\\x7f"\\\\x9b\\x9b\\xed\\xa0\\x80é.jsonl:2' in said


def test_a_repeated_message_is_counted(tailrace):
    run = tailrace.start(
        "in -o out/{id}.jsonl --watch -v --delete-input --commit-interval 0 --settle 10ms --roll-count 1"
    )
    for _ in range(5):
        write("new", '{"a":1}\n').rename(write("in/.keep", "").with_name("a.jsonl"))
        run.wait_until(lambda: not Path("in/a.jsonl").exists())
    run.signal(signal.SIGTERM)
    counts = [re.search(r"(\d+) more", line) for line in run.finish().notices if "finished in/a.jsonl" in line]
    assert sum(int(count[1]) if count else 1 for count in counts) == 5
    assert len(counts) < 5


@pytest.mark.usefixtures("tailrace")
def test_a_terminal_shows_a_bar_that_gives_way_to_the_summary():
    write("in.log", LINES)
    with Terminal("in.log -o out/{id}.log --rate 50") as terminal:
        wait_until(lambda: re.search(r"\[=*> +\] +\d+% +\S+ of 215K +\d+ records/s +[\d:]+ left", terminal.text))
        terminal.process.terminate()
        assert terminal.process.wait() == 1
        summary, error, rest = terminal.screen
        assert ("records read" in summary, error.startswith("tailrace: interrupted"), rest) == (True, True, "")


@pytest.mark.usefixtures("tailrace")
def test_a_live_line_stays_below_messages_and_within_the_width():
    write("in.jsonl", '{"a":1}\n')
    with Terminal("in.jsonl --follow -o out/{id}.csv", columns=44) as terminal:
        wait_until(lambda: re.fullmatch(r"[\d:]+  1 record  8B  \d+ records/s  0B unread", terminal.screen[-1]))
        append("in.jsonl", "not json\n")
        wait_until(lambda: "  2 records  " in terminal.screen[-1])
        message, live = terminal.screen
        assert (message.startswith("tailrace: in.jsonl:2"), len(live) < 44) == (True, True)


@pytest.mark.usefixtures("tailrace")
@pytest.mark.parametrize("option", ["--quiet", "--log-format json"])
def test_some_options_leave_a_terminal_without_progress(option):
    write("in.log", "a\nb\nc\n")
    with Terminal(f"in.log -o out/{{id}}.log --rate 4 {option}") as terminal:
        assert terminal.process.wait() == 0
        assert "\033" not in terminal.text


def test_metrics_count_records_bytes_and_files(tailrace):
    write("in.jsonl", MIXED)
    run = tailrace.start("in.jsonl --follow -o out/{id}.jsonl --metrics 0 --commit-interval 10ms")
    endpoint = Endpoint(run)
    run.wait_until(lambda: endpoint.metrics["written_records_total"] == 2)
    run.wait_until(lambda: endpoint.metrics["oldest_unpublished_age_seconds"] > 0.05)
    run.signal(signal.SIGHUP)
    run.wait_until(lambda: endpoint.metrics["oldest_unpublished_age_seconds"] == 0)
    metrics = endpoint.metrics
    assert metrics.pop("commit_duration_seconds_count") >= 2
    assert metrics.pop("rejected_bytes_total") == sum(path.stat().st_size for path in Path("out/_rejects").iterdir())
    wanted = {"read_records_total": 3, "rejected_records_total": 1, "read_bytes_total": len(MIXED), "unread_bytes": 0}
    assert metrics.items() >= {**wanted, "written_bytes_total": len(landed()), "published_files_total": 1}.items()
    assert (endpoint.host, endpoint.ask("/health")) == ("127.0.0.1", (200, "ok\n"))
    assert (endpoint.ask("/other")[0], endpoint.ask("/metrics", "POST")[0]) == (404, 405)
    run.signal(signal.SIGTERM)
    run.finish()


def test_the_bytes_of_compressed_input_count_as_they_are_stored(tailrace):
    seeded = random.Random(1)
    size = len(write("in.log.gz", gzip.compress(seeded.randbytes(400000).hex("\n", 20).encode())).read_bytes())
    summary = events(tailrace.run("in.log.gz -o out.log --log-format json").stderr)[-1]
    assert summary["bytes_read"] == size


def test_a_deleted_file_is_pinned_until_it_is_read(tailrace):
    write("in/a.log", LINES)
    run = tailrace.start("in --follow -o out/{id}.log --metrics 0 --rate 20")
    endpoint = Endpoint(run)
    run.wait_until(lambda: endpoint.metrics["read_records_total"] > 0)
    assert endpoint.metrics["pinned_bytes"] == 0
    os.remove("in/a.log")
    run.wait_until(lambda: endpoint.metrics["pinned_bytes"] == len(LINES))
    assert 0 < endpoint.metrics["unread_bytes"] < len(LINES)


def test_bytes_that_are_destroyed_unread_count_as_lost(tailrace):
    write("in/a.log", LINES)
    run = tailrace.start("in --follow -o out/{id}.log --rate 20 --commit-interval 10ms --roll-count 1")
    run.wait_until(lambda: Path("out/0.log").exists())
    run.signal(signal.SIGTERM)
    run.finish()
    os.remove("in/a.log")
    endpoint = Endpoint(run := tailrace.start("in --follow -o out/{id}.log --metrics 0"))
    run.wait_until(lambda: endpoint.metrics["lost_bytes_total"] > 0)
    assert endpoint.metrics["lost_bytes_total"] == len(LINES) - len(landed())


def test_without_the_option_there_is_no_server(tailrace):
    run = tailrace.start("-o out/{id}.log --roll-count 1 --commit-interval 10ms")
    run.send("a\n")
    run.wait_until(lambda: Path("out/0.log").exists())
    assert "microhttpd" not in Path(f"/proc/{run.pid}/maps").read_text()


def test_a_port_that_is_taken_is_refused_before_any_work(tailrace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = tailrace.run(f"-o out/{{id}}.log --metrics {taken.getsockname()[1]}", status=2, pipe="")
    assert result.says("--metrics", "in use", "choose another")
    assert os.listdir() == []
