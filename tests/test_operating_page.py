"""Runs the commands of docs/operating.md as they are printed, and holds its tables against the product."""

import os
import re
import subprocess

from support.command import BINARY, PATIENCE, REPOSITORY
from support.files import landed, write
from support.watching import Endpoint

PAGE = (REPOSITORY / "docs/operating.md").read_text()


def shell(script):
    env = {**os.environ, "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    return subprocess.run(["sh", "-ec", script], env=env, check=True, timeout=PATIENCE, stdout=subprocess.PIPE).stdout


def test_the_commands_of_the_page_run(tailrace):
    check, status, verify, forget, mend, serve = re.findall(r"```sh\n(.*?)\n```", PAGE, re.DOTALL)
    write("events/a.jsonl", '{"ts":1}\n{"ts":2,}\n')
    write("events/notes.txt", "no\n")
    assert b"out/day=1970-01-01/{id}.csv" in shell(check)
    tailrace.run(check.removeprefix("tailrace check"), status=3)
    assert shell(status).count(b"out/day=1970-01-01/0.csv") == 2
    assert re.search(rb"sound files: +1", shell(verify))
    shell(mend)
    assert landed() == "ts\n1\nts\n2\n"
    assert b"events/a.jsonl" in shell(forget)

    run = tailrace.start(serve.removeprefix("tailrace run").replace("9598", "0"))
    endpoint = Endpoint(run)
    run.wait_until(lambda: endpoint.metrics["written_records_total"] == 1)
    table = PAGE.split("| After `tailrace_` |")[1].split("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) == set(endpoint.metrics)
