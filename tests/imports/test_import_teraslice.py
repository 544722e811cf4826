"""docs/import/teraslice.md, and the files that Teraslice's own package wrote."""

import gzip
import signal
import socket

import pytest
from import_support import files, jsonl, rows, run, start, translate
from support.cases import for_each_case
from support.files import contents, parse_jsonl, pipe_through, rejects, write

BOLT, NUT = {"sku": "bolt", "qty": 12}, {"sku": "nut", "qty": 7}
ROUTE = "standard:route"

# For each case that shows a quirk: words of the message about it, and the files in which nothing is lost.
LOSSLESS = {
    "ldjson-fields-filter-every-depth": (
        "nested keys",
        {"w1.ldjson": '{"pos":{"y":2,"x":1},"x":0,"list":[{"x":3,"y":4},5],"pos.y":2}\n'},
    ),
    "csv-all-null-rows-dropped": ("all null", {"w1.csv": '"a","b"\n1,2\n,\n,\n"",\n0,false\n'}),
    "csv-columns-recomputed-per-slice": ("keep their places", {"w1.csv": '"a","b","c"\n1,2,\n10,20,30\n'}),
    "csv-empty-first-slice-loses-header": ("has its header", {"w1.csv": '"sku","qty"\n"bolt",12\n"nut",7\n'}),
    "csv-fields-order-and-absent-column": (
        "all null",
        {"w1.csv": '"qty","no ""such""","sku"\n12,,"bolt"\n,,\n,,"nut"\n'},
    ),
    "csv-header-only-when-no-row-survives": ("all null", {"w1.0.csv": '"x","y"\n,\n,\n'}),
    "csv-no-file-when-no-row-survives": ("all null", {"w1.csv": ",\n,\n"}),
    "raw-non-strings-and-missing": ("[object Object]", {"w1": '7\ntrue\n\n\n[1,"b",[2,3],null]\n{"k":1}\n\n'}),
    "raw-per-slice-delimiter-fields-ignored": ("one empty value", {"w1.0": "a--b--", "w1.1": "--", "w1.2": "----"}),
    "existing-file-appended-without-header": ("another header", {"w1.csv": "old\n"}),
    "existing-slice-file-replaced-or-removed": (
        "deletes no file",
        {"w1.0.ldjson": '{"sku":"gear","qty":3}\n', "w1.1.ldjson": "old1\n", "w1.2.ldjson": "old2\n"},
    ),
    "dynamic-routing-late-route-has-no-header": (
        "late route",
        {"east/w1.csv": '"sku","qty"\n"bolt",12\n"nut",7\n"bolt",12\n', "west/w1.csv": '"sku","qty"\n"nut",7\n'},
    ),
}


def job_of(options, form="apis", reader=None):
    sender = {"_op": "routed_sender" if options.get("dynamic_routing") else "file_exporter"}
    operations = [reader or {"_op": "test-reader"}, sender]
    if form == "old":
        sender |= {"path": "out", **options}
        return {"operations": operations}
    sender["_api_name"] = "file_sender_api:mine"
    return {"operations": operations, "apis": [{"_name": "file_sender_api:mine", "path": "out", **options}]}


def export(tailrace, slices, status=0, **options):
    """Returns what the import said."""
    said = translate(tailrace, "teraslice", job_of({"id": "w", **options}))
    for number, records in enumerate(slices):
        write(f"in/{number}", jsonl(records))
    run(tailrace, "in", status=status)
    return said


@pytest.mark.parametrize("form", ["apis", "old"])
@for_each_case("teraslice.json")
def test_case(tailrace, case, form):
    said = translate(tailrace, "teraslice", job_of(case["config"], form))
    for name, text in case.get("existing", {}).items():
        write(f"out/{name}", text)
    for number, records in enumerate(case["slices"]):
        routes = case["routes"][number] if "routes" in case else [None] * len(records)
        write(f"in/{number}", jsonl({**r, ROUTE: to} if to else r for r, to in zip(records, routes, strict=True)))
    run(tailrace, "in", status=int(case["name"] == "existing-file-appended-without-header"))

    quirk, expected = LOSSLESS.get(case["name"], (None, case["files"]))
    assert contents() == expected
    assert quirk is None or (said.says(quirk) and expected != case["files"])


@rows("`_op`", "`_api_name`", "`concurrency`")
def test_all_that_is_not_translated_is_said(tailrace):
    job = job_of({"id": "w", "format": "ldjson", "concurrency": 3, "fromat": 1}) | {"workers": 2}
    job["operations"][1]["path"] = "elsewhere"
    job["operations"].insert(1, {"_op": "filter"})
    job["apis"].append({"_name": "file_sender_api", "path": "other"})
    said = translate(tailrace, "teraslice", job)
    run(tailrace, pipe="1\n")
    assert contents() == {"w.ldjson": "1\n"}
    for word in ["test-reader", "filter", "concurrency", "fromat", "workers", "path is", "api file_sender_api"]:
        assert said.says(word, "not translated")

    job["operations"][2]["_api_name"] = "none"
    assert translate(tailrace, "teraslice", job, status=2).says("no entry of apis")
    assert translate(tailrace, "teraslice", job_of({"_name": "s3_sender_api"}, "old"), status=2).says("not write files")


