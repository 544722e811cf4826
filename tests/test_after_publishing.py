"""--move-to, --announce, --checksum-file, --success-file and --link."""

import json
import os
import re
import signal
import subprocess
import tempfile
import zlib
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support.command import REPOSITORY
from support.files import append, contents, landed, parse_jsonl, published, read, write

LINES = "".join(f"line {number}\n" for number in range(5))
IN_TWOS = "in.log -o out/{id}.log --roll-count 2"


@pytest.fixture
def far(tmp_path):
    """A folder on another file system."""
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def announced(path="files.jsonl"):
    data = Path(path).read_bytes() if Path(path).exists() else b""
    return parse_jsonl(data[: data.rfind(b"\n") + 1])


def test_an_announcement_describes_its_file(tailrace):
    write("in.log", LINES)
    began = datetime.now(UTC).replace(microsecond=0)
    lines = parse_jsonl(tailrace.run("in.log -o out/{id}.log.gz --roll-count 2 --announce -").stdout)
    for line, name, records, reason in zip(lines, published(), [2, 2, 1], ["count", "count", "end"], strict=True):
        data = Path("out", name).read_bytes()
        assert began <= datetime.fromisoformat(line.pop("time")) <= datetime.now(UTC)
        assert len(line.pop("id")) == 16
        assert line == {
            "path": os.path.abspath(f"out/{name}"),
            "records": records,
            "bytes": len(data),
            "checksum": f"crc32:{zlib.crc32(data):08x}",
            "reason": reason,
        }


def test_the_checksum_covers_a_file_of_many_commits(tailrace):
    write("in.log", "".join(f"line {number}\n" for number in range(100_000)))
    (line,) = parse_jsonl(tailrace.run("in.log -o out.log --commit-interval 0 --announce -").stdout)
    assert line["checksum"] == f"crc32:{zlib.crc32(Path('in.log').read_bytes()):08x}"
    assert not Path(".tailrace").exists()


def test_a_live_run_announces_without_waiting_for_more_input(tailrace):
    run = tailrace.start("-o out/{id}.log --roll-count 1 --commit-interval 10ms --announce files.jsonl")
    run.send("one\n")
    run.wait_until(announced)
    run.finish()
    assert len(announced()) == 1


def test_announcements_are_appended_after_whatever_is_there(tailrace):
    write("in.log", "one\n")
    write("files.jsonl", "unended")
    tailrace.run(f"{IN_TWOS} --announce files.jsonl")
    append("in.log", "two\n")
    tailrace.run(f"{IN_TWOS} --announce files.jsonl")
    first, *lines = Path("files.jsonl").read_text().splitlines()
    assert first == "unended"
    assert [Path(json.loads(line)["path"]).name for line in lines] == ["0.log", "1.log"]


def test_announcements_wait_for_the_reader_of_a_fifo(tailrace):
    os.mkfifo("fifo")
    run = tailrace.start("-o out/{id}.log --roll-count 1 --commit-interval 10ms --announce fifo")
    run.send("one\n")
    run.wait_until(lambda: "nothing reads it" in run.stderr)
    run.send("two\n")
    run.wait_until(lambda: len(published()) == 2)
    with open("fifo") as fifo:
        assert [Path(json.loads(fifo.readline())["path"]).name for _ in range(2)] == ["0.log", "1.log"]
        run.finish()


def test_awkward_names_stay_text(tailrace):
    name = 'a "b"\\c\nd.log'
    write(f"in/{name}", "one\n")
    (line,) = parse_jsonl(tailrace.run("in -o out/{source.name} --announce - --checksum-file").stdout)
    assert Path(line["path"]).read_text() == "one\n"
    subprocess.run(["sha256sum", "--check", "--strict", "--quiet", line["path"] + ".sha256"], cwd="out", check=True)


def test_rejects_are_not_handed_on(tailrace):
    write("in.jsonl", '{"a":1}\n{\n')
    result = tailrace.run("in.jsonl -o out/{id}.jsonl --announce - --checksum-file --move-to done", status=3)
    assert len(parse_jsonl(result.stdout)) == 1
    assert sorted(os.listdir("done")) == ["0.jsonl", "0.jsonl.sha256"]
    assert len(os.listdir("out/_rejects")) == 1


