"""--spelling javascript, --as-text, and line ends for json and raw."""

import json
import random

import pytest
from support.files import parse_jsonl, write

SPELLINGS = {
    '{"a": [1, 2] , "b" : { } }': '{"a":[1,2],"b":{}}',
    " [ 1.0,-0,-0.0,1E3,1e-07,1e21,1e20,0.000001,0.0000001,-12.50,1.5e300 ] ": (
        "[1,0,0,1000,1e-7,1e+21,100000000000000000000,0.000001,1e-7,-12.5,1.5e+300]"
    ),
    "[0.10000000000000001,0.30000000000000004,5e-324]": "[0.1,0.30000000000000004,5e-324]",
    r'"\u00e9\/\u000A\u0022\u005C\\u0041"': r'"é/\n\"\\\\u0041"',
    r'"\u001F\u007f\uD83C\uDF0A\uD83Cx"': '"\\u001f\x7f🌊\\ud83cx"',
    r'{"b":1,"10":{"x":1,"\u0031":2},"2":3}': '{"2":3,"10":{"1":2,"x":1},"b":1}',
    '{"b":1,"02":4,"4294967295":5}': '{"b":1,"02":4,"4294967295":5}',
    "[9007199254740993,1152921504606846976,1e400]": "[9007199254740993,1152921504606846976,1e+400]",
    '{"a":1,"a":2}': '{"a":1,"a":2}',
}


def test_values_are_spelled_as_javascript_does_unless_that_loses_something(tailrace):
    result = tailrace.convert("\n".join(SPELLINGS), "jsonl", "jsonl", "--spelling javascript")
    assert result.stdout.decode().split("\n")[:-1] == list(SPELLINGS.values())


@pytest.mark.parametrize(
    ("to", "options", "expected"),
    [
        ("jsonl", "--drop x", '{"7":1.5,"t":"é","n":[1,{}]}\n' * 2),
        ("jsonl", "--fields n,t", '{"n":[1,{}],"t":"é"}\n' * 2),
        ("json", "--fields 7 --line-end '!'", '[{"7":1.5},{"7":1.5}]!'),
        ("csv", "--drop x", "7,t,n\n" + '1.5,é,"[1,{}]"\n' * 2),
        ("raw", "--fields n --line-end=--", "[1,{}]--" * 2),
    ],
)
def test_fields_are_spelled_so_too(tailrace, to, options, expected):
    data = '{"t": "\\u00e9", "x": 0, "n": [1.0, { }], "7": 1.50}\n' * 2
    assert tailrace.convert(data, "jsonl", to, f"--spelling javascript {options}").stdout.decode() == expected


def random_value(rng, depth=0):
    kind = rng.randrange(6 if depth < 4 else 4)
    if kind == 0:
        return rng.choice([None, True, False, rng.randrange(-(10**20), 10**20)])
    if kind == 1:
        return rng.uniform(-1, 1) * 10 ** rng.randrange(-12, 15)
    if kind <= 3:
        return "".join(rng.choices('a1"\\/\n\0é🌊 ', k=rng.choice([0, 1, 5, 70])))
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(5))]
    return items if kind == 4 else {rng.choice(["a", "é", "1", "20", "3", "", "1x"]): item for item in items}


def test_no_value_changes_and_a_second_spelling_changes_nothing(tailrace):
    rng = random.Random(1)
    records = [{"v": random_value(rng), "0": random_value(rng)} for _ in range(2000)]
    spelled = tailrace.convert(json.dumps(records, indent=1), "json", "jsonl", "--spelling javascript").stdout
    assert parse_jsonl(spelled) == records
    assert all(line.startswith(b'{"0":') for line in spelled.splitlines())
    assert tailrace.convert(spelled, "jsonl", "jsonl", "--spelling javascript").stdout == spelled


def test_a_json_array_takes_a_line_end(tailrace):
    assert tailrace.convert("1\n2\n", "jsonl", "json", r"--line-end '\r\n'").stdout == b"[\r\n1,\r\n2\r\n]\r\n"


def test_as_text_reads_values_elements_and_lines(tailrace):
    write("in/a.json", '[{"a": 1},\n {\n "b": "x"\n }, 3, {"bad"}]')
    write("in/b.xml", "<r><e>1</e></r>")
    write("in/c.csv", "h\n1\n")
    result = tailrace.run("in --as-text -o - --format jsonl", status=3)
    texts = ['{"a": 1}', '{"b":"x"}', "3", "<e>1</e>", "h", "1"]
    assert parse_jsonl(result.stdout) == [{"message": text} for text in texts]
    assert tailrace.run("in/c.csv --as-text --input-format csv -o -", status=2).says("--as-text is not for csv")
