"""docs/import/streams.md"""

import bz2
import gzip
import itertools
import json
import os
import random
import re
import signal
import zlib
from pathlib import Path

import pytest
from import_support import FULL, enable_comments, files, host, jsonl, rows, run, start, translate
from support.cases import for_each_case
from support.files import contents, parse_jsonl, rejects, write
from test_ibm_streams import KEPT_DIGITS, as_record

PERSON = "rstring name, uint32 age"
INES, BO, AL = ({"name": name, "age": age} for name, age in [("Ines", 31), ("Bo", 7), ("Al", 9)])
WINDOW, FINAL = {"@punctuation": "window"}, {"@punctuation": "final"}
I, B, A = '"Ines",31\n', '"Bo",7\n', '"Al",9\n'  # noqa: E741


def sink(tailrace, params, schema=PERSON, head="() as Sink", status=0):
    params = params if "file:" in params else f'file: "out/f"; {params}'
    return translate(tailrace, "streams", f"{head} = FileSink(stream<{schema}> In) {{\nparam {params}\n}}", status)


def feed(tailrace, records, arguments="", name="in.jsonl", **options):
    write(name, jsonl(records))
    return run(tailrace, f"{name} {arguments}", **options)


def live(tailrace, arguments=""):
    return start(tailrace, f"--input-format jsonl {arguments}")


@for_each_case("streams.json")
def test_case(tailrace, case):
    def spelled(name, value):
        return ", ".join(value) if name == "suppress" else value if name == "format" else json.dumps(value)

    said = sink(tailrace, "".join(f"{n}: {spelled(n, v)};" for n, v in case["params"].items()), case["schema"])
    feed(tailrace, [as_record(record, case["schema"]) for record in case["records"]])
    expected = bytes.fromhex(case["expected_hex"]) if "expected_hex" in case else case["expected"].encode()
    if "float" in case["name"]:
        expected = b"\n".join(KEPT_DIGITS.get(line, line) for line in expected.split(b"\n"))
        assert said.says("more digits")
    assert files() == {"f": expected}


@rows("`format`", "`eolMarker`", "`separator`", "`quoteStrings`", "`suppress`", "Values as text and as bytes")
@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ("", b'"Bo",7\n'),
        ("format: txt;", b'{name="Bo",age=7}\n'),
        ("format: bin;", b"\x02Bo\0\0\0\x07"),
        ('format: line; suppress: In.age; eolMarker: "\\r\\n";', b"Bo\r\n"),
        ("separator: '\\t'; quoteStrings: false;", b"Bo\t7\n"),
        ("separator: 124ub;", b'"Bo"|7\n'),
        ("separator: -1b;", b'"Bo"\xff7\n'),
        ('separator: "7";', b'"Bo"77\n'),
    ],
)
def test_formats(tailrace, params, expected):
    sink(tailrace, params)
    feed(tailrace, [BO])
    assert files() == {"f": expected}


@rows("`format`")
def test_block(tailrace):
    sink(tailrace, "format: block;", "blob b")
    feed(tailrace, [{"b": "AP8="}])
    assert files() == {"f": b"\0\xff"}


APPLICATION = """
namespace demo; use spl.adapter::*;
type Person = rstring name, uint32 age; /* FileSink(Not) */
composite Main {
  param expression<rstring> $stem : "a" + (rstring)(2 * 3);
  type static Mood = enum{low, high};
       Row = Person, tuple<list<Person>[2] kids, map<rstring, Mood> moods, optional<xml<"s.xsd">> x>;
  graph
    stream<Row> Rows = Beacon() { param iterations: 10u; output Rows: name = "\\x"; }
    stream<Rows> Kept = Filter(Rows) {}
    @parallel(width=2) () as Sink = spl.adapter::FileSink(Kept, Rows as In) {
      logic state: { mutable int32 i = 0; } onTuple In: { i++; }
      param file: dataDirectory() + "/out/" + $stem + "-" + In.name + (rstring)age + ".txt"; // comment
            format: txt; speed: 1;
      config placement: host(here);
    }
    () as Other = FileSink(Rows) { param file: "other"; }
}
"""


