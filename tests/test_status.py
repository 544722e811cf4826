"""tailrace status"""

import os
import random
import signal
import zlib
from pathlib import Path

import pytest
from support.command import wait_until
from support.files import append, compress, contents, landed, write
from support.questions import ask, by_path, snapshot, status

FOLLOW = "in --follow -o out/{id}.log --commit-interval 10ms"


def state_of(tailrace, path):
    rows = status(tailrace, f"out {path}")["inputs"]
    return (rows[0]["state"], rows[0]["why"]) if rows else (None, None)


def start_live(tailrace, arguments):
    run = tailrace.start(arguments)
    run.wait_until(lambda: list(Path("out/.tailrace").glob("*/commit-*")))
    return run


def test_it_shows_inputs_and_outputs_and_writes_nothing(tailrace):
    write("in/a.jsonl", '{"k":"x"}\nbad\n{"k":"y"}\n{"k":"x"}\n')
    tailrace.run("in -o out/{.k}/{id}.jsonl --roll-count 2", status=3)
    append("in/a.jsonl", '{"k":"z"}\n')
    new = write("in/b.jsonl.gz", compress("gz", '{"k":"z"}\n')).stat().st_size
    before = snapshot()
    pipeline = status(tailrace)
    assert snapshot() == before
    assert pipeline.items() >= {"output": "out/{.k}/{id}.jsonl", "state": "stopped", "unread_bytes": 10 + new}.items()
    assert [pipeline[key] for key in ["published_files", "published_records", "rejected_records"]] == [2, 3, 1]
    assert [(i["path"], i["state"], i["unread_bytes"], i["written"], i["rejected"]) for i in pipeline["inputs"]] == [
        ("in/a.jsonl", "unread", 10, 3, 1),
        ("in/b.jsonl.gz", "unread", new, 0, 0),
    ]
    files = by_path(pipeline["published"])
    assert (files["out/x/0.jsonl"]["ended_by"], files["out/y/1.jsonl"]["ended_by"]) == ("count", "end")
    assert files["out/y/1.jsonl"]["checksum"] == f"crc32:{zlib.crc32(Path('out/y/1.jsonl').read_bytes()):08x}"


def test_people_get_a_short_answer_with_what_needs_attention_first(tailrace):
    for n in range(50):
        write(f"in/{n}.log", "a\n")
    tailrace.run("in -o out/{id}.log --roll-count 1")
    write("in/new\033[2J.log", "a\n")
    text = tailrace.run("out", command="status").stdout.decode()
    assert "50 done, 1 unread" in text
    assert text.index("in/new\\x1b[2J.log") < text.index("in/0.log")
    assert ("out/49.log" in text, "out/0.log" in text, text.count("and 40 more")) == (True, False, 2)


def test_it_answers_from_any_folder_and_for_a_template(tailrace, monkeypatch):
    write("w[1]/in/a.log", "a\n")
    monkeypatch.chdir("w[1]")
    tailrace.run("in/*.log -o ../o%3f?/{id}.log")
    write("in/b.log", "b\n")
    monkeypatch.chdir("..")
    inputs = status(tailrace, "o%3f?/{id}.log")["inputs"]
    assert [(os.path.relpath(i["path"]), i["state"]) for i in inputs] == [
        ("w[1]/in/b.log", "unread"),
        ("w[1]/in/a.log", "done"),
    ]


@pytest.mark.parametrize("output", ["out/{id}.log", "out/all.log\nin-place: true"])
def test_a_pipeline_file_stands_for_the_folder_and_the_state(tailrace, output):
    write("in/a.log", "a\n")
    write("in/b.log", "b\n")
    write("p.yaml", f"input: in\nstate: kept\noutput: {output}\n")
    tailrace.run("-c p.yaml")
    assert [row["path"] for row in status(tailrace, "-c p.yaml in/b.log")["inputs"]] == ["in/b.log"]
    assert tailrace.run("in/b.log -c p.yaml", command="status", status=2).says("before any path")
    tailrace.run("-c p.yaml", command="verify")
    tailrace.run("-c p.yaml in/b.log", command="forget")
    assert tailrace.run("-c p.yaml").written == 1


