"""Each stated limit: what just fits lands, and what does not is refused without loss."""

import os

import pytest
from support.files import contents, landed, original, parse_table, pipe_through, published, read, rejects, write
from support.records import jsonl, numbered


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("source", ["log", "jsonl", "csv"])
def test_a_record_may_be_as_long_as_the_limit(tailrace, source, ending):
    lines = ["1", "2" * 100, "3" * 101, "4"]
    write(f"in.{source}", ending.join(lines) + ending)
    assert tailrace.run(f"in.{source} -o out/all.{source} --max-record 100", status=3).says(":3", "--max-record")
    assert landed().split() == ["1", "2" * 100, "4"]
    assert [(reject["line"], original(reject)) for reject in rejects()] == [(3, b"3" * 101)]


@pytest.mark.parametrize("block_size", ["1", "2", "7", "64"])
def test_a_long_record_is_rejected_without_its_line_end_wherever_blocks_end(tailrace, block_size):
    lines = [b"x" * length for length in range(17, 27)]
    write("in.log", b"".join(line + b"\r\n" for line in lines))
    tailrace.run("in.log -o out/{id}.log --max-record 16", status=3, env={"TAILRACE_BLOCK_SIZE": block_size})
    assert [original(reject) for reject in rejects()] == lines


def test_a_long_quoted_cell_is_rejected_whole(tailrace):
    row = '2,"' + 'line, ""quoted""\n' * 40_000 + '"'
    write("in.csv", f"a,b\n1,x\n{row}\n3,y\n")
    tailrace.run("in.csv -o out/all.csv --max-record 1K --set line={line}", status=3)
    assert landed() == "a,b,line\n1,x,2\n3,y,40004\n"
    assert [original(reject) for reject in rejects()] == [row.encode()]


def test_a_long_last_record_needs_no_line_end(tailrace):
    tailrace.run("-o out/{id}.log --max-record 16", pipe="a\n" + "x" * 1000, status=3)
    assert (landed(), [original(reject) for reject in rejects()]) == ("a\n", [b"x" * 1000])


def test_a_record_of_many_blocks_lands(tailrace):
    records = [{"a": "x"}, {"a": '"\x01é' * 300_000}, {"a": "y"}]
    write("in.jsonl", jsonl(records))
    tailrace.run("in.jsonl -o out.csv.gz")
    assert parse_table(read("out.csv.gz")) == records


