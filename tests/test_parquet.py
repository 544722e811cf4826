"""Parquet files: their structure, their encodings, and how they span commits and kills."""

import gzip
import json
import math
import random
from pathlib import Path

import pytest
from support.files import published, rejects, write
from support.kills import kill, trickle_with_kills
from support.parquet_file import Parquet, time_of
from support.records import events, jsonl
from support.typed_records import Table, assert_exactly

# Stripes of 256K, and row groups of 2M.
SMALL = "--memory 32M"


def convert(tailrace, records, arguments=""):
    write("in.jsonl", jsonl(records))
    tailrace.run(f"in.jsonl -o out.parquet --if-exists overwrite {arguments}")
    return Parquet("out.parquet")


def chunk_of(tailrace, values, arguments=""):
    file = convert(tailrace, [{"v": value} for value in values], arguments)
    [group] = file.groups
    return file, group["v"]


def typed(records):
    return [record | {"ts": time_of(record["ts"])} for record in records]


def all_records(root="out"):
    return [record for name in published(root) for record in Parquet(Path(root, name)).records]


@pytest.mark.parametrize("seed", range(20))
def test_random_schemas_read_back(tailrace, seed):
    table = Table(seed, [1, 9, 130, 700][seed % 4])
    codec = ["zstd", "snappy", "gzip", "lz4", "none"][seed % 5]
    file = convert(tailrace, table.spelled, f"--schema '{table.schema}' --compress {codec}")
    assert file.types == table.types
    assert file.groups[0]["n"].codec == codec
    assert_exactly(file.records, table.meant)


@pytest.mark.parametrize(("codec", "level"), [("zstd", 9), ("gzip", 9), ("lz4", 9)])
def test_a_higher_level_makes_a_smaller_file(tailrace, codec, level):
    records = events(2000)
    convert(tailrace, records, f"--compress {codec}")
    size = Path("out.parquet").stat().st_size
    assert convert(tailrace, records, f"--compress {codec} --level {level}").records == typed(records)
    assert Path("out.parquet").stat().st_size < size


def test_a_real_log_whose_keys_come_and_go_keeps_every_value(tailrace, samples):
    source = samples / "real/zeek-weird.json.gz"
    tailrace.run(f"{source} -o out.parquet")
    wanted = [json.loads(line) for line in gzip.decompress(source.read_bytes()).splitlines()]
    for record in wanted:
        record.update({name: time_of(record[name]) for name in ("ts", "_write_ts")})
    found = [{k: v for k, v in record.items() if v is not None} for record in Parquet("out.parquet").records]
    assert len(found) == 24_202
    assert found == wanted


RNG = random.Random(1)


