"""Files of about 100 MB in each format. Those named flat hold the same events."""

from collections.abc import Callable
from random import Random

from bench import format_records, records
from bench.datasets import Dataset
from bench.shapes import FLAT, LOG

HEADER = records.EVENT_HEADER
BOM = "\ufeff"


def events(
    name: str, record: Callable[[Random, int], str], header: str = "", footer: str = "", encoding: str = "utf-8"
) -> Dataset:
    return Dataset(name, record, FLAT.count, header, footer=footer, encoding=encoding)


JSONL = FLAT
TEXT_JSONL = events("flat-text.jsonl", format_records.text_json)
JSON = events("flat.json", format_records.array_element, "[\n", "\n]\n")
CSV = events("flat.csv", records.event_csv, HEADER)
CSV_1252 = events("flat-1252.csv", records.event_csv, HEADER, encoding="cp1252")
CSV_UTF16 = events("flat-utf16.csv", records.event_csv, BOM + HEADER, encoding="utf-16-le")
TSV = events("flat.tsv", format_records.tsv, HEADER.replace(",", "\t"))
EXCEL_CSV = events("flat-excel.csv", format_records.excel_csv, BOM + HEADER.replace("\n", "\r\n"))
XML = events("flat.xml", format_records.xml, '<?xml version="1.0" encoding="UTF-8"?>\n<records>\n', "</records>\n")
DATAFLOW_XML = events("flat-dataflow.xml", format_records.dataflow_xml, "<records>\n", "\n</records>")
LOGFMT = events("flat.logfmt", format_records.logfmt)
STREAMS_CSV = events("flat.streams-csv", format_records.streams_csv)
STREAMS_TXT = events("flat.streams-txt", format_records.streams_txt)
STREAMS_BIN = events("flat.streams-bin", format_records.streams_bin, encoding="latin-1")
STREAMS_AS_CSV = events("flat-streams.csv", format_records.streams_as_csv, HEADER)

LOG_AS_JSONL = Dataset("small.jsonl", format_records.access_json, LOG.count)
LOG_AS_BASE64 = Dataset("small.base64", format_records.access_base64, LOG.count)
LOG_AS_CSV = Dataset("small.csv", format_records.access_csv, LOG.count, ",".join(format_records.COMBINED_KEYS) + "\n")

CRI = Dataset("pod.cri", format_records.cri, 360_000)
DOCKER = Dataset("pod.docker", format_records.docker, CRI.count)
POD_AS_JSONL = Dataset("pod.jsonl", format_records.container_json, CRI.count)