@rows("`file`", "The stream's type", "`logic` and `config` clauses, and other operators")
def test_a_whole_application(tailrace):
    said = translate(tailrace, "streams", APPLICATION)
    feed(tailrace, [BO | {"kids": [AL], "moods": {"k": "low"}}])
    assert contents() == {"a6-Bo7.txt": '{name="Bo",age=7,kids=[{name="Al",age=9}],moods={"k":low},x=null}\n'}
    for words in ["12: the logic", "15: the config", "17: only the first", "14: speed", "s.xsd", "@parallel"]:
        assert said.says(words)
    assert said.says("only the FileSink is translated")


@rows("The stream's type")
def test_without_a_type(tailrace):
    assert translate(tailrace, "streams", '() as S = FileSink(In) { param file: "out/" + In.name; }').says(
        "type is not"
    )
    feed(tailrace, [BO, WINDOW, AL])
    assert contents() == {"Bo": B + A}


def test_plain_lines(tailrace):
    sink(tailrace, "format: line;", "rstring name")
    run(tailrace, "--pattern '(?<name>.*)'", pipe="a b\n")
    assert contents() == {"f": "a b\n"}


@rows("`append`", "Starts again from `{id}` 0, or truncates its file")
@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ('file: "out/f0"; append: true;', {"f0": "old\n" + B + A}),
        ('file: "out/f0";', {"f0": B + A}),
        ('file: "out/f{id}"; closeMode: count; tuplesPerFile: 5u;', {"f0": B, "f1": A}),
    ],
)
def test_old_files_and_later_runs(tailrace, params, expected):
    write("out/f0", "old\n")
    sink(tailrace, params)
    feed(tailrace, [BO])
    feed(tailrace, [AL], name="more.jsonl")
    assert contents() == expected


@rows("`closeMode`", "`tuplesPerFile`", "`bytesPerFile`", "`{id}`", "A name from the first tuple")
@pytest.mark.parametrize(
    ("file", "params", "expected"),
    [
        ('"{id}"', "closeMode: never;", {"0": I + B + B + A}),
        ('"{id}"', "closeMode: punct;", {"0": I, "1": B + B + A}),
        ('"{id}-{id}"', "closeMode: count; tuplesPerFile: 2u;", {"0-0": I + B, "1-1": B + A}),
        ('"{id}"', "closeMode: size; bytesPerFile: 2ul * 5ul;", {"0": I, "1": B + B, "2": A}),
        ('"{id}"', "closeMode: dynamic;", {"0": I, "1": B, "2": B, "3": A}),
        ("name", "closeMode: dynamic; suppress: name;", {"Ines": "31\n", "Bo": "7\n7\n", "Al": "9\n"}),
        ("name", "", {"Ines": I + B + B + A}),
        ("name", "closeMode: count; tuplesPerFile: 3u;", {"Ines": I + B + B, "Al": A}),
        ("name", "closeMode: punct; append: true;", {"Ines": I, "Bo": B + B + A}),
        ('"f"', "closeMode: count; tuplesPerFile: 3u; append: true;", {"f": I + B + B + A}),
    ],
)
def test_closing(tailrace, file, params, expected):
    sink(tailrace, f'file: "out/" + {file}; {params}')
    feed(tailrace, [INES, WINDOW, BO, BO, AL, WINDOW, FINAL])
    assert contents() == expected


@rows("`timePerFile`")
def test_a_timer_closes_the_file(tailrace):
    sink(tailrace, 'file: "out/{id}"; closeMode: time; timePerFile: 0.05;')
    process = live(tailrace, "--commit-interval 20ms")
    process.send(jsonl([BO]))
    process.wait_until(lambda: contents() == {"0": B})
    process.finish(last_input=jsonl([AL]).encode())
    assert contents() == {"0": B, "1": A}


