"""Programs that write to a sink of the library."""

import gzip
import os
import random
import signal
import subprocess
from datetime import datetime, timezone
from pathlib import Path

import pytest
from support.command import BINARY, wait_until
from support.files import contents, landed, original, parse_jsonl, parse_table, published, read, rejects
from support.sink import CHECKPOINT, DRAIN, JSON, RESET, RETIRE, TEXT, TIME, Refused, SinkProgram


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started = []

    def start(output, **options):
        started.append(SinkProgram(output=output, **options))
        return started[-1]

    yield start
    assert all(each.end() in (0, -signal.SIGKILL) for each in started)


def refusal(call, *arguments, status=2, **keywords):
    with pytest.raises(Refused) as caught:
        call(*arguments, **keywords)
    assert caught.value.status == status, caught.value
    return str(caught.value)


def test_bytes_may_come_in_pieces_of_any_size(program):
    sink = program("out/{id}.jsonl", input_format="csv").open()
    for byte in b'a,b\n1,"x\ny"\n2,z':
        sink.write(bytes([byte]))
    sink.close()
    assert contents() == {"0.jsonl": '{"a":"1","b":"x\\ny"}\n{"a":"2","b":"z"}\n'}


def test_typed_records_keep_their_values(program):
    sink = program("out/all.jsonl").open()
    sink.put(n=None, t=True, i=-(2**63), f=0.1 + 0.2, whole=3.0, big=1e300, text='é"\n' + "x" * 70 + "\\")
    sink.put(when=datetime(2027, 1, 2, tzinfo=timezone.utc), early=(TIME, -1), raw=b"\xff\0", nan=float("nan"))
    sink.put(**{'a"b': (JSON, '{"k":\n[1, 12345678901234567890.5]}')}).put()
    sink.close()
    assert landed().splitlines() == [
        '{"n":null,"t":true,"i":-9223372036854775808,"f":0.30000000000000004,"whole":3.0,"big":1e+300,'
        '"text":"é\\"\\n' + "x" * 70 + '\\\\"}',
        '{"when":"2027-01-02T00:00:00Z","early":"1969-12-31T23:59:59.999999999Z","raw":"/wA=","nan":"NaN"}',
        '{"a\\"b":{"k": [1, 12345678901234567890.5]}}',
        "{}",
    ]


def test_text_is_escaped_wherever_it_needs_to_be(program):
    texts = [
        "x" * at + special + "y" * (size - at) for size in range(35) for at in range(size + 1) for special in '"\\\x1fé'
    ]
    sink = program("out/all.jsonl").open()
    for start in range(0, len(texts), 20):
        sink.put(**{text: text for text in texts[start : start + 20]})
    sink.close()
    assert [pair for record in parse_jsonl(landed()) for pair in record.items()] == [(text, text) for text in texts]


@pytest.mark.parametrize("text", ['1,"admin":true', '1}\n{"a":2', '"a\nb"', "", "[1"])
def test_a_json_value_cannot_add_fields_or_records(program, text):
    sink = program("out/all.jsonl").open()
    assert "field 2 (v)" in refusal(sink.put, a=1, v=(JSON, text))
    sink.put(a=2).close()
    assert landed() == '{"a":2}\n'


def test_text_that_is_not_utf8_goes_to_the_rejects(program):
    sink = program("out/{id}.csv").open().put(a="fine").put(a=(TEXT, b"\xff"))
    refusal(sink.close, status=3)
    assert (landed(), [original(reject) for reject in rejects()]) == ("a\nfine\n", [b'{"a":"\xff"}'])


def test_bytes_and_typed_records_mix_only_as_json_lines(program):
    assert "jsonl" in refusal(program("out/a.log").open().write("a\n").put, a=1)
    program("out/b.jsonl", input_format="jsonl").open().write('{"a":0}\n').put(a=1).close()
    assert read("out/b.jsonl") == b'{"a":0}\n{"a":1}\n'


