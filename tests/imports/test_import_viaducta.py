"""docs/import/viaducta.md"""

import gzip
import re
import time

import pytest
from import_support import enable_comments, files, host, rows, run, start, translate
from support.files import contents, landed, write


def component(tailrace, status=0, **fields):
    if "NamePattern" in fields:
        fields["NameOption"] = 2
    return translate(tailrace, "viaducta", {"Id": 7, "Configuration": {"LocalFileGroup": "/out", **fields}}, status)


@rows("`LocalFileGroup`", "`NameOption`", "File streams")
def test_files_are_copied_under_their_names(tailrace):
    streams = {"a.bin": bytes(range(256)) + b"\r\n", "empty": b"", "sub/b.csv.gz": gzip.compress(b"x")}
    for name, data in streams.items():
        write(f"in/{name}", data)
    said = component(tailrace, NameOption="StreamName", Colour="red")
    run(tailrace, "in")
    assert files() == streams
    assert said.says("Id is not translated")
    assert said.says("Colour is not translated")
    assert component(tailrace, LocalFileGroup="a/../../b", status=2).says("leads outside")


@rows("`ExistingFileOption`")
@pytest.mark.parametrize(("option", "text"), [(None, "old\n"), (1, "old\n"), (2, "new\n"), ("Append", "old\nnew\n")])
def test_existing_files(tailrace, option, text):
    write("in/a", "new\n")
    write("out/a", "old\n")
    component(tailrace, ExistingFileOption=option)
    assert (run(tailrace, "in", status=None).status == 0) == ("new" in text)
    assert contents() == {"a": text}


@rows("`NamePattern`", "`%SN%`, `%BN%`", "`%SEQ%`, `%SEQ5%`, `%SEQ10%`")
@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("x/%BN%/%SN%", ["x/a.v1/a.v1.dat", "x/b/b", "x/c/c"]),
        ("%SEQ%-%SEQ5%-%SEQ10%", [f"{n}-{n:05}-{n:010}" for n in range(3)]),
        ("{id}%NO%SEQ%%", ["{id}%NO0%", "{id}%NO1%", "{id}%NO2%"]),
    ],
)
def test_patterns(tailrace, pattern, names):
    assert component(tailrace, NamePattern=pattern).says("no token") == ("%NO%" in pattern)
    write("in/a.v1.dat", "0")
    write("in/b", "1")
    run(tailrace, "in")
    write("in/c", "2")
    run(tailrace, "in")
    assert contents() == {name: str(n) for n, name in enumerate(names)}
    assert component(tailrace, NamePattern="../%SN%", status=2).says("leads outside")


@rows("`%TS%`, `%DATE%`, `%TIME%`")
@pytest.mark.parametrize(
    ("fields", "shape"), [({"NameOption": 2}, r"OUTa-(.*)\.dat"), ({"NamePattern": "%DATE%-%TIME%=%TS%"}, r"(.*)=\1")]
)
def test_times_are_in_utc(tailrace, fields, shape):
    component(tailrace, **fields)
    write("a.txt", "x")
    before = time.strftime("%Y%m%d-%H%M%S", time.gmtime(time.time() - 1))
    run(tailrace, "a.txt", env={"TZ": "EAST-9"})
    [name] = contents()
    assert before <= re.fullmatch(shape, name)[1] <= time.strftime("%Y%m%d-%H%M%S", time.gmtime(time.time() + 1))


@rows("`RecordSeparator`", "Text records", "An empty batch")
@pytest.mark.parametrize(("separator", "text"), [(1, "a\nb\n"), ("CRLF", "a\r\nb\r\n"), (3, "ab")])
def test_text_records(tailrace, separator, text):
    component(tailrace, RecordSeparator=separator)
    write("in/t.csv", "a\r\nb")
    write("in/empty", "")
    run(tailrace, "in")
    assert contents() == {"t.csv": text}


@rows("`BatchScope`", "Text without a name")
def test_each_record_has_a_file(tailrace):
    component(tailrace, BatchScope="None")
    run(tailrace, pipe="a\nb\n")
    assert {re.sub(r"^\d{8}-\d{6}", "", name): text for name, text in contents().items()} == {
        "-0.txt": "a\n",
        "-1.txt": "b\n",
    }


