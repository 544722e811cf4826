"""The json format: arrays, values laid out in any way, and JSON Lines in a .json file."""

import csv
import io
import json
import os
import random
import subprocess
import tarfile
import time
from pathlib import Path

import pytest

TAILRACE = Path(os.environ.get("TAILRACE_BUILD", "build")).resolve() / "tailrace"
SAMPLES = Path(os.environ.get("TAILRACE_SAMPLES", "../shared/samples"))
WAYS = [("1", "1", "portable"), ("3", "61", "avx2"), ("2", "700", ""), ("2", "", "")]


def run(*arguments, status=0, **env):
    done = subprocess.run([TAILRACE, "run", *arguments], capture_output=True, env=os.environ | env)
    assert status is None or done.returncode == status, done.stderr
    return done


def lines(data):
    return [json.loads(line) for line in data.splitlines() if line.startswith((b"{", b"[", b'"')) or b":" not in line]


@pytest.fixture
def convert(tmp_path):
    """Converts in several ways, which must all give the same."""

    def convert(text, *options, to="jsonl", status=0):
        (tmp_path / "in.json").write_bytes(text.encode())
        arguments = [tmp_path / "in.json", "-o", "-", "--format", to, *options]
        results = [
            run(*arguments, "--threads", threads, status=status, TAILRACE_BLOCK_SIZE=size, TAILRACE_SIMD=simd)
            for threads, size, simd in WAYS
        ]
        assert len({(done.returncode, done.stdout, str(lines(done.stderr))) for done in results}) == 1
        return results[0]

    return convert


def some_text(rng):
    return "".join(rng.choices('ab \\\\"/*{}[],:\n\té→😀', k=rng.choice([0, 3, 9, 90])))