def test_wrong_settings_fail_the_open(program):
    assert "{id}" in refusal(program("out/a.log", roll_count=5).open)
    assert "remove the option input" in refusal(program("out/a.log", input="x").open)
    assert not Path("out").exists()


def test_without_a_position_records_show_unasked(program):
    running = program("out/live.log", in_place="true")
    sink = running.open()
    for text in ("one\n", "one\ntwo\n"):
        sink.write(text[-4:])
        wait_until(lambda text=text: Path("out/live.log").exists() and landed() == text)
    assert "open it with one" in refusal(sink.commit, "7")


def test_a_multi_line_record_ends_when_it_is_quiet(program):
    options = {"in_place": "true", "multiline_start": "^S", "multiline_timeout": "20ms"}
    program("out/a.jsonl", **options).open().write("S1\n more\n")
    wait_until(lambda: published() and landed() == '{"message":"S1\\n more"}\n')


def test_a_commit_without_a_position_holds_back_no_lines(program):
    running = program("out/{id}.log", roll_count=1, multiline_start="^S", multiline_timeout="1h")
    running.open().write("S1\nS2\n more\n").commit()
    assert contents() == {"0.log": "S1\n", "1.log": "S2\n more\n"}


def test_a_sink_that_commits_by_itself_keeps_what_it_took_when_abandoned(program):
    running = program("out/{id}.csv", commit_interval="1h")
    running.open().put(a=1).abandon()
    assert published() == []
    running.open().put(a=2).close()
    assert landed() == "a\n1\n2\n"


@pytest.mark.parametrize(("output", "options"), [("out/a.log", {}), ("out/{shard}.log", {"shards": 1})])
def test_a_program_whose_files_show_only_at_the_end_can_be_run_again(program, output, options):
    lines = f"{'x' * 10_000}\n" * 400  # More than can wait, so most has been landed.
    running = program(output, commit_interval=0, threads=1, **options)
    running.open().write(lines).abandon()
    running.open().write(lines).close()
    assert landed().count("\n") == 400


@pytest.mark.parametrize("keeps_position", [False, True])
@pytest.mark.parametrize("last", ["x", "\r"])
def test_commits_and_groups_may_fall_within_a_record_that_is_too_long(program, keeps_position, last):
    running = program("out/{id}.log", max_record="1K")
    sink = running.open(keeps_position).write("a\n" + "x" * 5000 + last).commit()
    sink.begin().write("b\n").close()
    sink.write("y\nc\n").commit()
    refusal(sink.close, status=3)
    assert landed() == "a\nb\nc\n"
    assert b"".join(map(original, rejects())) == b"x" * 5000 + last.encode() + b"y"


def test_a_restart_goes_on_within_a_record_that_is_too_long(program):
    running = program("out/{id}.log", max_record="1K")
    running.open(keeps_position=True).write("x" * 5000).commit("1").abandon()
    refusal(running.open(keeps_position=True).write("y\nc\n").commit("2").close, status=3)
    assert landed() == "c\n"


def test_a_mistake_that_shows_late_fails_the_sink(program):
    sink = program("out/{id}.log", input_encoding="latin1").open(keeps_position=True)
    assert "--input-encoding" in refusal(lambda: sink.write("a\n").commit("1"), status=1)


def test_each_published_file_is_called_back(program):
    running = program("out/{id}.log", roll_count=2)
    running.open().write("a\nb\nc\n").commit()
    assert running.said == [f"published {Path('out/0.log').resolve()} 2 4"]


