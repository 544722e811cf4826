"""The commands of the README run as they are printed."""

import re
import signal
from pathlib import Path

from support.command import REPOSITORY
from support.files import landed, published, write


def test_the_readme_commands_run(tailrace):
    block = re.search(r"```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)[1]
    partition, convert, follow = re.findall(r"^tailrace run (.*)", block, re.MULTILINE)
    write("events/a.jsonl", '{"ts":"2027-01-02T03:04:05Z","service":"web","level":"info","msg":"up"}\n')
    write("app.log", "one\n")

    assert [tailrace.run(partition).written for _ in range(2)] == [1, 0]
    assert published() == ["day=2027-01-02/service=web/0.csv.zst"]
    tailrace.run(convert)
    assert Path("report.csv").read_text() == landed() == "ts,level,msg\n2027-01-02T03:04:05Z,info,up\n"

    run = tailrace.start(follow)
    run.wait_until(lambda: list(Path("archive").glob(".tailrace/*/f*")))
    run.signal(signal.SIGINT)
    run.finish()
    assert landed("archive") == "one\n"
