"""docs/import/dataflow.md"""

import os

import pytest
from import_support import files, host, jsonl, rows, run, translate
from support.files import contents, landed, read, write


def sink(tailrace, status=0, **settings):
    return translate(tailrace, "dataflow", {"baseOutputFilename": "out/p", **settings}, status)


def temporary_files():
    return [name for _, _, names in os.walk("out/.tailrace") for name in names if name.endswith(".tmp")]


@rows(
    "`baseOutputFilename`",
    "`extension`",
    "`fileNamingTemplate`",
    "`numShards`",
    "`withoutSharding`",
    "Overwrites shards if the template has no S",
    "Copies each shard, and loses it if the folder is missing",
)
@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({}, ["p-00000-of-00001"]),
        ({"numShards": 2, "extension": ".gz"}, ["p-00000-of-00002.gz", "p-00001-of-00002.gz"]),
        (
            {"numShards": 12, "extension": "csv", "fileNamingTemplate": "-SS-of-N"},
            [f"p-{i:02}-of-12.csv" for i in range(12)],
        ),
        ({"numShards": 2, "fileNamingTemplate": "DIRECTORY_CONTAINER"}, ["p/part-00000", "p/part-00001"]),
        ({"baseOutputFilename": "out/SN{", "shardNameTemplate": "{S}", "suffix": "SN"}, ["SN{{0}.SN"]),
        ({"numShards": 1, "fileNamingTemplate": "-N"}, ["p-1"]),
        ({"numShards": 1, "fileNamingTemplate": "", "extension": "avro"}, ["p.avro"]),
        ({"withoutSharding": True, "extension": "txt"}, ["p.txt"]),
        ({"numShards": 2, "fileNamingTemplate": "-of-N"}, ["p-of-2-0", "p-of-2-1"]),
    ],
)
def test_names(tailrace, settings, names):
    sink(tailrace, **settings)
    lines = [f"{n}\n".encode() for n in range(100)]
    write("in.csv", b"".join(lines))
    run(tailrace, "in.csv")
    assert list(files()) == names
    assert sorted(b"".join(files().values()).splitlines(keepends=True)) == sorted(lines)


@rows("`header`, `footer`", "No records", "Existing targets are replaced")
@pytest.mark.parametrize("data", ["", "x\n"])
def test_every_shard_has_its_header_and_footer(tailrace, data):
    write("out/p0", "old")
    sink(tailrace, numShards=2, fileNamingTemplate="S", header="a\\tb", footer="")
    run(tailrace, pipe=data)
    assert sorted(contents().values()) == ["a\\tb\n\n", f"a\\tb\n{data}\n"]


@rows("`rootElementName`", "`recordClass`")
@pytest.mark.parametrize(
    ("settings", "element"),
    [
        ({"recordClass": "com.shop.Item.class"}, "item"),
        ({"classToBind": "Shop$XMLItem"}, "xmlItem"),
        ({"recordElement": "Thing"}, "Thing"),
    ],
)
def test_xml(tailrace, settings, element):
    sink(tailrace, rootElementName="root", **settings)
    write("in.jsonl", jsonl([{"name": "a", "qty": 1, "none": None}]))
    run(tailrace, "in.jsonl")
    record = f"<{element}>\n    <name>a</name>\n    <qty>1</qty>\n</{element}>"
    assert contents() == {"p-00000-of-00001.xml": f"<root>\n\n{record}\n\n</root>"}


@rows("Storage by scheme", "`baseTemporaryFilename`")
def test_storage(tailrace):
    assert sink(tailrace, baseOutputFilename="gs://out/a").says("Cloud Storage")
    run(tailrace, pipe="a\n")
    said = sink(tailrace, baseOutputFilename=f"file://{os.getcwd()}/out/b", baseTemporaryFilename="tmp/x")
    run(tailrace, pipe="b\n")
    assert landed() == "a\nb\n"
    assert said.says("baseTemporaryFilename is not translated")
    assert b"s3://bucket/p-" in sink(tailrace, baseOutputFilename="s3://bucket/p").stdout
    assert sink(tailrace, baseOutputFilename="hdfs://x/y", status=2).says("hdfs://")


@rows("Validate", "Initialise", "Write a bundle", "Finalize", "Deletes the temporary files of other jobs")
def test_bundles(tailrace, installed):
    sink(tailrace, fileNamingTemplate="-S-of-N", header="h")
    write("pipeline.yaml", read("pipeline.yaml").replace(b"shards: 1\n", b""))
    steps = ["validate job", "initialise job", "initialise job"]
    for number, job in enumerate(["job", "job", "job", "job", "other"]):
        steps += [
            f"bundle {number} {job}",
            f"write {number} {number}\n",
            f"{'close' if number else 'abandon'} {number}",
        ]
    host(installed, *steps, "finalise job 13", "finalise job 13")
    assert contents() == {"p-0-of-2": "h\n1\n", "p-1-of-2": "h\n3\n"}
    assert len(temporary_files()) == 1
    assert "--level" in host(installed, "set level 3", "validate job", status=1).stderr


@rows("`temporaryFileRetention`")
def test_temporary_files_are_kept(tailrace, installed):
    assert sink(tailrace, temporaryFileRetention="KEEP").says("temporaryFileRetention")
    host(installed, "initialise job", "bundle 0 job", "write 0 x\n", "close 0", "finalise-and-keep job 0")
    assert landed() == "x\n"
    assert len(temporary_files()) == 1


@rows("A format of one's own, with its MIME type")
def test_a_format_of_the_callers(tailrace, installed):
    sink(tailrace)
    host(installed, "format", "initialise job", "bundle 0 job", "write 0 x\n", "close 0", "finalise job 0")
    assert contents() == {"p-00000-of-00001": "<(x)"}