def some_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 3)
    if kind == 3:
        return [some_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    if kind == 4:
        return {some_text(rng): some_value(rng, depth + 1) for _ in range(rng.randrange(4))}
    return [some_text(rng), rng.choice([None, True, False]), rng.choice([-1, 0.5, 1e30, 10**25])][kind]


def some_records(seed, count):
    rng = random.Random(seed)
    return [{"id": i, "a": some_value(rng), "b": some_value(rng)} for i in range(count)]


LAYOUTS = {
    "array": json.dumps,
    "compact array": lambda rs: json.dumps(rs, separators=(",", ":"), ensure_ascii=False),
    "indented array": lambda rs: json.dumps(rs, indent=2),
    "tabs and CRLF": lambda rs: json.dumps(rs, indent="\t").replace("\n", "\r\n"),
    "CR": lambda rs: json.dumps(rs, indent=1).replace("\n", "\r"),
    "two arrays": lambda rs: json.dumps(rs[:7]) + "\n" + json.dumps(rs[7:]),
    "lines": lambda rs: "".join(json.dumps(r) + "\n" for r in rs),
    "run together": lambda rs: "".join(json.dumps(r) for r in rs),
    "indented values": lambda rs: "\n".join(json.dumps(r, indent=2) for r in rs),
    "values at the margin": lambda rs: "\n".join(json.dumps(r, indent=0) for r in rs),
    "RFC 7464": lambda rs: "".join(f"\x1e{json.dumps(r)}\n" for r in rs),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_records(convert, layout):
    records = some_records(layout, 120)
    text = LAYOUTS[layout](records)
    assert lines(convert(text).stdout) == records
    assert json.loads(convert(text, "--drop", "b", to="json").stdout) == [{"id": r["id"], "a": r["a"]} for r in records]


def test_values_that_are_not_objects(convert):
    assert convert('[1.50, "a,]" ,null,\n[ 1,\n2 ],true]').stdout == b'1.50\n"a,]"\nnull\n[1,2]\ntrue\n'
    assert convert('["a",1]\n["b",2]\n').stdout == b'["a",1]\n["b",2]\n'
    assert convert("[7,8]", to="csv").stdout == b"value\n7\n8\n"
    assert convert("[ ]\n").stdout == b""


def test_nested_values_become_compact_cells_with_their_digits_and_escapes(convert):
    text = '[\n {\n "a": {\n "n": [ 1.0E+2, -0 ],\n "s": " \\u00e9\\/ "\n }\n }\n]'
    cell = '{"n":[1.0E+2,-0],"s":" \\u00e9\\/ "}'
    assert list(csv.reader(io.StringIO(convert(text, to="csv").stdout.decode()))) == [["a"], [cell]]


def test_a_late_key_widens_the_table(convert):
    assert convert(json.dumps([{"a": 1}] * 5000 + [{"b": 2}]), to="csv").stdout == b"a,b\n" + b"1,\n" * 5000 + b",2\n"


def test_comments_and_trailing_commas_change_nothing(convert):
    text = '// it\'s "[\n[ /* ] */ {"a": [1, 2,], // }"\n "b": "//",},\n/* {"a":0},\n*/ 3 /**/, ] // end'
    assert lines(convert(text).stdout) == [{"a": [1, 2], "b": "//"}, 3]
    assert lines(convert('{"a":1},\n/*\n{"a":2}\n{"a":3}\n*/\n{"a":4},\n').stdout) == [{"a": 1}, {"a": 4}]


@pytest.mark.parametrize("bad", ['{"a":1 2}', '{"a":\ntr ue}', "1 2", '{"a":[,]}', "{'a':1}", '{"a":1/**/2}', "/x"])
def test_a_bad_element_is_rejected_alone(convert, bad):
    done = convert(f'[{{"a":1}},{bad},{{"a":2}}]', status=3)
    assert lines(done.stdout) == [{"a": 1}, {"a": 2}]
    assert [reject["original"] for reject in lines(done.stderr)] == [bad]


def test_a_line_cut_off_anywhere_is_rejected_alone(convert):
    whole = '{"a":[1,{"b":"x\\"y"}],"c":{"d":null}}'
    bad = [whole[:end] for end in range(1, len(whole))] + ['{"a:"*/*"}', "# note"]
    done = convert("".join(f'{line}\n{{"n":{i}}}\n' for i, line in enumerate(bad)), status=3)
    assert lines(done.stdout) == [{"n": i} for i in range(len(bad))]
    assert [reject["original"] for reject in lines(done.stderr)] == bad


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damage_gives_the_same_result_in_blocks_of_any_size(convert, layout):
    rng = random.Random(layout)
    for _ in range(int(os.environ.get("TAILRACE_ROUNDS", "2"))):
        text = list(LAYOUTS[layout](some_records(rng.random(), 20)))
        for _ in range(rng.choice([1, 3, 20])):
            text[rng.randrange(len(text))] = rng.choice([*'"\\{}[],\n/', "", "/*", "*/", "//", "\n{"])
        for line in convert("".join(text), status=None).stdout.split(b"\n")[:-1]:
            json.loads(line)


def test_a_truncated_array_is_reported(convert):
    assert b"not closed" in convert('[{"a":1},{"a":2},{"a', status=1).stderr


def test_common_mistakes_are_named(convert):
    assert b"no NaN" in convert('[{"a":NaN}]', status=3).stderr
    assert b"above the array" in convert('```json\n[{"a":1}]\n```\n', status=1).stderr


def test_an_element_past_the_limit_is_rejected_alone(convert):
    done = convert(json.dumps([{"a": 1}, {"a": ['"]}'] * 300}, {"a": 2}]), "--max-record", "100", status=3)
    assert lines(done.stdout) == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize("text", ['[{"a":1},{"a":2}]', '[{"a":1}]\n', '[\n{"a":1}\n]', '[{"a":1},\n{"a":2}]', "{\n}"])
def test_jsonl_names_the_format_that_fits(convert, text):
    assert convert(text, "--input-format", "jsonl", status=1).stderr.count(b"--input-format json") == 1


def test_jsonl_still_takes_a_list_on_each_line(convert):
    assert convert('[{"a":1}]\n[{"a":2}]\n', "--input-format", "jsonl").stdout == b'[{"a":1}]\n[{"a":2}]\n'


@pytest.mark.parametrize("layout", ["array", "indented array", "indented values"])
def test_a_killed_run_goes_on_and_each_file_is_an_array(tmp_path, layout):
    records = some_records(1, 2000)
    (tmp_path / "in.json").write_text(LAYOUTS[layout](records))
    arguments = [tmp_path / "in.json", "-o", tmp_path / "out/{id:03}.json", "--roll-count", "170"]
    for _ in range(2):
        with subprocess.Popen([TAILRACE, "run", *arguments, "--rate", "3000", "--commit-interval", "10ms"]) as process:
            time.sleep(0.2)
            process.kill()
    run(*arguments)
    assert [r for path in sorted(tmp_path.glob("out/*.json")) for r in json.loads(path.read_text())] == records


def test_the_json_test_suite(tmp_path):
    if not SAMPLES.exists():
        pytest.skip(f"{SAMPLES} is absent")
    with tarfile.open(SAMPLES / "json-test-suite.tar.gz") as suite:
        for member in suite:
            if not Path(member.name).name.startswith(("y_", "n_")):
                continue
            data = suite.extractfile(member).read()
            (tmp_path / "in.json").write_bytes(data)
            done = run(tmp_path / "in.json", "-o", "-", status=None)
            records = json.loads(done.stdout or "[]") if done.returncode != 1 else None
            assert done.returncode in (0, 1, 3), member.name
            if "/y_" in member.name:
                value = json.loads(data)
                assert records == (value if isinstance(value, list) else [value]), member.name
