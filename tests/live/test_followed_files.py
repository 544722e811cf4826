"""Which files are followed, from where, and how they share the reader."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from live_support import ABSENCES, MISHAPS, Pipeline, mishap, open_files, rename
from support.files import append, compress, contents, landed, original, rejects, write
from support.records import numbered

each_absence = pytest.mark.parametrize("absence", ABSENCES)


def state_size():
    return sum(path.stat().st_size for path in Path("out/.tailrace").rglob("*") if path.is_file())


@each_absence
@pytest.mark.parametrize("inputs", ["logs", "'logs/*/*/*.log'", "logs/a/b/c.log"])
def test_files_are_found_in_folders_that_appear_later(tailrace, absence, inputs):
    write("first.log", "first\n")
    pipeline = Pipeline(tailrace, f"first.log {inputs}")
    pipeline.expect("first\n")
    with pipeline.absent(absence):
        write("logs/a/b/c.log", "found\n")
    pipeline.expect("first\nfound\n")
    append("logs/a/b/c.log", "followed\n")
    pipeline.expect("first\nfound\nfollowed\n")


def test_a_short_line_arrives_among_empty_files_without_a_word(tailrace):
    for n in range(400):
        write(f"logs/{n}.log", "")
    pipeline = Pipeline(tailrace, "logs")
    append("logs/200.log", "x\n")
    pipeline.finish("x\n")


def test_growth_from_nothing_never_causes_a_second_reading(tailrace):
    text = write("logs/a.log", "").read_text()
    pipeline = Pipeline(tailrace, "logs")
    for n, size in enumerate([1, 2, 3, 6, 255, 256, 257, 1024, 4095, 4096, 4097, 4099, 8192, 8193, 20480]):
        with pipeline.absent(["stopped", "killed"][n % 2]):
            line = "abcdefghijklmno"[n] * (size - len(text) - 1) + "\n"
            append("logs/a.log", line)
        text += line
        pipeline.expect(text)
    pipeline.finish(text)


@each_absence
def test_half_a_line_waits_for_its_other_half(tailrace, absence):
    write("logs/a.jsonl", '{"n":1}\n{"n":')
    pipeline = Pipeline(tailrace, "logs", output="-o out/all.jsonl --in-place", live="--follow --settle 1ms")
    pipeline.expect('{"n":1}\n')
    with pipeline.absent(absence):
        write("logs/b.jsonl", '{"n":2}\n')
    pipeline.expect('{"n":1}\n{"n":2}\n')
    append("logs/a.jsonl", "3}\n")
    pipeline.finish('{"n":1}\n{"n":2}\n{"n":3}\n')


@each_absence
def test_each_generation_of_a_table_has_its_own_header(tailrace, absence):
    write("logs/a.csv", "x,y\n1,2\n")
    pipeline = Pipeline(tailrace, "logs/a.csv", output="-o out/all.jsonl --in-place")
    pipeline.expect('{"x":"1","y":"2"}\n')
    with pipeline.absent(absence):
        append("logs/a.csv", '3,"four\n')
    with pipeline.absent(absence):
        append("logs/a.csv", 'lines"\n')
        rename("logs/a.csv")
        append("logs/a.csv", "z\n5\n")
    pipeline.finish('{"x":"1","y":"2"}\n{"x":"3","y":"four\\nlines"}\n{"z":"5"}\n')


@each_absence
def test_an_unfinished_long_line_holds_up_no_other_file(tailrace, absence):
    write("logs/a.log", "first\n" + "x" * 5000)
    pipeline = Pipeline(tailrace, "logs --max-record 1K")
    pipeline.expect("first\n")
    with pipeline.absent(absence):
        write("logs/b.log", "other\n")
    pipeline.expect("first\nother\n")
    append("logs/a.log", "y" * 10 + "\nlast\n")
    pipeline.expect("first\nother\nlast\n")
    pipeline.stop()
    assert b"".join(map(original, rejects())) == b"x" * 5000 + b"y" * 10


def test_deleted_files_are_read_to_their_end_and_then_closed(tailrace):
    os.mkdir("logs")
    pipeline = Pipeline(tailrace, "logs --rate 4000", live="--follow --settle 50ms")
    for n in range(10):
        path = write(f"logs/{n}.log", numbered(n * 300, n * 300 + 300)).resolve()
        pipeline.wait_until(lambda path=path: str(path) in open_files(pipeline.process))
        path.unlink()
    pipeline.expect(numbered(0, 3000), ordered=False)
    pipeline.wait_until(lambda: not any("/logs/" in name for name in open_files(pipeline.process)))
    pipeline.finish(numbered(0, 3000), ordered=False)


def test_deleted_generations_of_one_log_are_read_in_order(tailrace):
    os.mkdir("logs")
    pipeline = Pipeline(tailrace, "logs --rate 4000", live="--follow --settle 50ms")
    for n in range(5):
        path = write("logs/a.log", numbered(n * 400, n * 400 + 400)).resolve()
        pipeline.wait_until(lambda path=path: str(path) in open_files(pipeline.process))
        path.unlink()
    pipeline.wait_until(lambda: not any("/logs/" in name for name in open_files(pipeline.process)))
    pipeline.finish(numbered(0, 2000))


def test_a_deleted_file_is_followed_while_its_writer_has_it(tailrace):
    write("logs/a.log", "a\n")
    pipeline = Pipeline(tailrace, "logs", live="--follow --settle 10ms")
    pipeline.expect("a\n")
    with open("logs/a.log", "a", buffering=1) as writer:
        os.unlink("logs/a.log")
        write("logs/b.log", "b\n")
        pipeline.expect("a\nb\n")
        writer.write("c\n")
        pipeline.expect("a\nb\nc\n")
    pipeline.wait_until(lambda: not any("a.log" in name for name in open_files(pipeline.process)))
    pipeline.finish("a\nb\nc\n")


@pytest.mark.parametrize("name", ["a-busy.log", "a-busy.log.gz"])
def test_a_busy_file_starves_no_other(tailrace, name):
    busy = "busy\n" * 1_000_000
    write(f"logs/{name}", compress("gz", busy) if name.endswith("gz") else busy)
    pipeline = Pipeline(tailrace, "logs --rate 1000")
    pipeline.wait_until(landed)
    write("logs/quiet.log", numbered(0, 12))
    pipeline.wait_until(lambda: landed().replace("busy\n", "") == numbered(0, 12))
    pipeline.stop()


def test_more_busy_files_than_descriptors_keep_their_order(tailrace):
    for n in range(100):
        write(f"logs/{n}.log", numbered(0, 5000))
    pipeline = Pipeline(
        tailrace,
        "logs",
        output="-o out/{source} --in-place",
        under="prlimit --nofile=64",
        env={"TAILRACE_BLOCK_SIZE": "4096"},
    )
    pipeline.finish(numbered(0, 5000) * 100)


@pytest.mark.slow
def test_thousands_of_files_are_followed_with_few_descriptors(tailrace):
    count = int(os.environ.get("TAILRACE_FILES", "2000"))
    for n in range(count):
        write(f"logs/{n}.log", f"{n}\n")
    pipeline = Pipeline(tailrace, "logs", under="prlimit --nofile=256")
    pipeline.expect(numbered(0, count), ordered=False)
    for n in range(1, 6):
        append(f"logs/{count - n}.log", f"{count + n - 1}\n")
    pipeline.finish(numbered(0, count + 5), ordered=False)


@pytest.mark.slow
def test_state_does_not_grow_as_files_are_replaced(tailrace):
    os.mkdir("logs")
    pipeline = Pipeline(tailrace, "logs", under="prlimit --nofile=256", live="--follow --settle 10ms")
    sizes = []
    for turn in range(10):
        shutil.rmtree("logs")
        for n in range(turn * 300, turn * 300 + 300):
            write(f"logs/{n}.log", f"{n}\n")
        pipeline.expect(numbered(0, turn * 300 + 300), ordered=False)
        if turn in (2, 9):
            pipeline.stop()
            pipeline.run_once()
            sizes.append(state_size())
            pipeline.start()
    assert sizes[1] < sizes[0] * 2


@pytest.mark.slow
def test_a_scan_finds_all_that_a_full_event_queue_dropped(tailrace):
    events = min(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()), 100_000) + 1000
    for name in "abc":
        write(f"logs/{name}.log", "")
    append("logs/c.log", "start\n")
    pipeline = Pipeline(tailrace, "logs")
    pipeline.expect("start\n")
    with pipeline.absent("paused"):
        with open("logs/a.log", "a", buffering=1) as a, open("logs/b.log", "a", buffering=1) as b:
            for n in range(events):
                (a, b)[n % 2].write(f"{n}\n")
        append("logs/c.log", "unheard\n")
        rename("logs/a.log")
        append("logs/a.log", "rotated\n")
    pipeline.finish(f"start\n{numbered(0, events)}unheard\nrotated\n", ordered=False)


def test_scans_alone_follow_a_log(tailrace):
    mishap("no-inotify")
    write("logs/a.log", "a\n")
    pipeline = Pipeline(tailrace, "logs", env=MISHAPS)
    pipeline.expect("a\n")
    append("logs/a.log", "b\n")
    rename("logs/a.log")
    append("logs/a.log", "c\n")
    pipeline.finish("a\nb\nc\n", notices=["inotify"])


@each_absence
@pytest.mark.parametrize(("start", "expected"), [("end", "half done\nadded\n"), ("new", "")])
def test_start_applies_to_the_files_of_the_first_start_only(tailrace, absence, start, expected):
    write("logs/a.log", "old\nhalf")
    write("logs/a.log.1", "older\n")
    write("logs/b.log.gz", compress("gz", "packed\n"))
    pipeline = Pipeline(tailrace, f"logs --start {start}")
    pipeline.stop()
    write("logs/c.log", "later\n")
    pipeline.start()
    pipeline.expect("later\n")
    with pipeline.absent(absence):
        append("logs/a.log", " done\nadded\n")
        rename("logs/a.log")
        append("logs/a.log", "successor\n")
    pipeline.finish(f"later\n{expected}successor\n")


def test_start_at_the_end_keeps_the_header_and_the_line_numbers(tailrace):
    write("logs/a.csv", "x,y\n1,2\n")
    arguments = "logs --start end --set line={line} -o out/{id}.jsonl"
    assert tailrace.run(arguments).written == 0
    append("logs/a.csv", "3,4\n")
    tailrace.run(arguments)
    assert landed().replace('"', "") == "{x:3,y:4,line:3}\n"


NAMES = ["a.log", "b.txt", "old/c.log", "web/d1.log", "web/d22.log", "web/old/e.log"]


@pytest.mark.parametrize("live", ["--follow", "--watch --settle 10ms"])
@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ("--include '*.txt' --include 'd?.log'", "b.txt web/d1.log"),
        ("--include 'web/d*'", "web/d1.log web/d22.log"),
        ("--exclude old --exclude '*.txt'", "a.log web/d1.log web/d22.log"),
        ("--include '*.log' --exclude 'web/*'", "a.log old/c.log"),
        (r"--match 'd\d|d\d\d\.log|a\.log'", "a.log web/d22.log"),
    ],
)
def test_files_are_chosen_by_name(tailrace, live, options, chosen):
    for name in NAMES:
        write(f"logs/{name}", f"{name}\n")
    Pipeline(tailrace, f"logs {options}", live=live).finish(chosen.replace(" ", "\n") + "\n", ordered=False)


@each_absence
def test_a_log_is_followed_into_a_name_that_the_filter_leaves_out(tailrace, absence):
    write("logs/a.log", "a\n")
    pipeline = Pipeline(tailrace, "logs --include '*.log'")
    pipeline.expect("a\n")
    with pipeline.absent(absence):
        append("logs/a.log", "b\n")
        rename("logs/a.log")
        append("logs/a.log", "c\n")
    pipeline.finish("a\nb\nc\n")


@pytest.mark.parametrize("live", ["", "--follow"])
@pytest.mark.parametrize(("order", "names"), [("name", ["2", "10", "a"]), ("oldest", ["10", "a", "2"])])
def test_ordered_files_are_read_one_after_another(tailrace, live, order, names):
    for name, time in [("2", 300), ("10", 100), ("a", 200)]:
        start = names.index(name) * 5000
        os.utime(write(f"logs/{name}.log", numbered(start, start + 5000)), (time, time))
    run = tailrace.start(f"logs --order {order} {live} -o out/a.log --in-place", env={"TAILRACE_BLOCK_SIZE": "4096"})
    run.wait_until(lambda: len(landed()) == len(numbered(0, 15_000)))
    if live:
        run.signal(signal.SIGTERM)
    run.finish()
    assert contents() == {"a.log": numbered(0, 15_000)}


def test_output_among_the_input_is_not_followed(tailrace):
    write("out/a.log", "a\n")
    pipeline = Pipeline(tailrace, "out", output="-o out/z.log --in-place")
    pipeline.expect("a\na\n")
    append("out/a.log", "b\n")
    pipeline.finish("a\nb\na\nb\n")


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("--follow -o out/a.log", "--in-place"),
        ("--follow --watch -o out/{id}.log", "choose one"),
        ("--follow --delete-input -o out/{id}.log", "--watch"),
        ("--follow --on-error reject-input -o out/{id}.log", "--watch"),
        ("--delete-input --move-input-to done -o out/{id}.log", "choose one"),
        ("--delete-input -o -", "write to files"),
        ("--settle 1s -o out/{id}.log", "--follow"),
        ("--start end -o out/a.log", "--follow"),
        ("--adaptive -o out/{id}.log", "--rate"),
        ("--match '(' -o out/{id}.log", "--match"),
        ("--multiline-join x -o out/{id}.log", "--multiline-start"),
        ("--multiline-start a --multiline-prefix b -o out/{id}.log", "choose one"),
    ],
)
def test_options_that_cannot_work_are_refused_with_a_remedy(tailrace, arguments, remedy):
    write("logs/a.log", "a\n")
    assert tailrace.run(f"logs {arguments}", status=2).says(remedy)
    assert not os.path.exists("out")
