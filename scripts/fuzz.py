"""Runs each fuzz target for some seconds, from a few seeds. Findings and the corpus stay in the build folder."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RECORD = b'{"a":1,"b":{"c":"x\\u00e9\\n"},"c":[1.5e3],"d":{"k":true},"e":"2027-01-02T03:04:05Z","f":"AA==","g":1.25}'
STREAMS_BINARY = b"\0\0\0\1\1x\1?\xf8\0\0\0\0\0\0\1\1k\1" + bytes(16) + bytes(8) + bytes(8)

SEEDS = {
    "lines": [
        b"one\n two\r\nthree",
        b'::1 - - [02/Jan/2027:03:04:05 +0000] "GET / HTTP/1.1" 200 5 "-" "x"\n',
        b'<1>1 2027-01-02T03:04:05Z h a - - [a k="v"] m\nJan  2 03:04:05 h a[1]: m\n',
    ],
    "jsonl": [RECORD + b"\n[null]\n" + RECORD],
    "json": [b"[\n" + RECORD + b",\n" + RECORD + b"]\n{\n}\n1", RECORD + b"\n" + RECORD],
    "xml": [b'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e "x">]><r><a k="1">&e;<b/><![CDATA[<]]></a><!--c--><a/></r>'],
    "csv": [b'a,b,c,e,g\r\n1,"x ""y""\nz","[1]",2027-01-02,1.5\n2,,,,\n', b"sep=;\na; b\n1; '2'\n"],
    "logfmt": [b'a=1 b="x \\"y\\"" c\n'],
    "container": [
        b"t stdout P a\nt stderr F x\nt stdout F b\nt stdout F  c\n",
        b'{"log":"a","stream":"stdout","time":"t"}\n{"log":" b\\n","stream":"stdout","attrs":{},"time":"t"}\n',
    ],
    "streams": [
        b'1,"x\\n",[1.5],{"k":true},(1,2,0),00ff,1.25\nPunctuation received: WindowMarker\n',
        b'{a=1,b="x",c=[1.5],d={"k":true},e=(1,2,0),f=00,g=1.25}\n',
        STREAMS_BINARY,
    ],
    "templates": [
        b"o/{.a:%F}/{id:05}{{.csv.gz\nx={source.stem}\na:list<tuple<int8 b>>\n%d/%b/%Y %T%z\n02/Jan/2027 03:04:05Z"
    ],
    "pipeline": [b"input: [a, b]\noutput: 'o/{id}.csv'\nroll-size: 1.5M\nfollow: true\nset:\n  - a={line}\n"],
    "import": [
        b"type T = tuple<list<enum{a}>[2] l>, tuple<rstring n>; composite M { param expression<int32> $n : 2 * 3u; "
        b'graph () as S = FileSink(stream<T> I) { param file: I.n + "{id}{gmtime:%H}\\u00e9"; flush: $n; } }',
        b'{"baseOutputFilename": "gs://b/p", numShards: 2, "fileNamingTemplate": "-SS-N", "header": "\\t"} // c',
        b"LocalFileGroup: /a\nNameOption: 2\nNamePattern: x%BN%%SEQ5%\nBatchScope: None\n",
        b'{"type":"file_spout","settings":{"path":"a"},"publish":[{"stream":"s","fields":["path","log"]}]}',
        b'{"operations":[{"_op":"file_exporter","_api_name":"file_sender_api"}],'
        b'"apis":[{"_name":"file_sender_api","path":"o","format":"csv","fields":["a"]}]}',
    ],
}
TAKES_OPTIONS = set(SEEDS) - {"templates", "pipeline", "import"}
MOST_VARIANTS = 7


def run(build: Path, target: str, seconds: int) -> bool:
    corpus = build / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        for variant in range(MOST_VARIANTS if target in TAKES_OPTIONS else 1):
            choice = bytes([variant, variant + number]) if target in TAKES_OPTIONS else b""
            (corpus / f"seed-{number}-{variant}").write_bytes(choice + seed)

    options = [f"-max_total_time={seconds}", "-max_len=2048", "-timeout=60", f"-artifact_prefix={build}/{target}-"]
    environment = {**os.environ, "TAILRACE_FUZZ": target}
    done = subprocess.run([build / "fuzz", *options, corpus], env=environment, capture_output=True, check=False)
    lines = done.stderr.decode(errors="replace").splitlines()
    print(
        f"{target}: {lines[-1]}" if done.returncode == 0 else "\n".join([f"{target} FAILED", *lines[-60:]]), flush=True
    )
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", default=list(SEEDS))
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(pool.map(lambda target: run(arguments.build, target, arguments.seconds), arguments.targets))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
