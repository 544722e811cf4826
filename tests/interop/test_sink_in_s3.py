"""A sink of the C library, in SeaweedFS."""

import os

import pyarrow.parquet
from support.files import contents
from support.sink import CHECKPOINT, RESET, RETIRE, SinkProgram


def test_a_position_holds_through_kills(bucket, tmp_path):
    for run in range(4):
        program = SinkProgram(os.environ | bucket.env, tmp_path, output=f"{bucket.url}{{id}}.parquet", roll_count=4)
        sink = program.open(keeps_position=True)
        assert int(program.position or 0) == 3 * run
        for n in range(3 * run, 3 * run + 3):
            sink.put(n=n, raw=bytes([255 - n]))
        sink.commit(str(3 * run + 3)).put(n=-1)
        program.kill()
        program.end()
    table = pyarrow.parquet.read_table(bucket.download(tmp_path / "out"))
    assert table.to_pylist() == [{"n": n, "raw": bytes([255 - n])} for n in range(12)]


def test_large_groups_and_checkpoints_wait_on_the_local_disk(bucket, tmp_path):
    program = SinkProgram(
        os.environ | bucket.env, tmp_path, output=f"{bucket.url}{{source}}", format="raw", checkpoints="true"
    )
    sink = program.open()
    for number, name in enumerate(("kept", "reset"), 1):
        sink.begin(name).write(name * 200_000).close()
        sink.step(CHECKPOINT, number)
    sink.step(RESET, 1).step(RETIRE, 1)
    assert contents(bucket.download(tmp_path / "out")) == {"kept": "kept" * 200_000}
    sink.close()
    assert program.end() == 0
