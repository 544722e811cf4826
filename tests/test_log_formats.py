"""Lines into fields: patterns, logfmt and container logs."""

import json
import os
import random
from pathlib import Path

import pytest
from support.files import original, rejects, write


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def parsed(tailrace, text, arguments, **options):
    return records(tailrace.convert(text, "log", "jsonl", arguments, **options))


def test_named_groups_become_fields_and_an_unused_one_is_null(tailrace):
    found = parsed(tailrace, "INFO up\n\nWARN\n", r"--pattern '^(?<level>\w+)(?: (?<text>.*))?$'")
    assert found == [{"level": "INFO", "text": "up"}, {"level": "WARN", "text": None}]


def test_a_line_that_does_not_match_is_rejected(tailrace):
    write("a.log", "1\nx\ny\n2\n")
    result = tailrace.run(r"a.log --pattern '^(?<n>\d+)$' -o out/a.csv", status=3)
    assert result.counts[:2] == (2, 2)
    assert len(result.notices) == 1 and result.says("a.log:2", "--pattern")
    assert [original(reject) for reject in rejects()] == [b"x", b"y"]


def test_a_pattern_that_backtracks_rejects_its_line_only(tailrace):
    write("a.log", "aa\n" + "a" * 60 + "b\naa\n")
    result = tailrace.run("a.log --pattern '^(?<x>(a|aa)+)$' -o out/a.csv", status=3)
    assert result.counts[:2] == (2, 1) and result.says("backtracks")


def test_a_pattern_sees_all_of_a_multiline_record(tailrace):
    found = parsed(tailrace, "E boom\n\tat x\nI ok\n", r"--multiline-prefix '\t' --pattern '^(?<l>.) (?<m>.*)'")
    assert [record["m"] for record in found] == ["boom\n\tat x", "ok"]


@pytest.mark.parametrize("arguments", ["--pattern '(a'", "--pattern 'a(b)'", "--pattern combined --input-format csv"])
def test_a_pattern_that_cannot_serve_is_refused(tailrace, arguments):
    assert tailrace.convert("a\n", "log", "jsonl", arguments, status=2).says("--pattern")


def test_the_combined_log_keeps_odd_requests(tailrace):
    text = (
        '::1 - jo ann [02/Jan/2027:03:04:05 +0100] "GET /a?b=\\"c\\" HTTP/1.1" 200 5 "-" "curl \\"8\\""\n'
        '10.0.0.1 - - [02/Jan/2027:03:04:06 +0100] "\\x16\\x03 junk" 400 -\n'
    )
    first, second = parsed(tailrace, text, "--pattern combined --set 'utc={.time:%T}'")
    assert first == {
        "client": "::1",
        "ident": "-",
        "user": "jo ann",
        "time": "02/Jan/2027:03:04:05 +0100",
        "method": "GET",
        "path": '/a?b=\\"c\\"',
        "protocol": "HTTP/1.1",
        "status": "200",
        "size": "5",
        "referer": "-",
        "agent": 'curl \\"8\\"',
        "utc": "02:04:05",
    }
    assert (second["method"], second["path"], second["agent"]) == (None, "\\x16\\x03 junk", None)


def test_the_real_access_log_is_taken_apart(tailrace, samples):
    result = tailrace.run(f"{samples}/real/apache-access.log.gz --pattern combined -o 'out/{{.time:%F}}/{{id}}.csv'")
    assert result.counts[:2] == (2947, 0)


def test_both_syslog_forms_give_the_same_fields(tailrace):
    text = (
        "<34>Oct  1 22:14:15 box su[42]: failed: twice\n"
        "2027-01-02T03:04:05.1+01:00 box kernel: up\n"
        '<165>1 2027-01-02T03:04:05Z box app - ID47 [a@1 k="x\\]y"][b@1] \ufeffhello there\n'
    )
    found = parsed(tailrace, text, "--pattern syslog --fields priority,time,host,app,pid,data,message")
    assert [list(record.values()) for record in found] == [
        ["34", "Oct  1 22:14:15", "box", "su", "42", None, "failed: twice"],
        [None, "2027-01-02T03:04:05.1+01:00", "box", "kernel", None, None, "up"],
        ["165", "2027-01-02T03:04:05Z", "box", "app", None, '[a@1 k="x\\]y"][b@1]', "hello there"],
    ]


def test_logfmt_round_trips(tailrace):
    rng = random.Random(1)
    values = ["", "1", "a=b", "two words", 'say "hi"', "tab\tand\nline", "é水", "x" * 150, "back\\slash"]
    wanted = [{f"k{key}": rng.choice(values) for key in rng.sample(range(12), rng.randint(1, 8))} for _ in range(500)]

    def spell(value):
        return value if value.isalnum() or value in ("", "a=b") else json.dumps(value, ensure_ascii=False)

    text = "".join(" ".join(f"{key}={spell(value)}" for key, value in record.items()) + "\r\n" for record in wanted)
    assert parsed(tailrace, text, "--input-format logfmt") == wanted


