"""zip and tar files as input."""

import io
import os
import signal
import tarfile
import zipfile

import pytest
from live_support import Pipeline, assert_same_lines, is_committed
from support.files import compress, contents, landed, original, published, rejects, write
from support.records import numbered

KINDS = ["zip", "tar", "tar.gz", "tar.zst"]

each_kind = pytest.mark.parametrize("kind", KINDS)


def pack(kind, members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    members = {name: data.encode() if isinstance(data, str) else data for name, data in members.items()}
    if kind == "zip":
        with zipfile.ZipFile(out, "w", method) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return out.getvalue()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue() if kind == "tar" else compress(kind.removeprefix("tar."), out.getvalue())


@each_kind
def test_each_member_is_an_input_with_its_own_format(tailrace, kind):
    members = {
        "a.csv": "x\n1\n",
        "sub/b.jsonl": '{"y":2}',
        "sub/é.log.gz": compress("gz", "three\n"),
        "empty.log": "",
        ".hidden": "no\n",
        "__MACOSX/a.csv": "no\n",
    }
    write(f"in/all.{kind}", pack(kind, members))
    assert tailrace.run("in -o out/{source}.jsonl").notices == []
    assert contents() == {
        f"all.{kind}/a.csv.jsonl": '{"x":"1"}\n',
        f"all.{kind}/sub/b.jsonl.jsonl": '{"y":2}\n',
        f"all.{kind}/sub/é.log.gz.jsonl": '{"message":"three"}\n',
    }
    assert tailrace.run("in -o out/{source}.jsonl").written == 0


@each_kind
def test_members_are_chosen_by_name(tailrace, kind):
    write(f"in/all.{kind}", pack(kind, {"a.log": "a\n", "b.txt": "b\n", "old/c.log": "c\n", "new/d.log": "d\n"}))
    assert tailrace.run("in --include '*.log' --exclude old -o -").stdout == b"a\nd\n"


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize("placeholder", ["source", "source.name", "source.stem"])
def test_no_member_name_leads_outside_the_root(tailrace, tmp_path, kind, placeholder):
    names = [
        "../a",
        "../../../b",
        f"{tmp_path}/c",
        "x/../../../../d",
        "x//./e",
        "x\\..\\..\\f",
        "_rejects/g",
        "h/..",
        "{id}",
    ]
    write(f"in/all.{kind}", pack(kind, {name: f"{n}\n" for n, name in enumerate(names)}))
    tailrace.run(f"in --format lines -o deep/er/out/{{{placeholder}}}")
    assert_same_lines(landed("deep/er/out"), numbered(0, len(names)), ordered=False)
    assert [sorted(os.listdir(folder)) for folder in (".", "deep", "deep/er")] == [["deep", "in"], ["er"], ["out"]]


def test_a_member_name_that_is_too_long_rejects_its_records(tailrace):
    write("all.tar", pack("tar", {"x" * 300: "long\n", "b": "b\n"}))
    tailrace.run("all.tar --format lines -o out/{source}", status=3)
    assert (landed(), [original(reject) for reject in rejects()]) == ("b\n", [b"long"])


def test_links_in_an_archive_are_not_followed(tailrace):
    secret = write("secret.log", "secret\n").resolve()
    with tarfile.open("all.tar", "w") as archive:
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.DIRTYPE, tarfile.FIFOTYPE):
            member = tarfile.TarInfo(f"{kind.decode()}.log")
            member.type, member.linkname = kind, str(secret)
            archive.addfile(member)
        archive.add(write("plain.log", "plain\n"))
    assert tailrace.run("all.tar -o -").stdout == b"plain\n"


@each_kind
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_a_run_goes_on_in_the_middle_of_a_member(tailrace, kind, number):
    tables = {"a.csv": "a\n" + numbered(0, 10), "b.csv": "b\n" + numbered(0, 50_000), "c.csv": "c\n1\n"}
    write(f"in/all.{kind}", pack(kind, tables))
    arguments = "in -o out/{source.stem}.csv --commit-interval 10ms"
    run = tailrace.start(f"{arguments} --rate 2000")
    run.wait_until(lambda: is_committed("201\n202\n"))
    run.signal(number)
    run.finish(None)
    assert published() == ["a.csv"]
    assert tailrace.run(arguments).written < 50_000
    assert contents() == tables