@pytest.mark.parametrize("place", ["near", "far"])
def test_files_move_with_their_folders_and_checksum_files(tailrace, request, place):
    done = Path("done").resolve() if place == "near" else request.getfixturevalue("far")
    write("in.jsonl", '{"k":"a"}\n{"k":"b"}\n{"k":"a"}\n')
    result = tailrace.run(
        f"in.jsonl -o out/{{.k}}/{{id}}.jsonl --roll-count 1 --move-to {done} --checksum-file --announce -"
    )
    names = ["a/0.jsonl", "b/1.jsonl", "a/2.jsonl"]
    assert [line["path"] for line in parse_jsonl(result.stdout)] == [str(done / name) for name in names]
    assert [(done / name).read_text() for name in names] == ['{"k":"a"}\n', '{"k":"b"}\n', '{"k":"a"}\n']
    for name in names:
        subprocess.run(["sha256sum", "-c", "--quiet", f"{done / name}.sha256"], cwd=(done / name).parent, check=True)
    assert sorted(os.listdir(done)) == ["a", "b"]
    assert os.listdir("out") == [".tailrace"]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [("", {"0.log": "theirs\n", "0.1.log": "ours\n"}), ("--if-exists overwrite", {"0.log": "ours\n"})],
)
def test_a_taken_name_in_the_destination_is_replaced_only_if_asked(tailrace, options, wanted):
    write("in.log", "ours\n")
    write("done/0.log", "theirs\n")
    tailrace.run(f"{IN_TWOS} --move-to done {options}")
    assert contents("done") == wanted


def test_a_name_that_recurs_goes_on_with_the_numbers_of_the_destination(tailrace):
    write("in.jsonl", "")
    for _ in range(3):
        append("in.jsonl", '{"k":"a"}\n')
        tailrace.run("in.jsonl -o out/{.k}.jsonl --move-to done")
    assert sorted(os.listdir("done")) == ["a.1.jsonl", "a.2.jsonl", "a.jsonl"]


@pytest.mark.parametrize("folder", ["out", "done"])
def test_a_name_is_not_used_again_while_its_checksum_file_is_there(tailrace, folder):
    arguments = "--input-format jsonl -o out/{.k}.jsonl --checksum-file" + " --move-to done" * (folder == "done")
    tailrace.run(arguments, pipe='{"k":"a"}\n')
    os.remove(f"{folder}/a.jsonl")
    tailrace.run(arguments, pipe='{"k":"a"}\n')
    assert sorted(published(folder)) == ["a.1.jsonl", "a.1.jsonl.sha256", "a.jsonl.sha256"]


@pytest.mark.parametrize("folder", ["out", "done"])
def test_a_later_run_does_not_use_the_names_that_a_consumer_has_taken(tailrace, folder):
    arguments = "--input-format jsonl -o out/{.k}.jsonl" + " --move-to done" * (folder == "done")
    for number in ["", ".1", ".2"]:
        tailrace.run(arguments, pipe="".join(f'{{"k":"k{key}"}}\n' for key in range(200)))
        assert set(published(folder)) == {f"k{key}{number}.jsonl" for key in range(200)}
        for name in published(folder):
            os.remove(f"{folder}/{name}")


def test_announcements_that_a_power_cut_has_holed_are_written_anew(tailrace):
    write("in.log", LINES)
    write("files.jsonl", b'{"path":"old"}\n{"pa'.ljust(512, b"\0") + b'end"}\n{"path":"owed"}\n')
    tailrace.run(f"{IN_TWOS} --announce files.jsonl")
    assert [Path(line["path"]).name for line in announced()] == ["old", "0.log", "1.log", "2.log"]


def test_an_emptied_folder_stays_if_it_has_permissions_of_its_own(tailrace):
    write("in.jsonl", '{"k":"usual"}\n{"k":"special"}\n')
    os.makedirs("out/special")
    os.chmod("out/special", 0o710)
    tailrace.run("in.jsonl -o out/{.k}/{id}.jsonl --move-to done")
    assert sorted(os.listdir("out")) == [".tailrace", "special"]


def test_a_move_that_fails_is_owed_to_the_next_run(tailrace):
    write("in.jsonl", '{"k":"a"}\n')
    write("done/a", "in the way")
    arguments = "in.jsonl -o out/{.k}/{id}.jsonl --move-to done --success-file"
    assert tailrace.run(arguments, status=1).says("done/a/0.jsonl", "in the way", "next run")
    assert published() == ["a/0.jsonl"]
    os.remove("done/a")
    tailrace.run(arguments)
    assert (published(), published("done")) == ([], ["_SUCCESS", "a/0.jsonl"])


def test_a_conversion_whose_input_has_changed_still_moves_the_earlier_file(tailrace):
    write("in.log", "one\n")
    write("done/.tailrace", "in the way")
    arguments = "in.log -o out/all.log --move-to done"
    tailrace.run(arguments, status=1)
    os.remove("done/.tailrace")
    write("in.log", "another\n")
    tailrace.run(arguments)
    assert contents("done") == {"all.log": "one\n", "all.1.log": "another\n"}