@pytest.mark.parametrize("arguments", ["", "--fields a"])
def test_json_may_nest_a_thousand_levels(tailrace, arguments):
    fits, deeper, deepest = ('{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n" for depth in (1000, 1001, 10**5))
    write("in.jsonl", fits + deeper + deepest)
    assert tailrace.run(f"in.jsonl -o out/all.jsonl {arguments}", status=3).says("1000")
    assert landed() == fits
    assert [reject["line"] for reject in rejects()] == [2, 3]


def wide(count, prefix="k"):
    return {f"{prefix}{n}": "1" for n in range(count)}


def test_a_record_may_have_ten_thousand_fields(tailrace):
    write("in.jsonl", jsonl([wide(10_001), wide(10_000), {"one more": 1}]))
    assert tailrace.run("in.jsonl -o out/all.csv", status=3).says("10000")
    assert parse_table(read("out/all.csv")) == [wide(10_000)]
    assert [reject["line"] for reject in rejects()] == [1, 3]


def test_a_copied_record_may_have_any_number_of_fields(tailrace):
    data = jsonl([wide(20_000)])
    assert tailrace.convert(data, "jsonl", "jsonl").stdout.decode() == data


def test_column_names_may_take_a_megabyte(tailrace):
    write("in.jsonl", jsonl([{"a" * 600_000: 1}, {"b" * 600_000: 2}, {"c": 3}]))
    assert tailrace.run("in.jsonl -o out/{id}.csv", status=3).says("1M")
    assert [reject["line"] for reject in rejects()] == [2]


@pytest.mark.parametrize(("columns", "status"), [(10_000, 0), (10_001, 1)])
def test_a_csv_input_may_have_ten_thousand_columns(tailrace, columns, status):
    data = ",".join(wide(columns)) + "\n" + ",".join(wide(columns).values()) + "\n"
    result = tailrace.convert(data, "csv", "csv", status=status)
    assert result.says("in.csv", "10000") if status else result.stdout.decode() == data


def test_ever_new_keys_do_not_stop_the_run(tailrace):
    records = [{"n": n, f"key{n}": n} for n in range(30_000)]
    assert tailrace.convert(jsonl(records), "jsonl", "log", "--fields n").stdout.decode() == numbered(0, 30_000)


def test_a_folder_name_may_have_255_bytes_once_encoded(tailrace):
    write("in.log", "".join(value + "\n" for value in ["x" * 255, "x" * 256, "%" * 85, "%" * 86, "é" * 128]))
    assert tailrace.run("in.log -o out/{.message}/{id}.log", status=3).says("too long")
    assert sorted(contents().values()) == ["%" * 85 + "\n", "x" * 255 + "\n"]
    assert [reject["line"] for reject in rejects()] == [2, 4, 5]


@pytest.mark.parametrize("template", ["{.message}.log", "{.message}-{id}.log", "{.message}-{gmtime:%c}-{uuid}.log"])
def test_a_name_that_is_accepted_can_always_be_published(tailrace, template):
    write("in.log", "".join("x" * length + "\n" for length in range(180, 260, 2)) * 2)
    written, rejected, _ = tailrace.run(f"in.log -o out/{template} --roll-count 1", status=3).counts
    assert (written + rejected, len(published())) == (80, written)


def test_a_path_of_too_many_folders_is_rejected(tailrace):
    write("in.log", "a/" * 3000 + "a\nb\n")
    assert tailrace.run("in.log -o out/{.message:path}.log", status=3).says("too long")
    assert published() == ["b.log"]


def test_a_zstd_window_must_fit_the_memory(tailrace):
    write("in.log.zst", pipe_through(["zstd", "-q", "--long=26"], "a\n"))
    assert tailrace.run("in.log.zst -o - --memory 64M", status=1).says("in.log.zst", "--memory")
    assert tailrace.run("in.log.zst -o -").stdout == b"a\n"


@pytest.mark.slow
def test_ten_thousand_interleaved_partitions_make_ten_thousand_files(tailrace):
    write("in.csv", "k,round\n" + "".join(f"{k},{n}\n" for n in range(20) for k in range(10_000)))
    result = tailrace.run(
        "in.csv -o out/{.k}-{id}.csv.gz --fields round --memory 64M --commit-interval 50ms",
        under="prlimit --nofile=256",
    )
    assert (result.counts, result.notices) == ((200_000, 0, 10_000), [])
    files = contents()
    assert [int(name.partition("-")[0]) for name in files] == list(range(10_000))
    assert set(files.values()) == {"round\n" + numbered(0, 20)}


@pytest.mark.slow
def test_more_partitions_than_memory_allows_end_early_with_one_message(tailrace):
    folder = "/".join(["x" * 200] * 9)
    write("in.log", numbered(0, 1600) * 2)
    result = tailrace.run(f"in.log -o out/{{source.stem}}/{folder}/{{.message}}-{{id}}.log --memory 32M")
    assert len(result.notices) == 1
    assert result.says("partitions", "--memory")
    assert sorted(map(int, landed().split())) == sorted([*range(1600)] * 2)


@pytest.mark.slow
def test_more_inputs_than_memory_allows_are_refused(tailrace):
    folder = write("/".join(["in", *["x" * 250] * 14, "0"]), "").parent
    for n in range(2500):
        write(folder / str(n), "")
    assert tailrace.run("in -o out/{id}.log --memory 32M", status=2).says("input files", "--memory")
    assert os.listdir() == ["in"]


def test_more_inputs_than_descriptors_all_land(tailrace):
    for n in range(300):
        write(f"in/{n}.log", f"{n}\n")
    tailrace.run("in -o out/{id}.log", under="prlimit --nofile=64")
    assert landed() == numbered(0, 300)
