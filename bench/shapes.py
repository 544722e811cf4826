"""Cases of about 100 MB on other shapes of data. They have no floors: they show where speed falls away."""

from bench import records, shaped_records
from bench.case import Case, Job, convert, copy
from bench.cases import ALL_AS_TEXT, SIX_COLUMNS
from bench.conversion import Conversion, Fields
from bench.datasets import Dataset
from bench.tools import Command

FLAT = Dataset("flat.jsonl", records.event_json, 430_000)
FLAT_GZIP = Dataset("flat.jsonl.gz", records.event_json, 430_000)
LOG = Dataset("small.log", records.access_line, 460_000)
LOG_GZIP = Dataset("small.log.gz", records.access_line, 460_000)
NESTED = Dataset("nested.jsonl", shaped_records.nested, 320_000)
WIDE = Dataset("wide.jsonl", shaped_records.wide, 37_000)
SPARSE = Dataset("sparse.jsonl", shaped_records.sparse, 690_000)
SHUFFLED = Dataset("shuffled.jsonl", shaped_records.shuffled, 430_000)
SPACED = Dataset("spaced.jsonl", shaped_records.spaced, 400_000)
ESCAPED = Dataset("escaped.jsonl", shaped_records.escaped, 280_000)
NON_LATIN = Dataset("non-latin.jsonl", shaped_records.non_latin, 280_000)
QUOTED = Dataset("quoted.csv", shaped_records.quoted_csv, 590_000, records.EVENT_HEADER)
TINY = Dataset("tiny.jsonl", shaped_records.tiny, 5_000_000)
HUGE = Dataset("huge.jsonl", shaped_records.huge, 1_000)

NESTED_COLUMNS = {
    "ts": "VARCHAR",
    "origin.service": "VARCHAR",
    "origin.host.name": "VARCHAR",
    "http.request.id": "VARCHAR",
    "http.status": "BIGINT",
    "msg": "VARCHAR",
}
WIDE_COLUMNS = {f"f{n}": "VARCHAR" if n % 2 else "BIGINT" for n in range(200)}
SPARSE_COLUMNS = {f"f{n}": "VARCHAR" for n in range(100)}
EVENT_COLUMNS = ALL_AS_TEXT | SIX_COLUMNS | {"user": "BIGINT", "cached": "BOOLEAN"}

DD = Command("dd", "dd of=out/small.log bs=1M", piped=LOG.name)
GUNZIP = Command("igzip -d", "igzip -d small.log.gz -o out/small.log")


def beside_duckdb(job: Conversion) -> Job:
    return convert(job, ["DuckDB"])


def to_csv(data: Dataset, columns: Fields = SIX_COLUMNS) -> Job:
    return beside_duckdb(Conversion(data, columns, "csv"))


SHAPES = [
    Case("plain", "Flat JSON to six CSV columns", to_csv(FLAT)),
    Case("nested", "Nested JSON to six CSV columns", to_csv(NESTED, NESTED_COLUMNS)),
    Case("wide", "200 fields to CSV", beside_duckdb(Conversion(WIDE, WIDE_COLUMNS, "csv", all_fields=True))),
    Case("sparse", "10 fields of 100 to CSV", to_csv(SPARSE, SPARSE_COLUMNS)),
    Case("shuffled", "Keys in changing order", to_csv(SHUFFLED)),
    Case("spaced", "Spaces after colons and commas", to_csv(SPACED)),
    Case("escaped", "Heavy escapes", to_csv(ESCAPED)),
    Case("non-latin", "Non-Latin text", to_csv(NON_LATIN)),
    Case(
        "quoted",
        "Fully quoted CSV to JSON Lines",
        beside_duckdb(Conversion(QUOTED, ALL_AS_TEXT, "jsonl", all_fields=True)),
    ),
    Case("tiny", "20-byte records to CSV", to_csv(TINY, {"n": "BIGINT", "k": "VARCHAR"})),
    Case("huge", "100 kB records to CSV", to_csv(HUGE)),
    Case("pipe", "Access log through a pipe", copy(LOG, "out/{id}.log", DD)),
    Case("gzip-lines", "Access log from gzip", copy(LOG_GZIP, "out/{id}.log", GUNZIP)),
    Case("gzip-json", "JSON from gzip to six CSV columns", to_csv(FLAT_GZIP)),
    Case(
        "partitioned",
        "JSON to 64 partitions of JSON",
        beside_duckdb(Conversion(FLAT, EVENT_COLUMNS, "jsonl", partition="service", all_fields=True)),
    ),
]