@rows("Overwrites a name that comes again")
@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ('file: "out/f.csv"; closeMode: count; tuplesPerFile: 2u;', {"f-0.csv": B + A, "f-1.csv": B}),
        ('file: "out/" + name; closeMode: dynamic;', {"Bo": B, "Al": A, "Bo.1": B}),
        ('file: "out/" + name; closeMode: dynamic; append: true;', {"Bo": B + B, "Al": A}),
    ],
)
def test_a_name_that_comes_again_loses_nothing(tailrace, params, expected):
    assert sink(tailrace, params).says("overwrite") == ("append" not in params)
    feed(tailrace, [BO, AL, BO])
    assert contents() == expected


@rows("`{localtime:F}`, `{gmtime:F}`")
def test_times_in_names(tailrace):
    sink(tailrace, 'file: "out/{localtime:%z}{gmtime:%z}{gmtime:x}${other}{.a}";')
    feed(tailrace, [BO], env={"TZ": "EAST-2"})
    assert contents() == {"+0200+0000x${other}{.a}": B}


@rows("Expands modifiers and `..` in an attribute")
def test_an_attribute_stays_text(tailrace):
    assert sink(tailrace, 'file: "out/" + name; suppress: name;').says("percent-encoded")
    feed(tailrace, [{"name": "../{id}/x", "age": 1}])
    assert contents() == {"%2E./%7Bid}/x": "1\n"}


@rows("An empty input leaves an empty file")
@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ("", {"f": ""}),
        ('file: "out/{id}"; closeMode: count; tuplesPerFile: 1u;', {"0": ""}),
        ('file: "out/{id}"; closeMode: dynamic;', {}),
        ('file: "out/" + name;', {}),
    ],
)
def test_empty_input(tailrace, params, expected):
    sink(tailrace, params)
    feed(tailrace, [])
    assert contents() == expected


@rows("`compression`")
@pytest.mark.parametrize(("codec", "module"), [("zlib", zlib), ("gzip", gzip), ("bzip2", bz2)])
def test_compression(tailrace, codec, module):
    sink(tailrace, f"compression: {codec};")
    feed(tailrace, [BO])
    assert module.decompress(files()["f"]).decode() == B


@rows("`encoding`")
def test_encoding(tailrace):
    sink(tailrace, 'encoding: "ISO-8859-1";')
    feed(tailrace, [BO | {"name": "é"}, BO | {"name": "水"}], status=3)
    assert files() == {"f": b'"\xe9",7\n'}
    assert len(rejects()) == 1


@rows("`hasDelayField`", "Rounds floats to 15 or 6 digits")
def test_delays_and_floats(tailrace):
    said = sink(tailrace, "hasDelayField: true;", "float64 x")
    feed(tailrace, [{"@delay": 0.5, "x": 0.1 + 0.2}, {"x": 1.0}])
    assert contents() == {"f": "0.5,0.30000000000000004\n0,1\n"}
    assert said.says("@delay")
    assert said.says("more digits")


@rows("`writePunctuations`")
@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ('file: "out/{id}"; closeMode: punct;', {"0": "B<W>", "1": "AB<F>"}),
        ('file: "out/{id}"; closeMode: count; tuplesPerFile: 4u;', {"0": "B<W>AB<F>"}),
        ('file: "out/" + name;', {"Bo": "B<W>AB<F>"}),
    ],
)
def test_punctuation_is_written(tailrace, params, expected):
    sink(tailrace, f"{params} writePunctuations: true;")
    feed(tailrace, [BO, WINDOW, AL, BO, FINAL])

    def short(text):
        return re.sub(r"Punctuation received: (.)\w+Marker\n", r"<\1>", text).replace(B, "B").replace(A, "A")

    assert {name: short(text) for name, text in contents().items()} == expected


@rows("`flush`", "`flushOnPunctuation`", "Shows a file while it is written")
@pytest.mark.parametrize(
    ("params", "option"), [("flush: 2u;", b"max-in-flight: 2"), ("flushOnPunctuation: true;", b"commit-on-mark")]
)
def test_a_flushed_file_shows_while_it_is_open(tailrace, params, option):
    closing = 'file: "out/{id}"; closeMode: count; tuplesPerFile: 9u;'
    assert sink(tailrace, closing).says("appears when it is whole")
    assert option in sink(tailrace, closing + params).stdout
    process = live(tailrace, "--commit-interval 1h")
    process.send(jsonl([BO, AL, WINDOW]))
    process.wait_until(lambda: contents() == {"0": B + A})
    process.finish()


