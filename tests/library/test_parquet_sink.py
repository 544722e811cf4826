"""A program's sink that writes Parquet."""

import math
from datetime import datetime, timezone

import pytest
from support.files import published
from support.parquet_file import Parquet, time_of
from support.sink import JSON, SinkProgram
from support.typed_records import assert_exactly


def test_typed_records_span_commits_and_a_new_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    when = datetime(2027, 1, 2, tzinfo=timezone.utc)
    for n in range(2):
        program = SinkProgram(output="out/{id}.parquet", schema="raw:bytes")
        try:
            sink = program.open(keeps_position=True)
            sink.put(n=n, whole=3.0, when=when, raw=b"\xff\0", tags=(JSON, '["a"]')).commit(b"%d" % n)
            if n == 0:
                sink.put(n=-1)
                program.kill()
            else:
                sink.close()
        finally:
            status = program.end()
    assert status == 0
    assert published() == ["0.parquet"]
    file = Parquet("out/0.parquet")
    same = {"whole": 3.0, "when": time_of("2027-01-02T00:00:00Z"), "raw": b"\xff\0", "tags": ["a"]}
    assert file.group_rows == [2]
    assert_exactly(file.records, [{"n": n} | same for n in range(2)])


@pytest.fixture
def land(tmp_path, monkeypatch):
    """Commits after each record, so that the later ones meet a table that is there."""
    monkeypatch.chdir(tmp_path)

    def land(*records, output="out/{id}.parquet", **options):
        program = SinkProgram(output=output, **options)
        try:
            sink = program.open()
            for record in records:
                sink.put(**record).commit()
            sink.close()
        finally:
            assert program.end() == 0
        return [Parquet(f"out/{name}").records for name in published()]

    return land


def test_values_keep_their_types_without_a_schema(land):
    spelt = "2027-01-02T00:00:00+02:00"
    same = {"raw": b"\xff\0", "none": b"", "text": spelt, "word": "NaN", "base64": "aGk="}
    records = [same | {"f": f} for f in (math.inf, 1.5, -math.inf)]
    (file,) = land(*records, same | {"f": math.nan})
    assert math.isnan(file.pop()["f"])
    assert_exactly(file, records)


@pytest.mark.parametrize(
    ("early", "late", "stored"),
    [
        (None, b"\xff", b"\xff"),
        (1, math.inf, math.inf),
        (True, math.inf, "Infinity"),
        (datetime(2027, 1, 2, tzinfo=timezone.utc), "2027-01-02T00:00:00+02:00", "2027-01-02T00:00:00+02:00"),
    ],
)
def test_a_late_value_of_another_type_widens_the_table(land, early, late, stored):
    _, wider = land({"v": early}, {"v": late})
    assert_exactly(wider, [{"v": stored}])


def test_options_see_typed_values_as_text(land):
    record = {"a": b"hi", "b": b"\xff", "k": b"abc", "json": (JSON, '\t\t"aGk="')}
    files = land(record, output="out/k={.k}/{id}.parquet", schema="a:text", set="copy={.b}")
    assert published() == ["k=YWJj/0.parquet"]
    assert_exactly(files[0], [{"a": "aGk=", "b": b"\xff", "k_value": b"abc", "json": "aGk=", "copy": b"\xff"}])
