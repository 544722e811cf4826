"""Bundles of the C library, in SeaweedFS."""

import os
import subprocess

from support.command import wait_until
from support.files import contents, write


def test_a_callers_mime_type_and_kept_files_reach_s3(installed, bucket, tmp_path):
    def step(*words, data=b""):
        command = [installed.program("tests/bundles/steps.c"), "job", f"output={bucket.url}{{shard}}.own"]
        command += ["own-format=application/x-own", "shards=2", *words]
        return subprocess.run(command, input=data, env=os.environ | bucket.env, stdout=subprocess.PIPE, check=True)

    step("keep", step("write", data=b"a\n").stdout.decode().strip())
    assert [bucket.read(f"{shard}.own") for shard in (0, 1)] == [b"<own>\0message:text:a;</own 1>", b"<own>\0</own 0>"]
    assert {bucket.head(f"{shard}.own")["ContentType"] for shard in (0, 1)} == {"application/x-own"}
    assert len([name for name in bucket.names() if name.endswith(".tmp")]) == 2
    assert not [path for path in tmp_path.rglob("*") if path.is_file()], "staged files are left"


def test_a_job_for_s3_is_completed_after_its_finaliser_is_killed(installed, bucket, tmp_path):
    inputs = [write(tmp_path / f"{number}.log", f"{number}\n") for number in range(40)]
    command = [installed.program("examples/bundles.c"), "job", f"{bucket.url}{{shard}}-of-{{shards}}.log", *inputs]
    for has_come_to in ("/bundles/", "/moves", "-of-40.log"):
        with subprocess.Popen(command, env=os.environ | bucket.env) as process:
            wait_until(lambda: any(has_come_to in name for name in bucket.names()) or process.poll() is not None)  # noqa: B023
            process.kill()
    subprocess.run(command, env=os.environ | bucket.env, check=True)
    files = contents(bucket.download(tmp_path / "out"))
    assert files == {f"{number}-of-40.log": f"{number}\n" for number in range(40)}
    assert len(bucket.names()) == 41
