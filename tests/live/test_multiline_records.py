"""Records of several lines."""

import json
import os
import random
import signal
import subprocess
import time

import pytest
from live_support import ABSENCES, ROTATIONS, Pipeline, rename
from support.files import append, compress, landed, original, parse_jsonl, rejects, write

LOG = "logs/app.log"
RULE = r"--multiline-start '^\S' --multiline-join '|'"
PATIENT = "--follow --multiline-timeout 1h"

each_absence = pytest.mark.parametrize("absence", ABSENCES)


def messages(data):
    return [record["message"] for record in parse_jsonl(data)]


@pytest.mark.parametrize("rule", [r"-start '^\S'", r"-continue '^\t'", r"-prefix '\t'"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("last", ["", "end"])
def test_each_rule_joins_the_same_lines(tailrace, rule, line_end, last):
    text = line_end.join(["\torphan", "one", "\ta", "\tb", "two", "three", "\tc"]) + (line_end if last else "")
    result = tailrace.convert(text, "log", "jsonl", f"--multiline{rule}")
    assert messages(result.stdout) == ["\torphan", "one\n\ta\n\tb", "two", "three\n\tc"]


@pytest.mark.parametrize(("joiner", "joined"), [("''", "a b c"), ("' |'", "a | b | c"), (r"'\t'", "a\t b\t c")])
def test_the_joiner_goes_between_the_lines(tailrace, joiner, joined):
    result = tailrace.convert("a\n b\r\n c\nd\n", "log", "lines", f"--multiline-prefix ' ' --multiline-join {joiner}")
    assert (result.stdout.decode(), result.written) == (f"{joined}\nd\n", 2)


def test_rolling_and_line_numbers_go_by_records(tailrace):
    write("a.log", "a\n 1\n 2\nb\n 3\nc\n")
    tailrace.run("a.log --multiline-prefix ' ' --roll-count 2 -o out/{id}.log")
    assert [open(f"out/{n}.log").read() for n in (0, 1)] == ["a\n 1\n 2\nb\n 3\n", "c\n"]  # noqa: SIM115
    result = tailrace.run("a.log --multiline-prefix ' ' --set at={line} --format jsonl -o -")
    assert [int(record["at"]) for record in parse_jsonl(result.stdout)] == [1, 4, 6]


def test_a_record_on_which_the_regex_backtracks_too_far_is_rejected(tailrace):
    hard = "a" * 60 + "!b"
    write("a.log", f"ab\n one\n{hard}\n two\naab\n")
    result = tailrace.run("a.log --multiline-start '^(a+)+b' -o out/a.jsonl", status=3)
    assert result.says("backtracks")
    assert messages(landed()) == ["ab\n one", "aab"]
    assert [original(reject).decode() for reject in rejects()] == [f"{hard}\n two"]


@pytest.mark.parametrize("how", ["a.log", "a.log --rate 1000000", "-"])
def test_records_are_the_same_for_any_block_size(tailrace, how):
    limit, lookahead = 16_384, 4096
    rng = random.Random(1)
    records = [
        "\n".join([f"{n}" + "x" * rng.choice([0, 9, 5000])] + [" " + "y" * rng.randrange(90)] * rng.choice([0, 3, 400]))
        for n in range(150)
    ]
    records += ["z" * (size + extra) + "\n " for size in range(limit - 5, limit + 2) for extra in (0, lookahead)]
    text = write("a.log", "\n".join(records) + "\n").read_text()
    outcomes = []
    for size in (1, 61, 4096, 65_536, 1 << 20):
        tailrace.run(
            rf"{how} --multiline-start '^\S' --max-record {limit} -o {size}/a.jsonl",
            pipe=text if how == "-" else None,
            env={"TAILRACE_BLOCK_SIZE": str(size)},
            status=3,
        )
        outcomes.append((messages(landed(f"{size}")), [original(reject).decode() for reject in rejects(f"{size}")]))
    written, rejected = outcomes[0]
    assert outcomes.count(outcomes[0]) == len(outcomes)
    assert sorted(written + rejected) == sorted(records)
    assert written == [record for record in records if record not in rejected]
    assert min(map(len, rejected)) > limit
    assert max(map(len, written)) <= limit + lookahead + 1


def test_a_real_postgres_log_has_its_records(tailrace, samples):
    log = samples / "real/postgres-multiline.log.gz"
    assert tailrace.run(rf"{log} --multiline-start '^\d{{4}}-\d\d-\d\d ' -o out/a.jsonl").counts == (3544, 0, 1)


@each_absence
def test_a_pending_record_survives_a_restart(tailrace, absence):
    write(LOG, "first\ntrace\n 1\n 2\n")
    pipeline = Pipeline(tailrace, f"{LOG} {RULE}", live=PATIENT)
    pipeline.expect("first\n")
    with pipeline.absent(absence):
        append(LOG, " 3\n")
    append(LOG, " 4\nnext\n")
    pipeline.expect("first\ntrace| 1| 2| 3| 4\n")


@each_absence
@pytest.mark.parametrize("rotate", ROTATIONS.values(), ids=ROTATIONS)
def test_a_record_is_joined_across_a_rotation(tailrace, absence, rotate):
    write(LOG, "first\ntrace\n 1\n")
    pipeline = Pipeline(tailrace, f"{LOG} {RULE}", live=PATIENT)
    pipeline.expect("first\n")
    with pipeline.absent(absence):
        rotate(LOG)
        append(LOG, " 2\n")
    with pipeline.absent(absence):
        append(LOG, " 3\nnext\n 4\n")
    pipeline.expect("first\ntrace| 1| 2| 3\n")
    with pipeline.absent(absence):
        rotate(LOG)
        append(LOG, "last\n")
    pipeline.expect("first\ntrace| 1| 2| 3\nnext| 4\n")
    pipeline.stop()
    pipeline.run_once()
    assert (landed(), pipeline.notices) == ("first\ntrace| 1| 2| 3\nnext| 4\nlast\n", [])


def test_a_rotated_record_waits_for_its_own_timeout(tailrace):
    write(LOG, "first\ntrace\n 1\n")
    pipeline = Pipeline(tailrace, f"logs {RULE}", live=f"{PATIENT} --settle 1ms")
    pipeline.expect("first\n")
    rename(LOG)
    for n in range(1, 4):
        append("logs/other.log", "other\n" * (1 + (n == 1)))
        pipeline.expect("first\n" + "other\n" * n)
    append(LOG, " 2\nnext\n")
    pipeline.expect("first\n" + "other\n" * 3 + "trace| 1| 2\n")


def test_a_single_run_joins_generations(tailrace):
    write(f"{LOG}.2.gz", compress("gz", "a\n 1\n"))
    write(f"{LOG}.1", " 2\nb\n 3\n")
    write(LOG, " 4\nc\n")
    tailrace.run(f"logs {RULE} -o out/{{id}}.log")
    assert tailrace.run(f"logs {RULE} -o out/{{id}}.log").written == 0
    assert landed() == "a| 1| 2\nb| 3| 4\nc\n"


def test_a_record_ends_with_its_generation_if_the_next_cannot_be_read(tailrace):
    write(f"{LOG}.2", "a\nb\n 1\n")
    write(f"{LOG}.1.gz", compress("gz", " 2\n")[:12])
    write(LOG, "c\n")
    tailrace.run(f"logs {RULE} -o out/{{id}}.log", status=1)
    assert landed() == "a\nb| 1\nc\n"


@pytest.mark.parametrize("source", [f"{LOG} --follow", "-"])
def test_silence_ends_a_record(tailrace, source):
    write(LOG, "trace\n 1\n half")
    run = tailrace.start(f"{source} {RULE} --multiline-timeout 50ms -o out/a.log --in-place")
    run.send("trace\n 1\n half")
    run.wait_until(landed)
    assert landed() == "trace| 1\n"


@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
def test_a_stalled_output_is_not_silence(tailrace, piped):
    records = ["\n".join([f"record {n}"] + [f" line {line:030}" for line in range(499)]) for n in range(40)]
    write(LOG, "\n".join(records) + "\n")
    os.mkfifo("stalls")
    source = "-" if piped else f"{LOG} --follow"
    run = tailrace.start(
        rf"{source} --multiline-start '^\S' --multiline-timeout 20ms --format jsonl -o -",
        under="sh -c 'exec \"$@\" >stalls' sh",
        env={"TAILRACE_BLOCK_SIZE": "4096"},
        stdin=subprocess.PIPE,
    )
    with open("stalls") as output:
        if piped:
            records = records[:3]
            run.send("\n".join(records) + "\n")
        for n, record in enumerate(records):
            time.sleep(0.06 if n % 10 == 0 else 0)
            assert json.loads(output.readline())["message"] == record
        run.signal(signal.SIGTERM)
        assert output.read() == ""
    run.finish()