def test_what_is_made_among_the_input_is_not_read(tailrace):
    write("in/a.log", LINES)
    arguments = (
        "in -o in/out/{id}.log --move-to in/done --checksum-file --success-file --announce in/told --link in/last"
    )
    assert tailrace.run(arguments).written == 5
    assert tailrace.run(arguments).written == 0


def test_the_marker_is_there_only_while_the_output_is_complete(tailrace):
    arguments = "-o out/{id}.log --roll-count 1 --commit-interval 10ms --success-file"
    tailrace.run(arguments, pipe="one\n")
    first = Path("out/_SUCCESS").stat()
    tailrace.run(arguments, pipe="")
    assert (first.st_size, first.st_ctime_ns) == (0, Path("out/_SUCCESS").stat().st_ctime_ns)

    run = tailrace.start(arguments)
    run.send("two\n")
    run.wait_until(Path("out/1.log").exists)
    assert not Path("out/_SUCCESS").exists()
    run.signal(signal.SIGTERM)
    run.wait_until(lambda: "written" in run.stderr)
    run.finish()
    assert published() == ["0.log", "1.log"]


def test_a_run_that_could_not_read_all_leaves_no_marker(tailrace):
    write("in/a.log", LINES)
    write("in/b.log.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03" + b"\xff" * 50)
    tailrace.run("in -o out/{id}.log --success-file", status=1)
    assert (published(), landed()) == (["0.log"], LINES)


def test_the_link_leads_to_the_newest_file_wherever_that_is(tailrace):
    write("in.log", LINES)
    tailrace.run(f"{IN_TWOS} --link out/latest")
    assert os.readlink("out/latest") == "2.log"
    append("in.log", "more\n")
    tailrace.run(f"{IN_TWOS} --link out/latest --move-to done")
    assert os.readlink("out/latest") == "../done/3.log"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o - --announce -", "is for files"),
        ("-o - --file-mode 0600", "is for files"),
        ("-o out/{id}.log --move-to out/", "already"),
        ("-o out/{id}.log --move-to in.log", "in the way"),
        ("-o out/{id}.log --move-to s3://bucket/x", "path of a folder"),
        ("-o out/{id}.log --link in.log", "not a link"),
        ("-o out.log --link out.log", "the output itself"),
        ("-o out/{id}.log --link last --announce last", "same path"),
        ("-o out/{id}.log --announce .", "is a folder"),
        ("-o out/{id}.log --follow --success-file", "there is none"),
        ("-o out/{id}.log --compress-closed gzip", "is for --in-place"),
        ("-o out/{id}.log.gz --in-place --compress-closed gzip", "compressed already"),
        ("-o out/{id}.log --in-place --compress-closed rar", "needs a codec"),
        ("-o out/{id}.log --in-place --compress-closed gzip --level 10", "from 1 to 9"),
        ("-o out/all.log --in-place --announce -", "never would"),
        ("-o out/all.log --if-exists append --move-to done", "takes away"),
        ("-o out/all.log --keep-for 1d", "one file"),
        ("-o out/{id}.log --keep-for 6M", "a time with a unit"),
        ("-o out/{id}.log --file-mode rw", "octal"),
        ("-o out/{id}.log --file-mode 4755", "octal"),
        ("-o out/{id}.log --in-place --file-mode 0440", "at least 0600"),
        ("-o out/{id}.log --dir-mode 0640", "at least 0700"),
        ("-o out/{id}.log --exec no-such-program", "cannot run"),
        ("-o out/{id}.log --exec 'cat {} > all'", "no shell"),
        ("-o out/{id}.log --exec 'cat \"a'", "not closed"),
        ("-o out/{id}.log --exec {}", "begin with a program"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(tailrace, arguments, words):
    write("in.log", LINES)
    assert tailrace.run(f"in.log {arguments}", status=2).says(words)
    assert os.listdir() == ["in.log"]


def test_the_commands_of_the_manual_run(tailrace):
    page = (REPOSITORY / "docs/publishing.md").read_text().replace("\\\n", "")
    hand_over, rotate = re.findall(r"^tailrace run (.*)", page, re.MULTILINE)
    write("orders/a.csv", "id\n007\n")
    os.mkdir("partner")
    tailrace.run(hand_over)
    assert contents("partner") == {"orders-00000.csv": "id\n007\n"}
    assert published("outbox") == ["orders-00000.csv", "orders-00000.csv.sha256"]
    assert announced("sent.jsonl")[0].keys() == json.loads(re.search(r"```json\n(.*)", page)[1]).keys()
    tailrace.run(rotate, pipe="one\n")
    assert Path("logs/current").is_symlink()
    assert [read(path) for path in Path("logs").glob("*.log*")] == [b"one\n"]