@pytest.mark.parametrize(
    ("values", "encoding"),
    [
        ([f"service-{RNG.randrange(300)}" for _ in range(3000)], "dictionary"),
        ([RNG.choice([200, 404, 10**15]) for _ in range(3000)], "dictionary"),
        ([f"{RNG.getrandbits(64):x}" for _ in range(3000)], "delta-lengths"),
        ([10**12 + n // 3 for n in range(3000)], "deltas"),
        ([RNG.getrandbits(64) - 2**63 for _ in range(3000)], "plain"),
        ([RNG.random() for _ in range(3000)], "plain"),
    ],
    ids=["names", "codes", "ids", "counter", "hashes", "floats"],
)
def test_each_column_gets_the_encoding_that_suits_it(tailrace, values, encoding):
    file, chunk = chunk_of(tailrace, values)
    assert chunk.encodings == [encoding]
    assert file.column("v") == values


@pytest.mark.parametrize("later", ["unique", "ever-new"])
def test_a_dictionary_is_left_for_good_once_it_stops_paying(tailrace, later):
    rng = random.Random(2)
    few = [f"{rng.randrange(9)}" * 200 for _ in range(11_000)]
    many = [f"{n // (1 if later == 'unique' else 3):0200}" for n in range(24_000)]
    file, chunk = chunk_of(tailrace, few + many + few)
    served = chunk.encodings.count("dictionary")
    assert served >= 2
    assert len(chunk.encodings) - served >= 3
    assert set(chunk.encodings[served:]) == {"delta-lengths"}
    assert file.column("v") == few + many + few


def test_a_column_may_be_null_for_whole_pages(tailrace):
    records = [{"pad": f"{n:0500}", "v": "here" if 1500 < n < 1600 else None, "never": None} for n in range(3000)]
    file = convert(tailrace, records, SMALL)
    assert len(file.groups[0]["v"].encodings) > 3
    assert file.records == records


@pytest.mark.parametrize(
    ("kind", "values", "bounds"),
    [
        ("int32", [5, -7, None, 3], (-7, 5)),
        ("uint32", [1, 2**32 - 1], (1, 2**32 - 1)),
        ("uint64", [2**63, 1], (1, 2**63)),
        ("float64", [-1.5, "-Infinity", -0.25], (-math.inf, -0.25)),
        ("float64", [0.0], (-0.0, 0.0)),
        ("float32", [-0.0], (-0.0, 0.0)),
        ("float64", [1, "NaN", 2], None),
        ("float32", [1, "-NaN"], None),
        ("boolean", [True, False], (False, True)),
        ("text", [None], None),
        ("text", ["z", "é", ""], ("", "é")),
        ("text", ["a" * 64], ("a" * 64, "a" * 64)),
        ("text", ["a" * 65], ("a" * 64, "a" * 63 + "b")),
        ("text", ["€" * 30], ("€" * 21, "€" * 20 + "\u20ad")),
        ("text", ["a" + "ÿ" * 40], ("a" + "ÿ" * 31, "b")),
        ("text", ["\U0010ffff" * 20], None),
    ],
)
def test_statistics_bound_the_values(tailrace, kind, values, bounds):
    assert_exactly([chunk_of(tailrace, values, f"--schema v:{kind}")[1].bounds], [bounds])


def test_the_bytes_do_not_depend_on_threads_blocks_or_vectors(tailrace):
    rng = random.Random(3)
    records = [record | {"pad": rng.randbytes(150).hex()} for record in events(16_000)]
    write("in.jsonl", jsonl(records))
    tailrace.run(f"in.jsonl -o one.parquet {SMALL} --threads 1 --commit-interval 0")
    tailrace.run(
        f"in.jsonl -o two.parquet {SMALL} --threads 3", env={"TAILRACE_BLOCK_SIZE": "5000", "TAILRACE_SIMD": "portable"}
    )
    piped = tailrace.run(f"- -o - --input-format jsonl --format parquet {SMALL}", pipe=Path("in.jsonl").read_bytes())
    assert Path("one.parquet").read_bytes() == Path("two.parquet").read_bytes() == piped.stdout
    file = Parquet("one.parquet")
    assert len(file.group_rows) == 2
    assert file.records == typed(records)


def test_records_trickled_through_kills_make_the_file_of_a_single_run(tailrace):
    lines = jsonl(events(60_000)).splitlines(keepends=True)
    trickle_with_kills(tailrace, "in.jsonl", lines, "-o out/{id}.parquet", kills=25)
    tailrace.run("in.jsonl -o whole.parquet")
    assert published() == ["0.parquet"]
    assert Parquet("out/0.parquet").group_rows == [60_000]
    assert Path("out/0.parquet").read_bytes() == Path("whole.parquet").read_bytes()


def test_kills_and_commits_between_row_groups_change_nothing(tailrace):
    rng = random.Random(4)
    lines = [f'{{"n":{n},"pad":"{rng.randbytes(2000).hex()}"}}\n' for n in range(12_000)]
    trickle_with_kills(tailrace, "in.jsonl", lines, f"-o out/{{id}}.parquet {SMALL}", kills=6)
    # With so many commits the spill is mostly waste, and is written anew.
    tailrace.run(f"in.jsonl -o whole.parquet {SMALL} --commit-interval 0 --threads 1")
    assert len(Parquet("out/0.parquet").group_rows) > 10
    assert Path("out/0.parquet").read_bytes() == Path("whole.parquet").read_bytes()


def test_partitions_that_write_row_groups_in_turn_roll_at_the_same_places_through_kills(tailrace):
    rng = random.Random(5)
    records = [{"k": n % 2, "pad": rng.randbytes(2000).hex()} for n in range(7000)]
    arguments = f"{SMALL} --roll-size 5M"
    lines = jsonl(records).splitlines(keepends=True)
    trickle_with_kills(tailrace, "in.jsonl", lines, f"-o out/{{.k}}/{{id}}.parquet {arguments}", kills=4)
    tailrace.run(f"in.jsonl -o whole/{{.k}}/{{id}}.parquet {arguments}")
    for k in 0, 1:
        out, whole = (
            [Path(root, name).read_bytes() for name in published(root)] for root in (f"out/{k}", f"whole/{k}")
        )
        assert out == whole
        assert [len(Parquet(file).group_rows) for file in whole] == [3, 1]
        assert all_records(f"whole/{k}") == records[k::2]


def test_an_open_file_keeps_its_own_columns_across_a_kill(tailrace):
    new = [{"k": "new", "v": 1.5, "more": [True]}] * 5001
    write("in.jsonl", jsonl([{"k": "old", "v": 1}] * 5000 + new + new[:1000]))
    arguments = "in.jsonl -o out/{.k}/{id}.parquet --roll-count 5001"
    run = tailrace.start(f"{arguments} --follow --commit-interval 30ms")
    run.wait_until(published)
    kill(run)
    tailrace.run(arguments)
    assert_exactly(all_records("out/old"), [{"k": "old", "v": 1}] * 5000)
    assert all_records("out/new") == new + new[:1000]


def test_a_thousand_partitions_that_spill_get_one_row_group_each(tailrace):
    records = [{"k": n % 1000, "pad": f"{n:01000}"} for n in range(20_000)]
    write("in.jsonl", jsonl(records))
    tailrace.run(f"in.jsonl -o out/{{.k}}/{{id}}.parquet {SMALL}")
    files = [Parquet(f"out/{name}") for name in published()]
    assert [file.group_rows for file in files] == [[20]] * 1000
    assert [file.records for file in files[::37]] == [records[k::1000] for k in range(0, 1000, 37)]


def test_files_roll_by_count_exactly_and_by_size_roughly(tailrace):
    records = events(12_000)
    write("in.jsonl", jsonl(records))
    tailrace.run("in.jsonl -o counted/{id}.parquet --roll-count 5000")
    assert [Parquet(f"counted/{name}").group_rows for name in published("counted")] == [[5000], [5000], [2000]]
    tailrace.run("in.jsonl -o out/{id}.parquet --roll-size 100K")
    *sizes, _ = [Path("out", name).stat().st_size for name in published()]
    assert len(sizes) >= 2
    assert all(95 << 10 < size < 115 << 10 for size in sizes), sizes
    assert all_records() == typed(records)


@pytest.mark.parametrize(("distinct", "run"), [(1500, 1), (200, 40), (100_000, 10)])
def test_files_of_repeated_values_roll_near_their_size_on_any_number_of_threads(tailrace, distinct, run):
    rng = random.Random(distinct)
    words = [rng.randbytes(8).hex() for _ in range(distinct)]
    write("in.jsonl", "".join(f'{{"v":"{rng.choice(words)}"}}\n' * run for _ in range(250_000 // run)))
    limit = (16 if distinct == 200 else 64) << 10
    found = []
    for threads in 1, 4:
        tailrace.run(f"in.jsonl -o out{threads}/{{id}}.parquet --roll-size {limit} --threads {threads}")
        found.append([Path(f"out{threads}", name).read_bytes() for name in published(f"out{threads}")])
    assert found[0] == found[1]
    *sizes, _ = map(len, found[0])
    assert len(sizes) >= 2
    assert all(0.9 * limit < size < 1.15 * limit for size in sizes), sizes


@pytest.mark.parametrize(
    ("arguments", "types"),
    [("", {"value": "text"}), ("--schema a:int8,b:date", {"a": "int8", "b": "date"}), ("--fields x", {"x": "text"})],
)
def test_an_empty_file_is_valid(tailrace, arguments, types):
    write("in.jsonl", "")
    tailrace.run(f"in.jsonl -o out/{{id}}.parquet --write-empty {arguments}")
    file = Parquet("out/0.parquet")
    assert (file.types, file.records) == (types, [])


def test_shards_without_records_have_the_same_columns(tailrace):
    write("in.jsonl", jsonl([{"n": 0}, {"n": 1}]))
    tailrace.run("in.jsonl -o out/{shard}.parquet --shards 3")
    files = [Parquet(f"out/{name}") for name in published()]
    assert [file.records for file in files] == [[{"n": 0}], [{"n": 1}], []]
    assert files[2].types == {"n": "int64"}


def test_a_long_value_and_a_wide_table_read_back(tailrace):
    records = [{"v": "short"}, {"v": "é\n" * (1 << 20)}, {"v": None}]
    assert convert(tailrace, records).records == records
    records = [{f"c{i}": i + n for i in range(3000)} for n in range(3)]
    assert convert(tailrace, records).records == records


def test_a_record_that_would_swell_is_rejected(tailrace):
    wide = {f"m{i}": 1 for i in range(400)}
    write("in.jsonl", jsonl([{"v": [wide]}, {"v": [None] * 20_000}, {"v": []}]))
    tailrace.run("in.jsonl -o out/all.parquet --max-record 1M", status=3)
    assert Parquet("out/all.parquet").column("v") == [[wide], []]
    assert "--max-record" in rejects()[0]["reason"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in.jsonl -o out/a.parquet --in-place", "cannot grow in place"),
        ("in.jsonl -o out/a.parquet --if-exists append", "cannot grow in place"),
        ("in.jsonl -o out/a.parquet.gz", "take .gz off the name"),
        ("in.jsonl -o out/a.parquet --compress xz", "zstd|snappy|gzip|lz4|none"),
        ("in.jsonl -o out/a.parquet --header x", "is for text"),
        ("in.jsonl -o out/a.jsonl --compress snappy", "--compress needs"),
        ("in.parquet -o out/a.jsonl", "cannot read .parquet"),
    ],
)
def test_what_cannot_work_is_refused(tailrace, arguments, words):
    write("in.jsonl", "{}\n")
    write("in.parquet", "{}\n")
    assert tailrace.run(arguments, status=2).says(words)
    assert not Path("out").exists()
