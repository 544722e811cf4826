"""Every decoder, encoder and codec, on about 100 MB."""

import shlex
from dataclasses import replace

from bench import format_data as data
from bench.case import Case, Job, convert
from bench.checks import SameBytes, SameRecords
from bench.conversion import Conversion
from bench.datasets import Dataset
from bench.format_records import COMBINED, COMBINED_KEYS, STREAMS_SCHEMA
from bench.records import EVENT_KEYS
from bench.shapes import EVENT_COLUMNS, LOG
from bench.tools import Command, Tailrace

ALL_FIELDS = f"--fields {','.join(EVENT_KEYS)}"  # For formats that leave out nulls, so that the order is known.
TYPED = f"--schema '{STREAMS_SCHEMA}'"
SCHEMA = "--schema user:int64,status:int32,ms:float64,cached:boolean"


# xmlwf -t has no handlers and no output. It maps the file, or with -r reads it.
XMLWF_FLAGS = ["-t", "-t -r"]
CP = Command("cp", f"cp --reflink=never {LOG.name} out/{LOG.name}")


def run(source: str, target: str, options: str = "") -> Tailrace:
    return Tailrace(["run", source, "-o", f"out/{target}", *shlex.split(options)])


def turn(source: Dataset, expected: Dataset, options: str = "") -> Job:
    """One file must become the other, byte for byte."""
    return Job(source, run(source.name, expected.name, options), [], SameBytes(expected.name), other_data=[expected])


def encode(expected: Dataset, options: str = "", *, source: Dataset = data.JSONL, shared: str = "") -> Job:
    """Beside tailrace itself, writing the same records as CSV. Both have the `shared` options."""
    csv = replace(run(source.name, data.CSV.name, shared), name="to CSV")
    job = turn(source, expected, f"{options} {shared}")
    checks = {csv.name: SameBytes(data.CSV.name)}
    return replace(job, peers=[csv], other_checks=checks, other_data=[expected, data.CSV])


def encode_one_field(source: Dataset, options: str, shared: str = "") -> Job:
    """The output must be the log."""
    csv = replace(run(source.name, "lines.csv", shared), name="to CSV")
    return replace(turn(source, LOG, f"{options} {shared}"), peers=[csv], other_checks={csv.name: None})


def beside_expat(source: Dataset, options: str = "") -> Job:
    peers = [Command(f"xmlwf {flags}", f"xmlwf {flags} {source.name}") for flags in XMLWF_FLAGS]
    job = turn(source, data.CSV, f"{options} {ALL_FIELDS}")
    return replace(job, peers=peers, other_checks={peer.name: None for peer in peers})


def same_records(job: Job, expected: Conversion) -> Job:
    """Check values and not bytes, against a file that DuckDB can read."""
    return replace(job, check=SameRecords(expected), other_data=[expected.data])


def from_streams(source: Dataset, name: str) -> Job:
    return turn(source, data.STREAMS_AS_CSV, f"--input-format {name} {TYPED}")


def compress(extension: str, tool: str) -> Job:
    """tailrace is on its default level, and the tool on the same one and on all the cores that it can use."""
    target = f"{LOG.name}.{extension}"
    peer = Command(tool, f"sh -c '{tool} -c {LOG.name} > out/{target}'")
    return Job(LOG, run(LOG.name, target), [peer], SameBytes(LOG.name, compressed=True))


def decompress(extension: str, tool: str) -> Job:
    source = replace(LOG, name=f"{LOG.name}.{extension}")
    return replace(turn(source, LOG), peers=[Command(tool, f"sh -c '{tool} -c {source.name} > out/{LOG.name}'")])


ARRAY = Conversion(data.JSON, EVENT_COLUMNS, "csv", all_fields=True)
GROUPS = Conversion(LOG, dict.fromkeys(COMBINED_KEYS, "VARCHAR"), "csv", all_fields=True, pattern=COMBINED)
PATTERN = same_records(
    replace(convert(GROUPS), tailrace=run(LOG.name, "small.csv", "--pattern combined")),
    replace(GROUPS, data=data.LOG_AS_CSV),
)
# One random id in a million reads as a number, so the ids are not compared.
INFER = same_records(
    turn(data.CSV, data.JSONL, "--infer"),
    Conversion(data.JSONL, {key: kind for key, kind in EVENT_COLUMNS.items() if key != "id"}, "jsonl"),
)