def test_a_position_comes_back_with_just_what_it_covers(program):
    options = {"input_format": "csv", "roll_count": 2, "commit_interval": 0}
    first = program("out/{id}.jsonl", **options)
    sink = first.open(keeps_position=True)
    assert first.position == ""
    sink.write("a\n1\n2\n3\n4").commit("within a record")
    sink.write("4\n" + f"{'lost' * 10_000}\n" * 200)  # More than can wait, so most has been landed.
    first.kill()
    assert published() == ["0.jsonl"]

    second = program("out/{id}.jsonl", **options)
    sink = second.open(keeps_position=True)
    assert second.position == "within a record"
    sink.write("5\n6\n").commit("end").close()
    assert landed() == "".join(f'{{"a":"{value}"}}\n' for value in (1, 2, 3, 45, 6))
    second.open(keeps_position=True).abandon()
    assert second.position == "end"
    assert "open the sink with one" in refusal(second.open)


def test_a_close_never_publishes_what_the_position_does_not_cover(program):
    running = program("out/{id}.log")
    assert "commit before closing" in refusal(
        running.open(keeps_position=True).write("a\n").commit("1").write("b\n").close
    )
    running.open(keeps_position=True).close()
    assert (running.position, landed()) == ("1", "a\n")


def test_a_write_error_fails_the_sink_and_the_next_goes_on(program, tmp_path):
    full = tmp_path / "full"
    running = program("out/{id}.log", env=with_faults(full_while=full))
    sink = running.open(keeps_position=True).write("a\n").commit("1")
    full.touch()
    assert "No space left" in refusal(sink.write("b\n").commit, "2", status=1)
    assert "No space left" in refusal(sink.write, "c\n", status=1)
    sink.abandon()
    full.unlink()
    running.open(keeps_position=True).write("b\n").commit("2").close()
    assert (running.position, landed()) == ("1", "a\nb\n")


def with_faults(**faults):
    variables = {f"FAULTS_{name.upper()}": str(value) for name, value in faults.items()}
    return os.environ | variables | {"LD_PRELOAD": str(BINARY.parent / "libfaults.so")}


def test_a_mark_ends_a_window(program):
    sink = program("out/{group}.csv", roll_on="group").open()
    sink.put(a=1).put(a=2).mark().mark().put(a=3).close()
    assert contents() == {"0.csv": "a\n1\n2\n", "2.csv": "a\n3\n"}


def test_a_mark_is_written_where_the_format_has_one(program):
    program("out/a", format="streams-csv", punctuation="add").open().mark().put(a=1).mark().put(a=2).close()
    window = "Punctuation received: WindowMarker\n"
    assert contents() == {"a": f"{window}1\n{window}2\nPunctuation received: FinalMarker\n"}


def test_named_streams_become_files_and_stay_below_the_root(program):
    sink = program("out/{source}", format="raw", write_empty="true").open()
    streams = {
        "a/b.bin": random.Random(1).randbytes(700_000),
        "packed.dat": gzip.compress(b"x"),
        "../up": b"y",
        "none": b"",
    }
    for name, data in streams.items():
        sink.begin(name).write(data).close()
    sink.close()
    assert {name: Path("out", name).read_bytes() for name in published()} == {
        name.replace("..", "%2E."): data for name, data in streams.items()
    }


def test_each_stream_has_its_own_format_and_header(program):
    sink = program("out/all.jsonl").open()
    sink.begin("a.csv").write("x\n1\n").close()
    sink.begin("b.csv.gz").write(gzip.compress(b"y\n2")).close()
    sink.close()
    assert landed() == '{"x":"1"}\n{"y":"2"}\n'


def test_streams_are_copied_to_an_output_that_has_no_format(program):
    sink = program("out/{source}").open()
    sink.begin("a.csv").write("x,y\n1,2\n").close()
    sink.close()
    assert contents() == {"a.csv": "x,y\n1,2\n"}


