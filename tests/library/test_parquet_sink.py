"""A program's sink that writes Parquet."""

from datetime import datetime, timezone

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