@each_kind
def test_an_archive_that_is_cut_short_is_kept_and_stops_no_other(tailrace, kind):
    whole = pack(kind, {"a.log": numbered(0, 100_000), "b.log": numbered(100_000, 200_000)})
    write(f"in/a.{kind}", whole[: len(whole) * 3 // 4])
    write("in/z.log", "200000\n")
    arguments = "in --delete-input -o out/{id}.log"
    assert tailrace.run(arguments, status=1).stderr.count(f"in/a.{kind}") == 1
    assert published("in") == [f"a.{kind}"]
    assert landed().endswith("\n200000\n") or landed() == "200000\n"
    write(f"in/a.{kind}", whole)
    tailrace.run(arguments)
    assert_same_lines(landed(), numbered(0, 200_001), ordered=False)
    assert published("in") == []


def test_a_damaged_member_stops_no_other_and_keeps_its_archive(tailrace):
    whole = pack("zip", {"a.log": "a\n", "b.log": "sound\n", "c.log": "c\n"}, zipfile.ZIP_STORED)
    write("in/all.zip", whole.replace(b"sound", b"wrong"))
    arguments = "in --delete-input -o out/{id}.log"
    assert tailrace.run(arguments, status=1).says("all.zip/b.log")
    tailrace.run(arguments, status=None)
    assert (landed(), published("in")) == ("a\nc\n", ["all.zip"])


def test_an_archive_with_a_damaged_member_is_kept_across_a_kill(tailrace):
    whole = pack("zip", {"a.log": "sound\n", "b.log": numbered(0, 50_000)}, zipfile.ZIP_STORED)
    write("in/all.zip", whole.replace(b"sound", b"wrong"))
    arguments = "in --delete-input -o out/all.log --in-place"
    run = tailrace.start(f"{arguments} --rate 1000")
    run.wait_until(landed)
    run.signal(signal.SIGKILL)
    run.finish(None)
    tailrace.run(arguments, status=None)
    assert (landed(), published("in")) == (numbered(0, 50_000), ["all.zip"])


def test_a_conversion_of_a_damaged_archive_publishes_nothing(tailrace):
    write("all.zip", pack("zip", {"a.log": "a\n", "b.log": "sound\n"}, zipfile.ZIP_STORED).replace(b"sound", b"wrong"))
    tailrace.run("all.zip -o out/all.log", status=1)
    assert published() == []


@each_kind
def test_another_archive_under_the_same_name_is_read_in_full(tailrace, kind):
    for members in ({"a.log": "1\n"}, {"b.log": "2\n", "c.log": "3\n"}):
        write(f"in/all.{kind}", pack(kind, members))
        tailrace.run("in -o out/{id}.log")
    assert landed() == "1\n2\n3\n"


@each_kind
@pytest.mark.parametrize("live", ["--follow", "--watch"])
def test_an_archive_that_arrives_is_read_once_it_is_closed(tailrace, kind, live):
    whole = pack(kind, {"a.log": "a\n", "b.log": "b\n"})
    os.mkdir("in")
    pipeline = Pipeline(tailrace, "in", live=f"{live} --settle 1h")
    pipeline.wait_until(lambda: os.path.exists("out"))
    with open(f"in/all.{kind}", "wb", buffering=0) as writer:
        writer.write(whole[:50])
        write("in/first.log", "first\n")
        pipeline.expect("first\n")
        writer.write(whole[50:])
    pipeline.finish("first\na\nb\n")


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_a_bad_record_takes_all_of_its_archive_to_the_rejects(tailrace, kind):
    write(f"in/a.{kind}", pack(kind, {"a.jsonl": "1\n", "b.jsonl": "x\n", "c.jsonl": "3\n"}))
    write(f"in/b.{kind}", pack(kind, {"d.jsonl": "4\n"}))
    tailrace.run("in --on-error reject-input -o out/{id}.jsonl", status=3)
    assert (landed(), [original(reject) for reject in rejects()]) == ("4\n", [b"1", b"x", b"3"])


@each_kind
def test_an_archive_with_an_unread_member_is_not_deleted(tailrace, kind):
    write(f"in/mixed.{kind}", pack(kind, {"a.log": "a\n", "b.txt": "b\n"}))
    write(f"in/plain.{kind}", pack(kind, {"c.log": "c\n", ".DS_Store": "", "__MACOSX/._c.log": ""}))
    command = "in --include *.log --delete-input -o out/{id}.log"
    assert "is not deleted, since its member b.txt" in tailrace.run(command).notices[0]
    tailrace.run(command)
    assert (landed(), published("in")) == ("a\nc\n", [f"mixed.{kind}"])


def test_a_table_is_not_written_as_lines_by_default(tailrace):
    write("in/all.zip", pack("zip", {"a.csv": "x\n1\n"}))
    assert "choose one with --format" in tailrace.run("in -o out/{source}", status=1).notices[0]
    assert published() == []