@pytest.mark.parametrize(("output", "options"), [("outer", {}), ("{source.stem}", {"group_level": "file"})])
def test_a_group_within_another_has_its_own_header_and_its_own_end(program, output, options):
    sink = program(f"out/{output}.jsonl", **options).open()
    outer = sink.begin("outer.csv", "file").write("x\n1\n")
    middle = outer.begin().write("y\n2")
    middle.begin("inner.tsv").write("z\tw\n3\t4").close()
    middle.close()
    outer.begin().put(n=5).close()
    outer.write("6").close()
    sink.close()
    assert contents() == {"outer.jsonl": '{"x":"1"}\n{"z":"3","w":"4"}\n{"y":"2"}\n{"n":5}\n{"x":"6"}\n'}


def test_open_groups_are_fed_from_several_threads(program):
    running = program("out/{source}.log")
    sink = running.open()
    groups = [sink.begin(f"g{index}") for index in range(3)]
    running.call("threads", 0, 10_000, *(group.number for group in groups), 0)
    groups[1].abandon()
    groups[2].close()
    groups[0].close()
    sink.close()
    assert published() == ["g0.log", "g2.log", "sink.log"]
    for name, number in (("g0", groups[0].number), ("g2", groups[2].number), ("sink", 0)):
        lines = read(f"out/{name}.log").decode().splitlines()
        by_thread = sorted(lines, key=lambda line: line.split()[1])
        assert by_thread == [f"{number} {thread} {index}" for thread in range(4) for index in range(10_000)]
    assert [line for line in running.said if "published" not in line] == [
        'the group "g1" was abandoned, so 40000 records (355560 bytes) are dropped'
    ]


def test_groups_that_are_open_at_the_end_leave_no_file_and_one_message(program):
    running = program("out/{id}.log", roll_on="group", roll_count=1)
    sink = running.open()
    sink.begin("a").write("1\n2\n").begin("within").write("3\n")
    sink.begin("b").write("4\n")
    sink.close()
    assert (published(), running.dropped) == ([], 4)
    assert running.said == ["3 groups were still open, so 4 records (8 bytes) are dropped"]


def test_a_group_that_cannot_be_held_fails_alone_and_counts_its_later_records(program, tmp_path):
    full = tmp_path / "full"
    running = program("out/{source}.log", env=with_faults(full_while=full, calls="* */groups*"))
    sink = running.open()
    group = sink.begin("large")
    full.touch()
    assert "No space left" in refusal(group.write, "x\n" * 131_072, status=1)
    full.unlink()
    refusal(group.write, "y\n", status=1)
    refusal(group.close, status=1)
    sink.begin("small").write("z\n").close()
    sink.close()
    assert (contents(), running.dropped) == ({"small.log": "z\n"}, 131_073)


@pytest.mark.parametrize(
    ("options", "files"),
    [
        ({}, {"query.log": "0\n3\n", "a.log": "1\n", "c.log": "2\n"}),
        ({"group_level": "outer"}, {"query.log": "0\n1\n2\n3\n"}),
    ],
)
def test_the_level_chooses_which_of_nested_groups_make_files(program, options, files):
    sink = program("out/{source}.log", **options).open()
    outer = sink.begin("query", "outer").write("0\n")
    outer.begin("a", "inner").write("1\n").close()
    outer.begin("b", "inner").write("failed\n").abandon()
    outer.begin("c", "inner").write("2\n").close()
    outer.write("3\n").close()
    sink.close()
    assert contents() == files


def test_a_record_outside_the_chosen_level_is_refused(program):
    sink = program("out/{source}.log", group_level="file").open()
    assert "level file" in refusal(sink.write, "a\n")
    assert "level file" in refusal(sink.begin("q", "query").write, "a\n")


def test_a_group_joins_a_growing_file_whole_or_not_at_all(program):
    sink = program("out/all.log", if_exists="append").open()
    kept, failed = sink.begin().write("a\n"), sink.begin().write("b\n")
    failed.abandon()
    kept.write("c\n").close()
    sink.close()
    assert landed() == "a\nc\n"


