"""Parquet files that stay open across commits. They must be byte for byte those of a run without faults."""

from dataclasses import dataclass

from support.parquet_file import Parquet

from .formats import TAGS, Formats, tags_in

# A stripe for every two records.
PAD = "x" * 2100


@dataclass(frozen=True)
class Columnar(Formats):
    def check_tags(self, data, rejects):
        files = [Parquet(content).column("tag") for _, content in data]
        assert all(tags == sorted(tags) for tags in files)
        assert sorted(tag for tags in files for tag in tags) == [tag for tag in TAGS if tag not in self.rejected]
        assert tags_in("".join(original for _, _, original in rejects)) == list(self.rejected)


def row(output, text, options="", **more):
    return Columnar(output, lambda _: "", (), tuple(options.split()), inputs={"a.jsonl": text.encode()}, **more)


def records(pad):
    return "".join(f'{{"tag":"{tag}","k":{n % 2},"v":[{n}],"pad":"{pad}{n}"}}\n' for n, tag in enumerate(TAGS))


SCENARIOS = {
    "parquet": row(
        "k={.k}/{id}.parquet",
        records(PAD).replace('"tag05"', '"tag05"?'),
        "--roll-size 8K --roll-count 5",
        rejected=["tag05"],
        block_size=4096,
        kills_only=False,
    ),
    "parquet-conversion": row("all.parquet", records("é"), block_size=256),
}