@rows("`path`", "`id`", "`extension`")
@pytest.mark.parametrize(
    ("options", "arguments", "name"),
    [
        ({"path": "out/a/b/"}, "", f"a/b/{socket.gethostname()}.ldjson"),
        ({"extension": "gz"}, "--worker w7", "w7.gz"),
        ({"id": "w", "extension": ".csv"}, "", "w.csv"),
        ({"id": "w", "extension": ""}, "", "w"),
    ],
)
def test_names(tailrace, options, arguments, name):
    translate(tailrace, "teraslice", job_of({"format": "ldjson", **options}))
    run(tailrace, arguments, pipe="1\n")
    assert files() == {name: b"1\n"}


@rows("`format`", "`field_delimiter`", "`line_delimiter`", "`include_header`", "JSON text", "Cells")
@pytest.mark.parametrize(
    ("options", "name", "text"),
    [
        ({"format": "json", "line_delimiter": "!"}, "w.0.json", '[{"1":[1],"data":"é"},{"data":1e-7}]!'),
        ({"format": "ldjson"}, "w.0.ldjson", '{"1":[1],"data":"é"}\n{"data":1e-7}\n'),
        ({"format": "csv", "field_delimiter": "::"}, "w.0.csv", '"[1]"::"é"\n::1e-7\n'),
        ({"format": "tsv", "include_header": True}, "w.0.tsv", '"1"\t"data"\n"[1]"\t"é"\n\t1e-7\n'),
        ({"format": "tsv", "field_delimiter": ""}, "w.0.tsv", '"[1]","é"\n,1e-7\n'),
        ({"format": "raw"}, "w.0", "é\n1e-7\n"),
    ],
)
def test_formats(tailrace, options, name, text):
    export(tailrace, [[{"data": "é", "1": [1.0]}, {"data": 1e-7}]], file_per_slice=True, **options)
    assert contents() == {name: text}


@rows("`file_per_slice`", "Empty slices", "Deletes the old file of an empty slice")
def test_a_file_for_each_slice(tailrace):
    write("out/w.0.ldjson", "old")
    write("out/w.1.ldjson", "old")
    export(tailrace, [[1, 2], [], [3], [], [4]], format="ldjson", file_per_slice=True)
    assert contents() == {"w.0.ldjson": "1\n2\n", "w.1.ldjson": "old", "w.2.ldjson": "3\n", "w.4.ldjson": "4\n"}
    assert translate(tailrace, "teraslice", job_of({"format": "json"}), status=2).says("needs file_per_slice")


@rows("A reader's `size`", "Overwrites from slice 0 after a restart")
def test_slices_of_a_size_go_on_in_a_later_run(tailrace):
    options = {"id": "w", "format": "json", "file_per_slice": True}
    translate(tailrace, "teraslice", job_of(options, reader={"_op": "kafka_reader", "size": 2}))
    write("in/a", "1\n2\n3\n")
    run(tailrace, "in")
    write("in/b", "4\n")
    run(tailrace, "in")
    assert contents() == {"w.0.json": "[1,2]\n", "w.1.json": "[3]\n", "w.2.json": "[4]\n"}


@rows("Writes under the final name, and repeats a retried slice")
def test_a_kill_repeats_nothing(tailrace):
    options = {"id": "w", "format": "json", "file_per_slice": True}
    translate(tailrace, "teraslice", job_of(options, reader={"_op": "kafka_reader", "size": 7}))
    write("in", jsonl(range(700)))
    expected = {f"w.{n}.json": f"{list(range(n * 7, n * 7 + 7))}\n".replace(" ", "") for n in range(100)}
    process = start(tailrace, "in --rate 100 --commit-interval 20ms")
    process.wait_until(contents)
    process.signal(signal.SIGKILL)
    process.finish(None)
    assert contents().items() <= expected.items()
    run(tailrace, "in")
    assert contents() == expected


@rows("A `file_reader`")
def test_a_file_reader_names_the_input(tailrace):
    reader = {"_op": "file_reader", "path": "in", "format": "ldjson", "size": 1}
    said = translate(
        tailrace, "teraslice", job_of({"id": "w", "format": "json", "file_per_slice": True}, "old", reader)
    )
    write("in/a", "1\n2\n")
    run(tailrace)
    assert contents() == {"w.0.json": "[1,2]\n"}
    assert said.says("size is not translated")