DECODERS = [
    Case("read-lines", "Lines to JSON Lines", turn(LOG, data.LOG_AS_JSONL)),
    Case("read-raw", "Bytes to bytes", replace(turn(LOG, LOG, "--input-format raw --format raw"), peers=[CP])),
    Case("read-jsonl", "JSON Lines to CSV", turn(data.JSONL, data.CSV)),
    Case("read-json", "A JSON array to CSV", convert(ARRAY, ["DuckDB"]), floor=2),
    Case("read-csv", "CSV to JSON Lines", turn(data.CSV, data.TEXT_JSONL)),
    Case("read-tsv", "TSV to JSON Lines", turn(data.TSV, data.TEXT_JSONL)),
    Case("read-excel-csv", "Excel's CSV to JSON Lines", turn(data.EXCEL_CSV, data.TEXT_JSONL)),
    Case("read-xml", "XML to CSV", beside_expat(data.XML), floor=0.8),
    Case("read-dataflow-xml", "Dataflow's XML to CSV", beside_expat(data.DATAFLOW_XML), floor=0.8),
    Case("read-pattern", "Access log to CSV by --pattern combined", PATTERN, floor=2),
    Case("read-logfmt", "logfmt to CSV", turn(data.LOGFMT, data.CSV, ALL_FIELDS)),
    Case("read-cri", "CRI log to JSON Lines", turn(data.CRI, data.POD_AS_JSONL, "--input-format cri")),
    Case("read-docker", "Docker log to JSON Lines", turn(data.DOCKER, data.POD_AS_JSONL, "--input-format docker")),
    Case("read-streams-csv", "Streams' CSV to CSV", from_streams(data.STREAMS_CSV, "streams-csv")),
    Case("read-streams-txt", "Streams' txt to CSV", from_streams(data.STREAMS_TXT, "streams-txt")),
    Case("read-streams-bin", "Streams' bin to CSV", from_streams(data.STREAMS_BIN, "streams-bin")),
]

# The CSV encoder is the peer in each. From JSON Lines the first four only copy, so the fifth starts from CSV.
ENCODERS = [
    Case(f"write-{name}", work, job, floor=0.5)
    for name, work, job in [
        ("lines", "JSON Lines to lines", encode(data.JSONL, "--format lines")),
        ("raw", "JSON Lines to raw", encode(data.JSONL, "--format raw")),
        ("jsonl", "JSON Lines to JSON Lines", encode(data.JSONL)),
        ("json", "JSON Lines to a JSON array", encode(data.JSON)),
        ("jsonl-from-csv", "CSV to JSON Lines", encode(data.TEXT_JSONL, source=data.CSV)),
        ("tsv", "JSON Lines to TSV", encode(data.TSV)),
        ("excel-csv", "JSON Lines to Excel's CSV", encode(data.EXCEL_CSV, "--format excel-csv")),
        ("xml", "JSON Lines to XML", encode(data.XML)),
        ("dataflow-xml", "JSON Lines to Dataflow's XML", encode(data.DATAFLOW_XML, "--format dataflow-xml")),
        ("streams-csv", "Typed JSON to Streams' CSV", encode(data.STREAMS_CSV, "--format streams-csv", shared=TYPED)),
        ("streams-txt", "Typed JSON to Streams' txt", encode(data.STREAMS_TXT, "--format streams-txt", shared=TYPED)),
        ("streams-bin", "Typed JSON to Streams' bin", encode(data.STREAMS_BIN, "--format streams-bin", shared=TYPED)),
        ("streams-line", "Lines to Streams' line", encode_one_field(LOG, "--format streams-line")),
        (
            "streams-block",
            "Bytes to Streams' block",
            encode_one_field(data.LOG_AS_BASE64, "--format streams-block", "--schema message:bytes"),
        ),
    ]
]

OPTIONS = [
    Case("schema", "CSV to JSON Lines by --schema", turn(data.CSV, data.JSONL, SCHEMA)),
    Case("infer", "CSV to JSON Lines by --infer", INFER),
    Case(
        "input-encoding-1252",
        "Windows-1252 CSV to JSON Lines",
        turn(data.CSV_1252, data.TEXT_JSONL, "--input-encoding CP1252"),
    ),
    Case(
        "input-encoding-utf16",
        "UTF-16 CSV to JSON Lines",
        turn(data.CSV_UTF16, data.TEXT_JSONL, "--input-encoding UTF-16"),
    ),
    Case("encoding-1252", "JSON Lines to Windows-1252 CSV", encode(data.CSV_1252, "--encoding CP1252")),
    Case("encoding-utf16", "JSON Lines to UTF-16 CSV", encode(data.CSV_UTF16, "--encoding UTF-16")),
]

FORMATS = DECODERS + ENCODERS + OPTIONS

CODECS = [
    Case("compress-gzip", "Access log to gzip", compress("gz", "pigz -1")),
    Case("compress-zlib", "Access log to zlib", compress("zz", "pigz -z -1")),
    Case("compress-zstd", "Access log to zstd", compress("zst", "zstd -T0 -1")),
    Case("compress-lz4", "Access log to lz4", compress("lz4", "lz4 -1")),
    Case("compress-xz", "Access log to xz", compress("xz", "xz -T0 -1")),
    Case("compress-bzip2", "Access log to bzip2", compress("bz2", "bzip2 -9")),
    Case("decompress-gzip", "Access log from gzip", decompress("gz", "igzip -d")),
    Case("decompress-zlib", "Access log from zlib", decompress("zz", "pigz -d")),
    Case("decompress-zstd", "Access log from zstd", decompress("zst", "zstd -d")),
    Case("decompress-lz4", "Access log from lz4", decompress("lz4", "lz4 -d")),
    Case("decompress-xz", "Access log from xz", decompress("xz", "xz -T0 -d")),
    Case("decompress-bzip2", "Access log from bzip2", decompress("bz2", "bzip2 -d")),
]