@rows("A stream without a name")
def test_a_pipe_has_no_name(tailrace):
    assert component(tailrace).says("for a pipe")
    write("pipeline.yaml", tailrace.run("viaducta config -", command="import").stdout)
    run(tailrace, pipe="a\r\nb")
    [(name, text)] = contents().items()
    assert re.fullmatch(r"\d{8}-\d{6}-0000000000\.dat", name)
    assert text == "a\r\nb"


@rows("A write error")
def test_a_write_error_shows_no_part(tailrace):
    component(tailrace)
    write("in/a", "x" * 600_000)
    assert run(tailrace, "in", under="prlimit --fsize=300000", status=1).says("cannot write")
    assert contents() == {}
    run(tailrace, "in")
    assert contents() == {"a": "x" * 600_000}


@rows("Overwrites a name that comes again in one run")
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"NamePattern": "%BN%"}, {"a": "1\n", "a.1": "2\n"}),
        ({"NamePattern": "f.txt"}, {"f.txt": "1\n2\n"}),
        ({"NamePattern": "f.txt", "BatchScope": "None"}, {"f-0.txt": "1\n", "f-1.txt": "2\n"}),
    ],
)
def test_a_name_that_comes_again_loses_nothing(tailrace, fields, expected):
    said = component(tailrace, ExistingFileOption=2, **fields)
    write("in/a.x", "1\n")
    write("in/a.y", "2\n")
    run(tailrace, "in")
    assert contents() == expected
    assert said.says("same name") or said.says("numbered")


@rows("A temporary file, then a rename")
def test_a_target_that_turns_up_meanwhile_is_not_replaced(tailrace):
    component(tailrace, NamePattern="f")
    process = start(tailrace)
    process.send("x\n" * 100_000)  # More than a pipe holds, so the run is under way.
    assert contents() == {}
    write("out/f", "theirs")
    assert process.finish(None).status != 0
    assert contents() == {"f": "theirs"}


@rows("`BatchScope`", "Batches from parallel branches")
@pytest.mark.parametrize(
    ("scope", "expected"), [("", {"q1": "1\n", "q2": "2\n"}), ("reader", {"file": "1\n2\n"})], ids=["nearest", "named"]
)
def test_nested_batches(tailrace, installed, scope, expected):
    component(tailrace, BatchScope=scope)
    enable_comments()
    steps = ["sink", "begin 1 0 reader file", "begin 2 1 query q1", "begin 3 1 query q2", "write 3 2\n", "write 2 1\n"]
    host(installed, *steps, "close 2", "close 3", "close 1", "close 0")
    assert contents() == expected


@rows("A batch that fails, or is open at a stop", "Leaves part of a failed batch under Append")
@pytest.mark.parametrize("option", [1, 3])
def test_an_unfinished_batch_leaves_nothing(tailrace, installed, option):
    component(tailrace, RecordSeparator=1, ExistingFileOption=option)
    steps = ["sink"]
    for number, name in enumerate(["good", "failed", "open"], 1):
        steps += [f"begin {number} 0 reader {name}", f"write {number} a\nb\nc\n"]
    result = host(installed, *steps, "close 1", "abandon 2", "close 0")
    assert contents() == {"good": "a\nb\nc\n"}
    assert "3 records" in result.stderr


@pytest.mark.parametrize("pattern", [None, "f", "%SN%", "%SEQ%", "%DATE%%SEQ5%", "%BN%-%DATE%"])
@pytest.mark.parametrize("kind", [{}, {"RecordSeparator": 1}, {"BatchScope": "None"}], ids=["stream", "text", "single"])
def test_any_choice_of_fields_lands_every_record(tailrace, pattern, kind):
    write("in/a.x", "1\n2\n")
    write("in/b.x", "3\n")
    for option in [1, 2, 3]:
        naming = {"NamePattern": pattern} if pattern else {}
        component(tailrace, LocalFileGroup=f"out{option}", ExistingFileOption=option, **naming, **kind)
        is_taken = (option, pattern, kind) == (1, "%BN%-%DATE%", {"BatchScope": "None"})
        run(tailrace, "in", status=int(is_taken))
        assert is_taken or sorted(landed(f"out{option}").split()) == ["1", "2", "3"]