@rows("`compression`")
@pytest.mark.parametrize(("codec", "name"), [("gzip", "w.0.ldjson.gz"), ("lz4", "w.0.ldjson.lz4")])
def test_compression(tailrace, codec, name):
    export(tailrace, [[1, 2]], format="ldjson", file_per_slice=True, compression=codec)
    data = files()[name]
    assert (gzip.decompress(data) if codec == "gzip" else pipe_through(["lz4", "-dq"], data)) == b"1\n2\n"


@rows("`fields`", "Paths in `fields`", "Drops a row whose cells are all null")
def test_columns_are_chosen(tailrace):
    records = [{"a": {"b": 1}, "l": [2, 3]}, {"a.b": 4, "a": {"b": 5}}, {"z": 6}]
    assert export(tailrace, [records], format="csv", fields=["l[1]", "a.b", "l.0"]).says("all null")
    assert contents() == {"w.csv": "3,1,2\n,4,\n,,\n"}


@rows("Filters nested objects by `fields`", "Rounds numbers to doubles")
def test_a_chosen_field_is_whole(tailrace):
    said = export(tailrace, [[{"a": {"b": 2**53 + 1}, "c": 1}]], format="ldjson", fields=["a"])
    assert contents() == {"w.ldjson": '{"a":{"b":9007199254740993}}\n'}
    assert said.says("nested keys")
    assert said.says("digits")


@rows("`dynamic_routing`", "Lets `..` in a route leave `path`")
@pytest.mark.parametrize("how", [{"dynamic_routing": True}, {"_key": "a"}])
def test_routes_stay_inside(tailrace, how):
    records = [{"n": 1, ROUTE: "a/b"}, {"n": 2}, {"n": 3, ROUTE: "../up"}]
    assert export(tailrace, [records], format="csv", **how).says("percent-encoded")
    assert contents() == {"a/b/w.csv": "1\n", "w.csv": "2\n", "%2E./up/w.csv": "3\n"}


def test_routing_that_the_exporter_would_turn_off_is_told(tailrace):
    job = {"operations": [{"_op": "file_exporter", "path": "out", "format": "csv", "dynamic_routing": True}]}
    assert translate(tailrace, "teraslice", job).says("turns dynamic_routing off")


@rows("One header in one file", "Loses the header after an empty first slice, and in a late route")
def test_each_file_has_one_header(tailrace):
    options = {"format": "csv", "include_header": True, "dynamic_routing": True}
    export(tailrace, [[], [BOLT], [NUT | {ROUTE: "late"}]], **options)
    run(tailrace, pipe=jsonl([NUT]))
    assert contents() == {"w.csv": '"sku","qty"\n"bolt",12\n"nut",7\n', "late/w.csv": '"sku","qty"\n"nut",7\n'}


@rows("Appends beneath any header")
@pytest.mark.parametrize(("old", "added"), [('"sku","qty"\n"x",1\n', '"nut",7\n'), ('"qty","sku"\n1,"x"\n', "")])
def test_rows_go_only_beneath_their_own_header(tailrace, old, added):
    write("out/w.csv", old)
    export(tailrace, [[NUT]], status=0 if added else 1, format="csv", include_header=True)
    assert contents() == {"w.csv": old + added}


@rows("Works out the columns for each slice")
def test_columns_keep_their_places(tailrace):
    export(tailrace, [[{"a": 1}], [{"b": 2, "a": 3}] * 5000, [{"c": 4}]], status=3, format="csv")
    assert contents() == {"w.csv": "1,\n" + "3,2\n" * 5000}
    assert [reject["original"] for reject in rejects()] == ['{"c": 4}']


@rows("Flattens a raw list, and writes `[object Object]`", "Drops a raw slice of one empty value")
def test_raw_loses_nothing(tailrace):
    export(tailrace, [[{"data": [1, [2]]}, {"data": {"k": 1}}], [{"data": ""}]], format="raw", file_per_slice=True)
    assert contents() == {"w.0": '[1,[2]]\n{"k":1}\n', "w.1": "\n"}


@rows("Runs rows together if `line_delimiter` is empty")
def test_rows_stay_apart(tailrace):
    assert export(tailrace, [[BOLT], [NUT]], format="csv", line_delimiter="").says("every row ends in LF")
    assert contents() == {"w.csv": '"bolt",12\n"nut",7\n'}


@rows("Records are passed on")
def test_the_next_step_hears_of_each_file(tailrace):
    translate(tailrace, "teraslice", job_of({"id": "w", "format": "json", "file_per_slice": True}))
    [line] = parse_jsonl(run(tailrace, "--announce -", pipe="1\n2\n").stdout)
    assert line["path"].endswith("out/w.0.json")
    assert line["records"] == 2
