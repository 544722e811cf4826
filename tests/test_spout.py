"""`tailrace spout`, and through it the library's source. tests/interop/ has it under the real Storm."""

import gzip
import io
import json
import os
import random
import signal
import tarfile
import time
from pathlib import Path

import pytest
from support.command import wait_until
from support.files import append, original, rejects, write
from support.storm import Spout


@pytest.fixture
def spout(tailrace):
    started = []

    def start(*arguments, **options):
        started.append(Spout(*arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.kill()


def numbered(count, first=0, prefix="line"):
    return [f"{prefix} {number}" for number in range(first, first + count)]


def as_text(lines):
    return "".join(f"{line}\n" for line in lines)


def logs(tuples):
    return [each.log for each in tuples]


def test_the_handshake_leaves_the_pid(spout):
    write("in.log", "")
    task = spout("in.log")
    assert task.greeting == {"pid": task.process.pid}
    assert os.listdir(task.pid_folder) == [str(task.process.pid)]
    assert task.finish() == ""


def test_a_tuple_has_the_declared_fields(spout):
    text = 'a "quote", a \\, a\ttab, \x00, \x7f, é and \U0001f600'
    os.utime(write("in/a.log", f"end\r\n{text}"), ns=(0, 1_800_000_000_123_456_789))
    tuples = spout("in", {"logs": ["log", "offset", "line", "last_modified", "path"]}).drain()
    path = str(Path("in/a.log").resolve())
    assert [(each.stream, each.values) for each in tuples] == [
        ("logs", ["end", 0, 1, 1_800_000_000_123, path]),
        ("logs", [text, 5, 2, 1_800_000_000_123, path]),
    ]


def test_emit_chooses_among_the_streams_whatever_their_fields_are_called(spout):
    write("in.log", "one\n")
    declared = {"default": ["text"], "other": ["a", "b"], "metrics": ["m"]}
    tuples = spout("in.log --emit log --emit other=line,log", declared).drain()
    assert [(each.stream, each.values) for each in tuples] == [("default", ["one"]), ("other", [1, "one"])]


def test_the_fields_of_a_record_keep_their_types(spout):
    write("in.jsonl", '{"n":1.5,"path":"own","tags":["a",{"b":"}"}]}\n{"n":null}\n')
    tuples = spout("in.jsonl --fields n,tags,path -o -", {"default": ["path", "tags", "n", "line"]}).drain()
    assert [each.values for each in tuples] == [["own", ["a", {"b": "}"}], 1.5, 1], [None, None, None, 2]]


def test_lines_stay_lines_and_other_records_are_json(spout):
    write("in/a.csv", "message\nhello\n")
    write("in/b.json", '[{"message":\n"hi"}, 7]')
    write("in/c.log", '{"as": "it is"}\n\n')
    assert logs(spout("in").drain()) == ['{"message":"hello"}', '{"message":"hi"}', "7", '{"as": "it is"}', ""]


@pytest.mark.parametrize(
    ("arguments", "declared", "words"),
    [
        ("in.log", {"default": ["lgo"]}, ['"lgo"', "--emit"]),
        ("in.log --emit logs=log", None, ["logs", "does not declare"]),
        ("in.log --emit log,path", None, ["2 fields", "declares 1"]),
        ("in.log --emit log --emit default=path", None, ["default", "twice"]),
        ("in.log --roll-size 1M", None, ["--roll-size", "remove it"]),
        ("in.log -o out.log", None, ["--output", "remove it"]),
        ("in.log --format csv", None, ["lines or jsonl"]),
        ("in.log --delete-input", None, ["add --state"]),
        ("missing.log --state state", None, ["missing.log"]),
        ("--state state", None, ["no input"]),
        ("- --state state", None, ["reads files"]),
    ],
)
def test_wrong_settings_end_the_handshake_and_make_no_state(spout, arguments, declared, words):
    write("in.log", "one\n")
    task = spout(arguments, declared)
    said = task.finish(status=2)
    assert task.greeting is None
    assert all(word in said for word in words), said
    assert not Path("state").exists()


@pytest.mark.parametrize(
    "first", ["", "{}\nend\n", "end\n", '{"pidDir":"\\\nend\n', "[[[{\nend\n", '{"pidDir":7}\nend\n']
)
def test_what_is_no_handshake_is_refused(tailrace, first):
    write("in.log", "one\n")
    assert tailrace.run("in.log", command="spout", pipe=first, status=2).says("ShellSpout")


def test_run_refuses_emit(tailrace):
    assert tailrace.run("-o - --emit log", status=2).says("--emit", "spout")


def test_an_unknown_command_is_an_error(spout):
    write("in.log", "one\n")
    task = spout("in.log")
    task.command("dance")
    assert "ShellBolt" in task.errors[0]
    task.finish(status=1)


def test_task_ids_and_strange_answers_change_nothing(spout):
    write("in.log", "one\n")
    task = spout("in.log")
    (first,) = task.take(1)
    task.send("[3, 4]")
    for strange in ("", "99:0", "1:5", "1:99", 1, None):
        assert task.command("ack", strange) == []
    task.fail(first, first)
    assert logs(task.drain()) == ["one"]


def test_failed_tuples_come_again_first(spout):
    write("in.log", as_text(numbered(6)))
    task = spout("in.log")
    tuples = task.take(4)
    task.fail(tuples[2], tuples[0])
    task.ack(tuples[1], tuples[3])
    assert logs(task.drain()) == ["line 2", "line 0", "line 4", "line 5"]


def test_only_the_stream_that_failed_gets_the_record_again(spout):
    write("in.log", "one\n")
    declared = {"a": ["log"], "b": ["log"]}
    task = spout("in.log --state state", declared)
    a, b = task.take(2)
    task.fail(b)
    assert task.next() == []
    task.ack(a)
    assert task.take(1) == [b]
    task.finish()
    assert [each.stream for each in spout("in.log --state state", declared).drain()] == ["a", "b"]


def test_nothing_is_emitted_while_deactivated(spout):
    write("in.log", as_text(numbered(2)))
    task = spout("in.log")
    (first,) = task.take(1)
    assert task.command("deactivate") == []
    task.fail(first)
    assert task.next() == []
    assert task.command("activate") == []
    assert logs(task.drain()) == numbered(2)


def test_max_in_flight_holds_back_new_records_but_not_failed_ones(spout):
    write("in.log", as_text(numbered(5)))
    task = spout("in.log --max-in-flight 2")
    first, second = task.take(2)
    assert task.next() == []
    task.fail(first)
    assert task.take(1) == [first]
    assert task.next() == []
    task.ack(second)
    assert logs(task.take(1)) == ["line 2"]


def test_the_rate_is_a_ceiling(spout):
    write("in.log", as_text(numbered(31)))
    began = time.monotonic()
    assert logs(spout("in.log --rate 100").drain()) == numbered(31)
    assert time.monotonic() - began >= 0.28


def tar_of(**members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name.replace("_", "."))
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


ROWS = [f"row {number} " + "x" * (number % 90) for number in range(150)]
CRI = "2027-01-02T03:04:05.0Z stdout"
INPUTS = {
    "lines": ("a.log", as_text(ROWS), ""),
    "crlf-bom": ("a.log", "\ufeff" + "\r\n".join(ROWS), ""),
    "utf-16": ("a.log", as_text(ROWS).encode("utf-16"), "--input-encoding utf-16"),
    "gzip": ("a.log.gz", gzip.compress(as_text(ROWS).encode()), ""),
    "multiline": ("a.log", as_text(f"{row}\n\tat one\n\tat two" for row in ROWS), "--multiline-start ^row"),
    "jsonl": ("a.jsonl", as_text(json.dumps({"a": row}) + "\n" for row in ROWS), "--set at={line}"),
    "json": ("a.json", json.dumps([{"a": [row]} for row in ROWS], indent=2), ""),
    "csv": ("a.csv", "a;b\n" + as_text(f'"{row}\nmore";1' for row in ROWS), "--schema b:int32"),
    "xml": ("a.xml", "<all>" + "".join(f"<r>\n<a>{row}</a></r> " for row in ROWS) + "</all>", ""),
    "cri": ("a.log", as_text(f"{CRI} P {row}\n{CRI} F rest" for row in ROWS), "--input-format cri"),
    "tar": ("a.tar", tar_of(a_csv="h\n" + as_text(ROWS[:90]), b_log=as_text(ROWS[90:])), ""),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_a_restart_begins_at_the_first_record_without_an_ack(spout, kind):
    name, data, options = INPUTS[kind]
    write(name, data)
    declared = {"default": ["log", "line", "offset"]}
    whole = [each.values for each in spout(f"{name} {options}", declared).drain()]
    assert len(whole) == len(ROWS)
    done = 0
    for count in (1, 7, 0, 60, 35, 46):
        task = spout(f"{name} {options} --state state", declared)
        tuples = task.take(min(count + 3, len(whole) - done))
        assert [each.values for each in tuples] == whole[done : done + len(tuples)]
        task.ack(*reversed(tuples[:count]), *tuples[count + 1 :])
        task.finish()
        done += count
    task = spout(f"{name} {options} --state state", declared)
    assert [each.values for each in task.drain()] == whole[done:]
    task.kill()
    assert spout(f"{name} {options} --state state", declared).drain() == []


def test_a_record_without_an_ack_holds_back_its_own_file_only(spout):
    write("in/a.log", as_text(numbered(3, prefix="a")))
    write("in/b.log", as_text(numbered(3, prefix="b")))
    task = spout("in --state state")
    task.ack(*(each for each in task.take(6) if each.log != "a 1"))
    task.process.send_signal(signal.SIGTERM)
    assert task.process.wait() == 0
    assert logs(spout("in --state state").drain()) == ["a 1", "a 2"]


def commits():
    return max((int(path.name.split("-")[1]) for path in Path("state").rglob("commit-*")), default=0)


def test_acks_are_stored_while_storm_is_silent(spout):
    write("in.log", as_text(numbered(4)))
    task = spout("in.log --state state --commit-interval 10ms")
    first, _ = task.take(2)
    before = wait_until(commits)
    task.ack(first)
    wait_until(lambda: commits() > before)
    task.kill()
    assert logs(spout("in.log --state state").drain()) == numbered(3, first=1)


def test_a_file_that_was_rewritten_below_its_position_is_read_anew(spout):
    write("in.log", as_text(numbered(9)))
    task = spout("in.log --state state")
    task.ack(*task.take(4))
    task.finish()
    write("in.log", as_text(numbered(9, prefix="LINE")))
    assert logs(spout("in.log --state state").drain()) == numbered(9, prefix="LINE")


def test_the_state_is_for_one_process_and_damage_is_reported(spout):
    write("in.log", "one\n")
    first = spout("in.log --state state")
    assert "another source" in spout("in.log --state state").finish(status=1)
    first.drain()
    first.finish()
    for path in Path("state").rglob("ledger*"):
        path.unlink()
    assert "damaged" in spout("in.log --state state").finish(status=1)


def test_status_and_forget_work_on_the_state(spout, tailrace):
    write("in/a.log", b"a 0\n\xff\na 2\na 3\na 4\n")
    for name in "bcdef":
        write(f"in/{name}.log", "")

    def inputs():
        answer = json.loads(tailrace.run("in --json", command="status").stdout)
        return [each for pipeline in answer["pipelines"] for each in pipeline["inputs"] if "a.log" in each["path"]]

    tasks = [spout("in --state in", task=task, tasks=2) for task in range(2)]
    tuples, owner = wait_until(lambda: next(((got, task) for task in tasks if (got := task.next())), None))
    owner.ack(*tuples, *owner.take(1))
    for task in tasks:
        task.finish(status=None)
    (known,) = inputs()
    assert (known["written"], known["rejected"], known["unread_bytes"]) == (2, 1, 8)
    tailrace.run("in in/a.log", command="forget")
    assert logs(spout("in --state in", task=tasks.index(owner), tasks=2).drain()) == ["a 0", "a 2", "a 3", "a 4"]


def test_status_counts_the_rejects_of_all_runs(spout, tailrace):
    for count, name in enumerate("ab", 1):
        write(f"in/{name}.jsonl", "{bad\n{}\n")
        task = spout("in --state state")
        task.drain()
        task.finish(status=3)
        (pipeline,) = json.loads(tailrace.run("state --json", command="status").stdout)["pipelines"]
        assert pipeline["rejected_records"] == count


def test_the_state_may_lie_among_the_input(spout):
    write("in/a.jsonl", "1\nbad\n")
    task = spout("in --state in")
    assert logs(task.drain()) == ["1"]
    task.kill()
    assert spout("in --state in/").drain() == []


def test_bad_records_are_rejected_once_across_restarts(spout):
    long = b"7" * 200_000
    write("in/a.jsonl", b"0\nbad 1\n2\nbad 3\n4\n")
    write("in/b.log", b"caf\xe9\n" + long + b"\nfine\n")
    arguments = "--state state --max-record 1K"
    task = spout(f"in/a.jsonl {arguments}")
    task.ack(*task.take(3)[:1])
    task.finish()
    assert [original(each) for each in rejects("state")] == [b"bad 1"]
    task = spout(f"in {arguments}")
    assert logs(task.drain()) == ["2", "4", "fine"]
    task.finish(status=3)
    assert any("in/a.jsonl:4" in log and "state/_rejects/" in log for log in task.logs)
    assert any("in/b.log:1" in log and "--input-encoding" in log for log in task.logs)
    found = sorted((each["source"], each["line"], original(each)) for each in rejects("state"))
    assert found == [
        ("in/a.jsonl", 2, b"bad 1"),
        ("in/a.jsonl", 4, b"bad 3"),
        ("in/b.log", 1, b"caf\xe9"),
        ("in/b.log", 2, long),
    ]


def test_without_a_state_rejects_go_to_the_log(spout):
    write("in.jsonl", "1\nbad one\n2\n")
    task = spout("in.jsonl")
    assert logs(task.drain()) == ["1", "2"]
    assert any('"original":"bad one"' in log for log in task.logs)


@pytest.mark.parametrize("bad", ["bad", "7" * 2000], ids=["invalid", "long"])
def test_on_error_fail_stops_at_the_bad_record(spout, bad):
    write("in.jsonl", f"1\n2\n{bad}\n4\n")
    for expected in (["1", "2"], []):
        task = spout("in.jsonl --state state --on-error fail --max-record 1K")
        assert logs(task.drain()) == expected
        assert "in.jsonl:3" in task.errors[0]
        task.finish(status=1)


def test_reject_input_takes_all_of_a_flawed_file(spout):
    write("in/a.jsonl", "1\nbad\n")
    write("in/b.jsonl", "3\n")
    assert logs(spout("in --state state --on-error reject-input").drain()) == ["3"]
    assert [original(each) for each in rejects("state")] == [b"1", b"bad"]


def test_an_arrival_is_moved_only_once_all_of_it_is_acknowledged(spout):
    write("in/a.log", "a 0\na 1\n")
    write("in/b.log", "b 0\n")
    task = spout("in --watch --settle 10ms --move-input-to done --state state --commit-interval 0")
    tuples = {each.log: each for each in task.take(3)}
    task.ack(tuples["a 1"], tuples["b 0"])
    wait_until(Path("done/b.log").exists)
    assert Path("in/a.log").exists()
    task.ack(tuples["a 0"])
    wait_until(Path("done/a.log").exists)


@pytest.mark.parametrize("copies", [False, True], ids=["rename", "copytruncate"])
def test_a_log_is_followed_through_rotation_while_acks_are_owed(spout, copies):
    write("app.log", as_text(numbered(3)))
    task = spout("app.log --follow --state state")
    first, second, third = task.take(3)
    task.ack(first)
    append("app.log", "line 3\n")
    write("app.log.1", Path("app.log").read_bytes()) if copies else os.rename("app.log", "app.log.1")
    write("app.log", "line 4\n")
    task.ack(second, third)
    (fourth,) = task.take(1)
    task.ack(fourth)
    assert logs([fourth, *task.take(1)]) == ["line 3", "line 4"]
    task.finish()
    assert logs(spout("app.log --state state").drain()) == ["line 4"]


def test_a_record_that_rotation_has_cut_in_two_holds_back_both_files(spout):
    arguments = "app.log --multiline-start ^start --state state"
    write("app.log", "")
    spout(arguments).finish()
    append("app.log", "start 0\nstart 1\n")
    os.rename("app.log", "app.log.1")
    write("app.log", " more\nstart 2\n")
    task = spout(arguments)
    tuples = task.take(3)
    assert logs(tuples) == ["start 0", "start 1\n more", "start 2"]
    task.ack(tuples[0], tuples[2])
    task.finish()
    assert logs(spout(arguments).drain()) == ["start 1\n more", "start 2"]


def test_start_end_is_settled_at_the_first_start(spout):
    write("app.log", "old\n")
    spout("app.log --follow --start end --state state").kill()
    append("app.log", "new\n")
    assert logs(spout("app.log --follow --start end --state state").take(1)) == ["new"]


def test_tasks_share_out_the_files_and_keep_generations_together(spout):
    names = [
        f"{log}{ending}" for log in "abcdefghijkl" for ending in (".log", ".log.1", "-2027-01-02.log", ".log.2.gz")
    ]
    for name in names:
        write(f"in/{name}", gzip.compress(f"{name}\n".encode()) if name.endswith("gz") else f"{name}\n")
    tasks = [spout("in --state state", task=task, tasks=3) for task in range(3)]
    shares = [logs(task.drain()) for task in tasks]
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert all(share and len(share) == 4 * len({name[0] for name in share}) for share in shares)


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_answers_stops_and_kills_loses_nothing(spout, seed):
    rng = random.Random(seed)
    owed = set()
    for name in "abc":
        write(f"in/{name}.log", as_text(numbered(150, prefix=name)))
        owed |= set(numbered(150, prefix=name))
    while owed:
        task = spout("in --state state --commit-interval 0", env={"TAILRACE_BLOCK_SIZE": str(rng.randint(20, 400))})
        out = []
        for _ in range(rng.randint(50, 600)):
            if out and rng.random() < 0.48:
                each = out.pop(rng.randrange(len(out)))
                is_good = rng.random() < 0.9
                (task.ack if is_good else task.fail)(each)
                owed -= {each.log} if is_good else set()
            elif owed - set(logs(out)):
                out += task.take(1)
        task.kill() if rng.random() < 0.7 else task.finish()
    spout("in --state state").drain()


def rotate(rng, generation):
    """Renames or copies the log to a new dated name, and sometimes compresses the generation before."""
    older, name = (Path(f"app.log-202701{number:02}") for number in (generation - 1, generation))
    if older.exists() and rng.random() < 0.5:
        write(f"{older}.gz", gzip.compress(older.read_bytes()))
        older.unlink()
    if rng.random() < 0.5:
        os.rename("app.log", name)
    else:
        write(name, Path("app.log").read_bytes())
    write("app.log", "")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TAILRACE_SEEDS", "3"))))
def test_rotations_and_kills_lose_nothing_while_acks_lag(spout, seed):
    rng = random.Random(seed)
    arguments = "app.log --state state --commit-interval 0"
    write("app.log", "")
    task = spout(f"{arguments} --follow --settle 10ms")
    written, acknowledged, out = [], set(), []
    for step in range(1, 241):
        lines = numbered(rng.randint(1, 4), first=len(written))
        append("app.log", as_text(lines))
        written += lines
        out += [each for _ in range(3) for each in task.next()]
        while out and rng.random() < 0.7:
            each = out.pop(rng.randrange(len(out)))
            task.ack(each)
            acknowledged.add(each.log)
        if step % 20 == 0:
            rotate(rng, step // 20)
        if rng.random() < 0.03:
            task.kill()
            task, out = spout(f"{arguments} --follow --settle 10ms"), []
    task.kill()
    assert acknowledged | set(logs(spout(arguments).drain())) == set(written)