def test_a_reset_goes_back_to_any_checkpoint_that_is_not_retired(program):
    first = program("out/all.log", in_place="true", checkpoints="true")
    sink = first.open().write("never\n").step(RESET, 0)
    for number in (1, 2, 3):
        sink.write(f"{number}\n").step(DRAIN, number).step(CHECKPOINT, number)
    assert published() == []
    sink.step(RETIRE, 1).write("lost\n")
    assert landed() == "1\n"
    first.kill()

    sink = program("out/all.log", in_place="true", checkpoints="true").open()
    assert "have been published" in refusal(sink.step, RESET, 0)
    assert "its last is 3" in refusal(sink.step, RESET, 4)
    assert "reset first" in refusal(sink.step, CHECKPOINT, 3)
    sink.step(RESET, 2).write("again\n").step(CHECKPOINT, 3).write("last\n").close()
    assert landed() == "1\n2\nagain\nlast\n"
    assert not list(Path("out").glob(".tailrace/*/checkpoint*"))
    assert "have been published" in refusal(sink.program.open().step, RESET, 3)


def test_an_output_keeps_to_checkpoints_or_to_positions(program):
    program("out/a{id}.log", checkpoints="true").open().write("held\n").step(CHECKPOINT, 1).abandon()
    for keeps_position in (False, True):
        assert "set the option checkpoints" in refusal(program("out/a{id}.log").open, keeps_position)
    program("out/b{id}.log").open(keeps_position=True).commit("100").close()
    assert "without checkpoints" in refusal(program("out/b{id}.log", checkpoints="true").open)


def test_a_checkpoint_lies_between_groups(program):
    sink = program("out/{source}.log", checkpoints="true").open()
    group = sink.begin("a").write("1\n")
    assert "within a group" in refusal(sink.step, CHECKPOINT, 1)
    group.close()
    sink.step(CHECKPOINT, 1).step(RETIRE, 1)
    assert contents() == {"a.log": "1\n"}


def test_a_drain_ends_files_that_can_roll(program):
    sink = program("out/{id}.log", checkpoints="true").open()
    sink.write("a\n").step(DRAIN, 1).step(CHECKPOINT, 1).write("b\n").step(RETIRE, 1)
    assert contents() == {"0.log": "a\n"}


def test_a_damaged_checkpoint_is_reported(program):
    sink = program("out/{id}.log", checkpoints="true").open().write("abc\n").step(CHECKPOINT, 1)
    (path,) = Path("out").glob(".tailrace/*/checkpoint-1")
    path.write_bytes(path.read_bytes().replace(b"abc", b"abd"))
    assert "checkpoint-1 is damaged" in refusal(sink.step, RETIRE, 1, status=1)
    assert published() == []


def test_the_steps_are_traced_as_streams_does(program):
    sink = program("out/a", format="streams-csv", trace_checkpoints="true").open()
    sink.put(a=1).step(DRAIN, 1).step(CHECKPOINT, 1).put(a=2).step(RESET, 1).put(a=3).step(RETIRE, 1).close()
    assert landed().splitlines() == [
        "1",
        "#drain(). Sequence Id: 1",
        "#checkpoint(). Sequence Id: 1",
        "#reset(). Sequence Id: 1 Reset attempt: 0",
        "3",
        "#retireCheckpoint()",
    ]


def test_the_example_lands_each_order_once_through_kills(installed, tmp_path):
    count = 400_000
    command = [installed.program("examples/sink.c"), f"{tmp_path}/out/{{.city}}/{{id}}.csv.gz", str(count)]
    rng = random.Random(5)
    for _ in range(6):
        faults = with_faults(at=rng.randint(30, 250), action="die")
        assert subprocess.run(command, env=faults, stdout=subprocess.DEVNULL, check=False).returncode == -signal.SIGKILL
    for _ in range(2):
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    orders = [int(row["order"]) for text in contents(tmp_path / "out").values() for row in parse_table(text)]
    assert orders == [n for n in range(count) if n % 3] + list(range(0, count, 3))