def test_it_still_shows_the_usual_inputs_after_a_run_of_mended_rejects(tailrace):
    write("in/a.log", "a\n")
    tailrace.run("in -o out/{id}.log")
    write("a.rejects", '{"source":"a.log","original":"b"}')
    tailrace.run("a.rejects -o out/{id}.log")
    append("in/a.log", "c\n")
    write("in/new.log", "d\n")
    assert status(tailrace)["unread_bytes"] == 4


def test_it_says_why_a_path_is_not_read(tailrace):
    for name in ["a.log", "a.txt", ".b.log", "old/deep/c.log", "../other.log"]:
        write(f"in/{name}", "a\n")
    os.mkfifo("in/pipe.log")
    tailrace.run("in -o in/out/{id}.log --include *.log --exclude old")
    for path, why in [
        ("a.txt", "--include"),
        (".b.log", "hidden"),
        ("old/deep/c.log", "--exclude"),
        ("pipe.log", "not a regular file"),
        ("out/0.log", "own output"),
    ]:
        [row] = status(tailrace, f"in/out in/{path}")["inputs"]
        assert (row["state"], why in row["why"]) == ("skipped", True), row
    unknown = ask(tailrace, "status", "in/out other.log absent.log")["unknown"]
    assert ("no INPUT" in unknown[0]["why"], "no such file" in unknown[1]["why"]) == (True, True)