@pytest.mark.parametrize("line", ["just words", 'a="open', "=1", 'a="x"y', 'a"b=1'])
def test_what_is_not_logfmt_is_rejected(tailrace, line):
    write("a.logfmt", f"a=1 flag\n{line}\n")
    assert tailrace.run("a.logfmt -o out/a.jsonl", status=3).counts[:2] == (1, 1)
    assert [original(reject) for reject in rejects()] == [line.encode()]


def container_log(runtime, pieces):
    def line(number, stream, text, partial):
        if runtime == "cri":
            return f"t{number} {stream} {'P' if partial else 'F'} {text}\n"
        return json.dumps({"log": text + ("" if partial else "\n"), "stream": stream, "time": f"t{number}"}) + "\n"

    return "".join(line(number, *piece) for number, piece in enumerate(pieces))


@pytest.mark.parametrize("runtime", ["cri", "docker"])
def test_pieces_are_joined_for_each_stream_and_a_dangling_one_ends_with_the_file(tailrace, runtime):
    pieces = [("stdout", "a", True), ("stderr", "x", False), ("stdout", "b\\", False), ("stderr", "end", True)]
    assert parsed(tailrace, container_log(runtime, pieces), f"--input-format {runtime}") == [
        {"time": "t0", "stream": "stdout", "message": "ab\\"},
        {"time": "t1", "stream": "stderr", "message": "x"},
        {"time": "t3", "stream": "stderr", "message": "end"},
    ]


@pytest.mark.parametrize("block_size", ["97", "4096", "262144"])
@pytest.mark.parametrize("runtime", ["cri", "docker"])
def test_mixed_streams_give_each_their_own_traces(tailrace, runtime, block_size):
    rng = random.Random(2)
    wanted = {stream: [] for stream in ("stdout", "stderr")}
    queues = {stream: [] for stream in wanted}
    for number in range(1500):
        stream = rng.choice(list(wanted))
        lines = [f"start {number}"] + [f" at é{depth}" for depth in range(rng.choice([0, 0, 1, 5]))]
        wanted[stream].append("\n".join(lines))
        for line in lines:
            split = rng.choice([0, 0, 0, 3])
            queues[stream] += [(stream, line[:split], True)] * (split > 0) + [(stream, line[split:], False)]
    pieces = []
    while live := [queue for queue in queues.values() if queue]:
        pieces.append(rng.choice(live).pop(0))

    arguments = f"--input-format {runtime} --multiline-prefix ' '"
    found = parsed(tailrace, container_log(runtime, pieces), arguments, env={"TAILRACE_BLOCK_SIZE": block_size})
    assert {stream: [r["message"] for r in found if r["stream"] == stream] for stream in wanted} == wanted


def test_a_character_that_is_cut_between_pieces_is_whole_again(tailrace):
    text = b"t stdout P \xe6\xb0\nt stdout F \xb4\n"
    assert parsed(tailrace, text, "--input-format cri --fields message") == [{"message": "水"}]


def test_docker_attributes_are_kept(tailrace):
    text = '{"log":"a\\r\\n","stream":"stdout","attrs":{"tag":"web"},"time":"t"}\n'
    assert parsed(tailrace, text, "--input-format docker") == [
        {"time": "t", "stream": "stdout", "message": "a", "attrs": {"tag": "web"}}
    ]


def test_the_other_runtime_is_named(tailrace):
    result = tailrace.convert(
        container_log("cri", [("stdout", "a", False)]), "log", "jsonl", "--input-format docker", status=3
    )
    assert "--input-format cri" in result.stderr


def test_fields_come_from_the_path(tailrace):
    write("pods/shop_web-1_77/nginx/0.log", "t stdout F hi\n")
    write("pods/stray.log", "t stdout F hi\n")
    arguments = "pods --input-format cri --path-pattern '(?<ns>[^/_]+)_(?<pod>[^/_]+)_' -o 'out/{.ns}/{id}.jsonl'"
    assert tailrace.run(arguments, status=2).says("stray.log", "--path-pattern")
    tailrace.run(f"{arguments} --exclude stray.log --fields pod,message")
    assert json.loads(Path("out/shop/0.jsonl").read_text()) == {"pod": "web-1", "message": "hi"}


def test_a_stamp_without_a_year_is_dated_by_its_file(tailrace):
    write("a.log", "Dec 31 23:59:58 box app: old\nJan  1 00:00:01 box app: new\n")
    os.utime("a.log", (1577836900, 1577836900))  # Just after 2020 began.
    result = tailrace.run("a.log --pattern syslog --set 'day={.time:%F}' --fields day -o - --format lines")
    assert result.stdout == b"2019-12-31\n2020-01-01\n"
