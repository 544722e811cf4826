"""Where a table's columns come from, and what a late key does."""

from support.files import append, contents, parse_table, published, read, rejects, write
from support.records import jsonl

SAMPLE = 4096
LATE = jsonl([*({"n": n} for n in range(SAMPLE)), {"n": SAMPLE, "late": "x"}, {"n": SAMPLE + 1}])
WIDE = "n,late\n" + "".join(f"{n},{'x' * (n == SAMPLE)}\n" for n in range(SAMPLE + 2))


def headers():
    return {name: text.partition("\n")[0] for name, text in contents().items()}


def test_columns_are_the_first_keys_in_order_of_appearance(tailrace):
    write("in.jsonl", jsonl([{"b": 1}, *[{"a": 1, "b": 1}] * (SAMPLE - 2), {"c": 1}]))
    tailrace.run("in.jsonl -o out/{id}.csv")
    assert headers() == {"0.csv": "b,a,c"}


def test_a_conversion_ends_up_with_every_key(tailrace):
    write("in.jsonl", LATE)
    assert tailrace.run("in.jsonl -o out/all.csv").counts == (SAMPLE + 2, 0, 1)
    assert contents() == {"all.csv": WIDE}


def test_a_conversion_that_starts_over_rejects_each_record_once(tailrace):
    write("in.jsonl", "bad\n" + LATE + "worse\n")
    result = tailrace.run("in.jsonl -o out/all.csv --commit-interval 0", status=3)
    assert result.counts[:2] == (SAMPLE + 2, 2)
    assert [reject["original"] for reject in rejects()] == ["bad", "worse"]


def test_standard_output_has_every_key_of_files(tailrace):
    assert tailrace.convert(LATE, "jsonl", "csv").stdout.decode() == WIDE


def test_a_late_key_opens_a_wider_file(tailrace):
    write("in.jsonl", LATE)
    tailrace.run("in.jsonl -o out/{id}.csv")
    assert headers() == {"0.csv": "n", "1.csv": "n,late"}
    assert contents()["1.csv"] == f"n,late\n{SAMPLE},x\n{SAMPLE + 1},\n"


def test_a_partition_widens_only_at_its_next_record(tailrace):
    early = [{"k": k} for k in "ab" * SAMPLE + "c"]
    write("in.jsonl", jsonl([*early, {"k": "a", "late": 1}, {"k": "b"}]))
    tailrace.run("in.jsonl -o out/{.k}.csv")
    assert headers() == {"a.1.csv": "k,late", "a.csv": "k", "b.1.csv": "k,late", "b.csv": "k", "c.csv": "k"}


def test_a_late_key_is_rejected_where_the_name_cannot_change(tailrace):
    result = tailrace.run("--input-format jsonl -o out/all.csv", pipe=LATE, status=3)
    assert result.says('"late"', "--fields")
    assert len(parse_table(read("out/all.csv"))) == SAMPLE + 1
    assert [reject["line"] for reject in rejects()] == [SAMPLE + 1]


def test_a_dropped_late_key_changes_nothing(tailrace):
    write("in.jsonl", LATE)
    tailrace.run("in.jsonl -o out/{id}.csv --drop late")
    assert headers() == {"0.csv": "n"}


def test_columns_are_kept_from_one_run_to_the_next(tailrace):
    write("in.jsonl", jsonl([{"a": 1, "b": 2}]))
    tailrace.run("in.jsonl -o out/{id}.csv")
    append("in.jsonl", jsonl([{"c": 3, "b": 4}]))
    tailrace.run("in.jsonl -o out/{id}.csv")
    assert contents() == {"0.csv": "a,b\n1,2\n", "1.csv": "a,b,c\n,4,3\n"}


def test_each_input_has_its_own_columns_when_it_has_its_own_file(tailrace):
    write("in/a.jsonl", jsonl([{"a": 1}]))
    write("in/b.jsonl", jsonl([{"b": 2}]))
    tailrace.run("in -o out/{source.stem}.csv")
    assert contents() == {"a.csv": "a\n1\n", "b.csv": "b\n2\n"}


def test_a_broken_record_adds_no_column(tailrace):
    write("in.jsonl", '{"junk":1,\n{"a":1}\n')
    tailrace.run("in.jsonl -o out/{id}.csv", status=3)
    assert contents() == {"0.csv": "a\n1\n"}


def test_alternating_schemas_do_not_make_a_file_for_each_switch(tailrace):
    old = [{"n": n, "v1": 1} for n in range(5000)]
    mixed = [{"n": n, f"v{n % 2 + 1}": 1} for n in range(5000, 105_000)]
    write("in.jsonl", jsonl(old + mixed))
    assert tailrace.run("in.jsonl -o out/{id}.csv").written == 105_000
    assert published() == ["0.csv", "1.csv"]
