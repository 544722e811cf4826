"""Files that end with a group of records, an input or a name, and shards."""

import json

import pytest
from support.files import append, contents, landed, published, rejects, write

WINDOW = '{"@punctuation":"window"}\n'


def numbers(*values):
    return "".join(f"{value}\n" for value in values)


def keyed(keys):
    return "".join(json.dumps({"k": key, "n": n}) + "\n" for n, key in enumerate(keys))


def test_every_n_records_are_a_group_whose_partitions_share_its_number(tailrace):
    write("in.jsonl", keyed("abaaabb"))
    tailrace.run("in.jsonl -o out/{.k}/{group}.log --group-size 3 --set message={.n} --fields message")
    assert contents() == {
        "a/0.log": "0\n2\n",
        "a/1.log": "3\n4\n",
        "b/0.log": "1\n",
        "b/1.log": "5\n",
        "b/2.log": "6\n",
    }


def test_groups_do_not_depend_on_blocks_and_go_on_counting_in_the_next_run(tailrace):
    write("in.log", numbers(*range(25_000)))
    command = "in.log -o out/{group:02}.log --group-size 10000"
    tailrace.run(command, env={"TAILRACE_BLOCK_SIZE": "4096"})
    append("in.log", "more\n")
    tailrace.run(command)
    assert [(name, text.count("\n")) for name, text in contents().items()] == [
        ("00.log", 10_000),
        ("01.log", 10_000),
        ("02.log", 5000),
        ("03.log", 1),
    ]


def test_each_input_is_a_group_and_an_empty_one_uses_a_number(tailrace):
    for name, text in {"a": "1\n2\n", "b": "", "c": "3\n"}.items():
        write(f"in/{name}.log", text)
    for _ in range(2):
        tailrace.run("in -o out/{group}.log --roll-on input")
    write("in/d.log", "4\n")
    tailrace.run("in -o out/{group}.log --roll-on input")
    assert contents() == {"0.log": "1\n2\n", "2.log": "3\n", "3.log": "4\n"}


def test_an_empty_input_gives_an_empty_file_when_asked(tailrace):
    write("in/a", "")
    write("in/b", "x")
    for _ in range(2):
        tailrace.run("in -o out/{source} --format raw --write-empty")
    assert contents() == {"a": "", "b": "x"}


@pytest.mark.parametrize("block_size", ["64", "262144"])
def test_a_marker_ends_a_window(tailrace, block_size):
    windows = [range(start, start + size) for start, size in ((0, 3), (10, 0), (100, 200), (500, 1))]
    write("in.jsonl", WINDOW.join("".join(f'{{"n":{n}}}\n' for n in window) for window in windows))
    result = tailrace.run("in.jsonl -o out/{group}.csv --roll-on group", env={"TAILRACE_BLOCK_SIZE": block_size})
    assert contents() == {f"{index}.csv": numbers("n", *window) for index, window in enumerate(windows) if window}
    assert result.written == 204


def test_a_record_that_only_looks_like_a_marker_loses_no_field(tailrace):
    write("in.jsonl", '{"@punctuation":"window","n":1}\n{"@punctuation":"comma"}\n')
    tailrace.run("in.jsonl -o out/{id}.jsonl --roll-on group", status=3)
    assert (published(), len(rejects())) == ([], 2)


def test_a_kept_marker_goes_to_the_open_files_and_is_no_record(tailrace):
    write("in.jsonl", keyed("ab") + WINDOW + keyed("a"))
    tailrace.run("in.jsonl -o out/{.k}{id} --format streams-csv --fields n --punctuation keep --roll-count 2")
    marker = "Punctuation received: WindowMarker\n"
    assert contents() == {"a0": f"0\n{marker}0\n", "b1": f"1\n{marker}"}


@pytest.mark.parametrize(
    "options", ["-o out/a0 --commit-on-mark", "-o out/a{id} --roll-count 5", "-o out/a{shard} --shards 1"]
)
def test_a_marker_before_the_first_record_is_kept(tailrace, options):
    write("in.jsonl", WINDOW + WINDOW + keyed("a"))
    tailrace.run(f"in.jsonl {options} --format streams-csv --punctuation keep")
    assert contents() == {"a0": "Punctuation received: WindowMarker\n" * 2 + '"a",0\n'}


def test_a_marker_commits_at_once_when_asked(tailrace):
    process = tailrace.start("--input-format jsonl -o out/a.jsonl.gz --in-place --commit-on-mark --commit-interval 1h")
    process.send('{"n":1}\n' + WINDOW)
    process.wait_until(published)
    assert landed() == '{"n":1}\n'


def test_one_file_is_open_until_the_name_changes(tailrace):
    write("in.jsonl", keyed("aabba"))
    tailrace.run("in.jsonl -o out/{.k}.csv --roll-on name --fields n")
    assert contents() == {"a.csv": "n\n0\n1\n", "b.csv": "n\n2\n3\n", "a.1.csv": "n\n4\n"}


def test_a_name_that_returns_is_appended_to_when_asked(tailrace):
    write("in.jsonl", keyed("aba"))
    tailrace.run("in.jsonl -o out/{.k}.csv --roll-on name --fields n --if-exists append")
    assert contents() == {"a.csv": "n\n0\n2\n", "b.csv": "n\n1\n"}


def test_a_file_may_be_named_by_its_first_record(tailrace):
    write("in.jsonl", keyed("abcde"))
    tailrace.run("in.jsonl -o out/{.k}.csv --name-from first --roll-count 3 --fields n")
    assert contents() == {"a.csv": "n\n0\n1\n2\n", "d.csv": "n\n3\n4\n"}


@pytest.mark.parametrize("count", [0, 2, 20_000])
def test_there_are_exactly_n_shards_each_with_its_header_and_footer(tailrace, count):
    write("in.log", numbers(*range(count)))
    for _ in range(2):
        tailrace.run("in.log -o out/{shard:02}-of-{shards}.log.gz --shards 3 --header H --footer {count}")
    dealt = [range(shard, count, 3) for shard in range(3)]
    assert contents() == {f"0{i}-of-3.log.gz": numbers("H", *some, len(some)) for i, some in enumerate(dealt)}


def test_a_late_key_makes_no_further_shard(tailrace):
    write("in.jsonl", '{"a":1}\n' * 9999 + '{"b":2}\n')
    tailrace.run("in.jsonl -o out/{shard}.csv --shards 2")
    assert contents() == {"0.csv": "a,b\n" + "1,\n" * 5000, "1.csv": "a,b\n" + "1,\n" * 4999 + ",2\n"}


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("-o out/a.log --shards 2", "put {shard} in it"),
        ("-o out/{shard}.log", "add --shards"),
        ("-o out/{shard}-{id}.log --shards 2", "use only {shard}"),
        ("-o out/{shard}.log --shards 2 --roll-count 5", "remove --roll-count"),
        ("-o out/{group}.log", "add --group-size"),
        ("-o out/a.log --roll-on group", "put {id} in it"),
        ("-o out/{id}.log --roll-on name --group-size 2", "remove --roll-on"),
        ("-o out/{id}.log --checkpoints", "sink of the library"),
    ],
)
def test_settings_that_cannot_work_are_refused(tailrace, arguments, remedy):
    write("in.log", "a\n")
    assert tailrace.run(f"in.log {arguments}", status=2).says(remedy)