def test_what_standard_output_has_no_use_for_is_said(tailrace):
    assert sink(tailrace, 'file: "/dev/stdout"; flush: 1u;').says("flush", "left out")
    assert feed(tailrace, [BO, AL]).stdout.decode() == B + A


@rows("`moveFileToDirectory`", "The output port", "Does not move the file of `never` at a shutdown")
@pytest.mark.parametrize(
    ("params", "expected"), [("closeMode: count; tuplesPerFile: 1u;", {"0": B, "1": A}), ("", {"0": B + A})]
)
def test_closed_files_are_moved_and_announced(tailrace, params, expected):
    os.mkdir("done")
    sink(tailrace, f'file: "out/{{id}}"; moveFileToDirectory: "done"; {params}', head="stream<rstring f> Closed")
    announced = parse_jsonl(feed(tailrace, [BO, AL]).stdout)
    assert (contents(), contents("done")) == ({}, expected)
    assert [line["path"] for line in announced] == [str(Path("done", name).resolve()) for name in expected]


@rows("Moves a file without its folders", "Mode 0666, less the umask")
def test_a_moved_file_keeps_its_folders(tailrace):
    said = sink(tailrace, 'file: "out/" + name + "/f"; closeMode: dynamic; moveFileToDirectory: "done";')
    feed(tailrace, [BO, AL], under="""sh -c 'umask 012; exec "$@"' sh""")
    assert contents("done") == {"Al/f": A, "Bo/f": B}
    assert os.stat("done/Al/f").st_mode & 0o777 == 0o664
    assert said.says("keeps the folders")


@rows("Punctuation while no file is open")
def test_a_marker_opens_no_file(tailrace):
    sink(tailrace, 'file: "out/{id}"; closeMode: count; tuplesPerFile: 1u; writePunctuations: true;')
    assert feed(tailrace, [BO, WINDOW, AL, FINAL]).says("no file was open")
    assert contents() == {"0": B, "1": A}


@rows("`writeFailureAction`", "Ignores write errors by default")
@pytest.mark.parametrize("action", ["ignore", "log", "terminate"])
def test_write_failures(tailrace, action):
    said = sink(tailrace, f'file: "out/{{id}}"; closeMode: punct; writeFailureAction: {action};')
    assert said.says("not ignored") == (action == "ignore")
    records = [BO | {"name": "x" * 1000}] * 600
    failed = feed(tailrace, records, under="prlimit --fsize=300000", status=None)
    assert ("dropped" in failed.stderr) == (action == "log")
    assert (failed.status == 1) == (action != "log")
    assert run(tailrace, "in.jsonl").written == (0 if action == "log" else 600)


@rows("`getSubmissionTimeValue()`")
def test_values_from_submission(tailrace):
    name = 'getSubmissionTimeValue("my.dir") + "/$" + getSubmissionTimeValue("STEM", "f") + $tail + "{id}"'
    said = sink(tailrace, f'file: {name}; closeMode: count; tuplesPerFile: (uint32)getSubmissionTimeValue("N");')
    assert said.says("environment variable my_dir")
    assert feed(tailrace, [BO, AL], status=2).says("my_dir is not set")
    feed(tailrace, [BO, AL], env={"my_dir": "out", "tail": "-", "N": "1"})
    assert contents() == {"$f-0": B, "$f-1": A}


@rows("A consistent region")
def test_a_killed_run_goes_on(tailrace):
    sink(tailrace, "", head="@consistent(trigger=periodic, period=1.0) () as Sink")
    write("in.jsonl", jsonl(BO | {"age": age} for age in range(3000)))
    process = start(tailrace, "in.jsonl --rate 100 --commit-interval 20ms")
    process.wait_until(lambda: contents().get("f"))
    process.signal(signal.SIGKILL)
    process.finish(None)
    run(tailrace, "in.jsonl")
    assert contents() == {"f": "".join(f'"Bo",{age}\n' for age in range(3000))}


