"""The pipeline files of docs/recipes.md do their jobs. Those for S3 and Kafka are in tests/interop/."""

import bz2
import io
import json
import os
import re
import signal
import tarfile
import zipfile
from datetime import datetime, timezone
from pathlib import Path

from support.command import REPOSITORY
from support.files import compress, contents, landed, original, parse_jsonl, published, read, rejects, write
from support.recipes import recipe


def test_the_page_names_every_pipeline_file():
    named = set(re.findall(r"\(\.\./examples/([\w-]+\.yaml)\)", (REPOSITORY / "docs/recipes.md").read_text()))
    assert named == {path.name for path in (REPOSITORY / "examples").glob("*.yaml")}


def test_suppliers_orders_reach_the_partner_clean(tailrace):
    write("send", '#!/bin/sh\necho "$TAILRACE_FILE_NAME" >>sent\n').chmod(0o755)
    write("inbox/a.csv", "sku;Order;quantity\r\n007;1;5\r\n")
    write("inbox/bad.csv", "order,sku,quantity\n8,x,1\n9,y\n")
    with zipfile.ZipFile("inbox/b.zip", "w") as archive:
        archive.writestr("orders.csv", "quantity,order,sku\n1,2,a\n")
    run = tailrace.start(f"{recipe('supplier-orders')} --settle 50ms --roll-idle 1h")
    run.wait_until(lambda: run.stderr.count("read =") == 3)
    run.signal(signal.SIGHUP)
    run.wait_until(lambda: Path("sent").exists() and len(published("done")) == 3)
    run.signal(signal.SIGTERM)
    run.finish()

    header, *rows, count, _ = read("outbox/orders-000000.csv").decode().split("\r\n")
    assert (header, sorted(rows), count) == ("order,sku,quantity", ["1,007,5", "2,a,1"], "COUNT,2")
    assert published("outbox") == ["orders-000000.csv", "orders-000000.csv.sha256"]
    assert Path("outbox/orders-000000.csv").stat().st_mode & 0o777 == 0o640
    assert [original(reject) for reject in rejects("work")] == [b"8,x,1", b"9,y"]


def test_a_servers_log_keeps_its_bytes_and_rolls_at_a_signal(tailrace):
    run = tailrace.start(recipe("web-logs"))
    run.send(b"one\r\n\xff\n")
    run.wait_until(lambda: Path("logs/current").exists() and Path("logs/current").read_bytes() == b"one\r\n\xff\n")
    run.signal(signal.SIGHUP)
    run.wait_until(lambda: list(Path("logs").glob("*.gz")))
    run.finish(last_input=b"two\n")
    assert [read(path) for path in Path("logs").glob("*.gz")] == [b"one\r\n\xff\n"]
    assert Path("logs/current").read_bytes() == b"two\n"


def test_a_backfill_takes_mixed_archives_and_then_only_what_is_new(tailrace):
    def event(day):
        return json.dumps({"ts": f"2025-03-0{day}T10:00:00Z", "n": day})

    write("archive/a.jsonl.gz", compress("gz", f"{event(1)}\n{event(2)}\n"))
    write("archive/b.json.bz2", bz2.compress(f"[{event(2)},{event(1)}]".encode()))
    with tarfile.open("archive/c.tar", "w") as archive:
        xml = b"<all><e><ts>2025-03-03T10:00:00Z</ts></e></all>"
        member = tarfile.TarInfo("c.xml")
        member.size = len(xml)
        archive.addfile(member, io.BytesIO(xml))
    written = datetime(2025, 1, 1, 6, tzinfo=timezone.utc).timestamp()
    os.utime(write("archive/syslog.1", "Dec 31 23:59:59 host app[1]: late\n"), (written, written))

    def summary(name):
        return parse_jsonl(tailrace.run(recipe(name)).stderr)[-1]["written"]

    assert [summary(name) for name in ("backfill", "backfill-syslog") * 2] == [5, 1, 0, 0]
    assert [name.split("/")[0] for name in published("lake/events")] == [f"day=2025-03-0{day}" for day in (1, 2, 3)]
    assert list(contents("lake/syslog")) == ["day=2024-12-31/0.jsonl.zst"]
    assert parse_jsonl(landed("lake/syslog"))[0]["source_file"] == "syslog.1"


def printed_command(word):
    return re.search(rf"^    tailrace run (.*{word}.*)", (REPOSITORY / "docs/recipes.md").read_text(), re.M)[1]


def test_a_suppliers_encoding_is_converted_on_the_way_to_the_inbox(tailrace):
    write("from-acme/a.csv", "order;sku\n1;é\n".encode("cp1252"))
    run = tailrace.start(printed_command("acme") + " --settle 50ms")
    run.wait_until(lambda: not published("from-acme"))
    assert contents("inbox") == {"acme-0.csv": "order,sku\n1,é\n"}


def test_a_legacy_log_is_followed_by_the_same_file(tailrace):
    write("legacy.log", "old\n")
    command = printed_command("legacy").replace("-c web-logs.yaml /var/log/", recipe("web-logs") + " ")
    tailrace.start(command).wait_until(lambda: Path("logs/current").exists() and read("logs/current") == b"old\n")