@pytest.mark.parametrize("lines", [100, 30_000])
def test_it_shows_how_far_a_compressed_input_has_come(tailrace, lines):
    """A commit comes before the long record, which then stops the run."""
    noise = random.Random(1)
    text = "".join(noise.randbytes(40).hex() + "\n" for _ in range(lines))
    size = write("in/a.log.gz", compress("gz", text + "x" * 5000 + "\n")).stat().st_size
    tailrace.run("in -o out/{id}.log --on-error fail --max-record 1K", status=1)
    [row] = status(tailrace)["inputs"]
    assert (row["state"], row["written"], 0 < row["unread_bytes"] < size // 2) == ("unread", lines, True)


def test_a_followed_input_in_another_encoding_is_done(tailrace):
    write("in/a.log", "é\n".encode("latin-1") * 9)
    run = start_live(tailrace, f"{FOLLOW} --input-encoding latin1")
    run.wait_until(lambda: state_of(tailrace, "in/a.log")[0] == "done")


@pytest.mark.parametrize("arguments", ["in", "in/a.log", "in/*.log", "in --include *.log"])
def test_it_counts_what_is_unread_in_a_log_that_has_been_rotated_and_compressed(tailrace, arguments):
    write("in/a.log", "a\n")
    tailrace.run(f"{arguments} -o out/{{id}}.log")
    write("in/a.log.1.gz", compress("gz", "a\nb\n"))
    os.remove("in/a.log")
    write("in/a.log", "c\n")
    assert status(tailrace)["unread_bytes"] > 2


def test_it_remembers_why_an_input_failed(tailrace):
    write("in/a.csv", "n,n\n1,2\n")
    tailrace.run("in -o out/{id}.jsonl", status=1)
    state, why = state_of(tailrace, "in/a.csv")
    assert (state, "twice" in why) == ("failed", True)
    write("in/a.csv", "n,m\n1,2\n")
    tailrace.run("in -o out/{id}.jsonl")
    append("in/a.csv", "3,4\n")
    assert state_of(tailrace, "in/a.csv") == ("unread", None)


@pytest.mark.parametrize(("files", "answers"), [(6, {"yes"}), (200, {"maybe"})])
def test_it_says_which_files_hold_an_input(tailrace, files, answers):
    write("in/a.jsonl", "".join(f'{{"k":{n},"from":"a"}}\n' for n in range(files)))
    write("in/b.jsonl", "".join(f'{{"k":{n},"from":"b"}}\n' for n in range(0, files + 4, 2)))
    tailrace.run("in -o out/{.k}.jsonl")
    named = by_path(status(tailrace, "out in/b.jsonl")["published"])
    holders = {f"out/{name}" for name, text in contents().items() if '"b"' in text}
    assert {row["holds_input"] for row in named.values()} == answers
    assert set(named) == holders if answers == {"yes"} else set(named) > holders


def test_it_works_beside_a_run(tailrace):
    write("in/a.log", "one\ntw")
    run = start_live(tailrace, FOLLOW)
    run.wait_until(lambda: status(tailrace)["open_records"] == 1)
    pipeline = status(tailrace)
    assert (pipeline["state"], pipeline["unread_bytes"], pipeline["open"][0]["path"]) == ("running", 2, "out/{id}.log")
    assert state_of(tailrace, "in/a.log") == ("waiting", "its last line has no line end yet")
    run.signal(signal.SIGKILL)
    run.finish(-signal.SIGKILL)
    before = snapshot()
    assert (status(tailrace)["state"], status(tailrace)["open_records"]) == ("interrupted", 1)
    assert snapshot() == before


def test_asking_never_disturbs_runs_that_start_and_end(tailrace):
    write("in/0.log", "0\n")
    tailrace.run("in -o out/{id}.log")
    for n in range(1, 12):
        write(f"in/{n}.log", f"{n}\n")
        run = tailrace.start("in -o out/{id}.log")
        wait_until(lambda n=n: status(tailrace)["published_records"] == n + 1)
        run.finish()
    assert landed().split() == [str(n) for n in range(12)]


def test_an_arrival_waits_for_its_writer(tailrace):
    os.mkdir("in")
    start_live(tailrace, "in --watch --settle 1h -o out/{id}.log")
    with open("in/a.log", "w") as upload:
        print("a", file=upload, flush=True)
        write("in/b.part", "b\n")
        assert "--settle" in state_of(tailrace, "in/a.log")[1]
        assert "unfinished upload" in state_of(tailrace, "in/b.part")[1]


def test_it_shows_pinned_and_lost_bytes(tailrace):
    size = write("in/a.log", "line\n" * 100000).stat().st_size
    run = start_live(tailrace, FOLLOW + " --rate 50")
    run.wait_until(lambda: status(tailrace)["open_records"] > 0)
    os.remove("in/a.log")
    run.wait_until(lambda: status(tailrace)["pinned_bytes"] == size)
    assert "holds it open" in state_of(tailrace, "in/a.log")[1]
    run.signal(signal.SIGTERM)
    run.finish()
    assert state_of(tailrace, "in/a.log")[0] == "gone"
    tailrace.run("in -o out/{id}.log")
    assert (status(tailrace)["pinned_bytes"], status(tailrace)["lost_bytes"]) == (0, size - len(landed()))


def test_each_pipeline_of_a_root_is_shown(tailrace):
    write("in.log", "a\n")
    tailrace.run("in.log -o out/{id}.log")
    tailrace.run("-o out/{id}.csv", pipe="a\nb\n")
    pipelines = ask(tailrace, "status")["pipelines"]
    assert {p["output"]: p["published_records"] for p in pipelines} == {"out/{id}.log": 1, "out/{id}.csv": 2}


def test_a_ledger_that_is_elsewhere_must_be_named(tailrace):
    write("in.log", "a\n")
    tailrace.run("in.log -o out/{id}.log --state state")
    tailrace.run("-o other/{id}.log --state state", pipe="a\nb\n")
    assert tailrace.run("out", command="status", status=2).says("--state")
    assert [status(tailrace, f"--state state {root}")["published_records"] for root in ["out", "other"]] == [1, 2]


def test_damage_is_reported(tailrace):
    write("in.log", "a\n")
    tailrace.run("in.log -o out/{id}.log")
    next(Path("out/.tailrace").glob("*/ledger")).write_bytes(b"nonsense" * 1000)
    assert tailrace.run("out", command="status", status=1).says("damaged", "backup")