@rows("A consistent region", "`truncateOnReset`", "`writeStateHandlerCallbacks`", "`nFilesOpened`, `nTupleWriteErrors`")
@pytest.mark.parametrize("traces", [False, True])
def test_a_host_engine_resets_to_a_checkpoint(tailrace, installed, traces):
    params = f"truncateOnReset: false; writeStateHandlerCallbacks: {str(traces).lower()};"
    assert sink(tailrace, params, head="@consistent(trigger=operatorDriven) () as Sink").says("truncateOnReset")
    enable_comments()
    steps = ["set input-format jsonl", "sink", f"write 0 {jsonl([BO])}", "drain 1", "checkpoint 1"]
    steps += [f"write 0 {jsonl([INES])}", "reset 1", f"write 0 {jsonl([AL])}", "checkpoint 2", "retire 2", "close 0"]
    assert host(installed, *steps, "counters").stdout == "1 opened, 0 errors\n"
    lines = contents()["f"].splitlines(keepends=True)
    assert [line for line in lines if not line.startswith("#")] == [B, A]
    assert (lines[1:3] == ["#drain(). Sequence Id: 1\n", "#checkpoint(). Sequence Id: 1\n"]) == traces


@rows("Parameters that do not go together")
@pytest.mark.parametrize(
    ("params", "schema", "words"),
    [
        ("tuplesPerFile: 3u;", PERSON, "closeMode count go together"),
        ("closeMode: size;", PERSON, "bytesPerFile"),
        ('format: txt; separator: ";";', PERSON, "only for the format csv"),
        ('separator: "ab";', PERSON, "one byte"),
        ("format: line;", PERSON, "just one field"),
        ("format: xml;", PERSON, "csv|txt|bin|line|block"),
        ("append: true; append: false;", PERSON, "twice"),
        ("file: upper(name);", PERSON, "config:2: upper() cannot be translated"),
        ('file: age > 1 ? "a" : "b";', PERSON, "expected ; before"),
        ('file: "{gmtime:%H";', PERSON, "closing brace"),
        ('file: "a\\0";', PERSON, "NUL"),
        ("", "Unknown", "Unknown is not a tuple type"),
        ("", "Unknown x", '"Unknown" is not a type'),
        ("", "list<In> x", "defined by itself"),
    ],
)
def test_what_streams_refuses_is_refused(tailrace, params, schema, words):
    assert sink(tailrace, params, schema, status=2).says(words)


def test_any_choice_of_parameters_lands_every_tuple(tailrace):
    limited = ["count; tuplesPerFile: 2u", "size; bytesPerFile: 9u", "time; timePerFile: 60.0"]
    choices = [
        ['"f"', '"{id}"', "name", '"{gmtime:%Y}"', 'name + "/{localtime:%F}-{id}"'],
        [f"closeMode: {mode};" for mode in ["never", "punct", "dynamic", *limited]],
        ["", "append: true;"],
        ["", "flush: 1u;", "flushOnPunctuation: true;"],
        ["", 'moveFileToDirectory: "ROOT/done";'],
        ["", "compression: gzip;"],
        ["", "writePunctuations: true;"],
    ]
    everything = list(itertools.product(*choices))
    chosen = everything if FULL else random.Random(1).sample(everything, 40)
    for root, (name, *params) in enumerate(chosen):
        sink(tailrace, f'file: "ROOT/out/" + {name}; {"".join(params)}'.replace("ROOT", str(root)))
        feed(tailrace, [BO, WINDOW, AL, INES, WINDOW, BO, FINAL])
        written = files(f"{root}/done" if params[3] else f"{root}/out").values()
        text = b"".join(gzip.decompress(data) if params[4] else data for data in written).decode()
        tuples = [line for line in text.splitlines(keepends=True) if not line.startswith("Punctuation")]
        assert sorted(tuples) == [A, B, B, I], (name, params)
