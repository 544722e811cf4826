"""The output is the same, byte for byte, for any thread count, block size and vector width."""

import random
from pathlib import Path

import pytest
from support.files import compress, published, rejects, write
from support.records import awkward_text, events, jsonl, table

VARIANTS = [
    (1, {"TAILRACE_BLOCK_SIZE": "1", "TAILRACE_SIMD": "avx2"}),
    (2, {"TAILRACE_BLOCK_SIZE": "777", "TAILRACE_SIMD": "portable"}),
    (7, {"TAILRACE_BLOCK_SIZE": "4096"}),
    (3, {"TAILRACE_BLOCK_SIZE": "65536", "TAILRACE_SIMD": "avx2"}),
]

PIPELINES = {
    "partitions": "a.jsonl.gz -o {}/{{.ts:%F}}/{{.service}}/{{id}}.csv.zst --fields n,msg --roll-count 500",
    "late keys": "a.jsonl.gz -o {}/{{.service}}/{{id}}.tsv --roll-size 100K",
    "late keys in a conversion": "a.jsonl.gz -o {}/all.csv.gz --level 6",
    "late keys that are rejected": "a.jsonl.gz -o {}/{{.service}}.csv --if-exists fail",
    "compressed sizes": "a.jsonl.gz -o {}/{{.service}}-{{id}}.jsonl.gz --level 6 --roll-size 24K",
    "csv": "b.csv -o {}/{{id}}.jsonl.zst --set at={{line}}:{{offset}} --roll-size 40K",
    "copied lines": "c.log b.csv --input-format lines -o {}/{{id}}.log.gz --level 6 --roll-size 30K --roll-count 3500",
    "a file for each input": "a.jsonl.gz b.csv c.log -o {}/{{source.stem}}-{{id}}.csv --roll-count 2500",
}


def spoil(rng, lines, bad):
    return b"".join(rng.choice(bad) if n > 30 and rng.random() < 0.004 else line for n, line in enumerate(lines))


@pytest.fixture(scope="module")
def inputs():
    rng = random.Random(1)
    records = events(7000)
    for n in rng.sample(range(4000, 7000), 6):
        records[n][f"late{n}"] = n
    either = [b"\xff\xfe\n", b"x" * 5000 + b"\r\n", b"\n"]
    bad_json = [b'{"n":\n', b'{"ts":"never","new":1}\n', b'{"n":1,"n":2}\n', b'{"msg":"\\ud800"}\n', *either]
    bad_csv = [b"1,2\r\n", b'1,2,5" disk,4\r', b'1,2,3,"a,b"c\n', b'1,2,3,"' + b"x\r\n" * 2000 + b'"\r\n', *either]
    header, _, _ = table(records[:1]).partition("\n")
    rows = [header + "\n", *(table([record]).partition("\n")[2] for record in records[:4000])]
    lines = [awkward_text(rng, line_breaks=False)[:99] + rng.choice(["\n", "\r\n"]) for _ in range(4000)]
    return {
        "a.jsonl.gz": compress("gz", spoil(rng, jsonl(records).encode().splitlines(keepends=True), bad_json)),
        "b.csv": spoil(rng, map(str.encode, rows), bad_csv),
        "c.log": spoil(rng, map(str.encode, lines), either) + b"unended",
    }


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_the_output_does_not_depend_on_how_the_work_is_split(tailrace, inputs, pipeline):
    def outcome(root, threads, env):
        arguments = f"{PIPELINES[pipeline].format(root)} --max-record 4K --threads {threads}"
        counts = tailrace.run(arguments, status=3, env=env).counts
        return (counts[:2], {name: Path(root, name).read_bytes() for name in published(root)}, rejects(root))

    for name, data in inputs.items():
        write(name, data)
    counts, files, rejected = outcome("reference", 1, {})
    assert counts[0] > 3000
    for n, (threads, env) in enumerate(VARIANTS):
        other_counts, other_files, other_rejected = outcome(f"variant{n}", threads, env)
        assert (other_counts, list(other_files)) == (counts, list(files)), env
        assert [name for name in files if other_files[name] != files[name]] == [], env
        assert other_rejected == rejected, env
