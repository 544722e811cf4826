"""One description of a conversion between formats, from which each tool's job and the check are derived."""

from collections.abc import Mapping
from dataclasses import dataclass

from bench.datasets import Dataset

Fields = Mapping[str, str]  # From a field's dotted path to its SQL type.


@dataclass(frozen=True)
class Conversion:
    data: Dataset
    fields: Fields
    extension: str  # Of the output: csv or jsonl, perhaps followed by .zst.
    partition: str | None = None
    all_fields: bool = False  # `fields` is everything that the records hold, so tailrace is not told them.
    pattern: str | None = None  # For a log: the peers' regex, which has a group for each field.

    @property
    def from_csv(self) -> bool:
        return ".csv" in self.data.name

    @property
    def to_csv(self) -> bool:
        return self.extension.startswith("csv")

    @property
    def compressed(self) -> bool:
        return self.extension.endswith(".zst")

    @property
    def target(self) -> str:
        """The output file, or the folder of the partitions."""
        return "out" if self.partition else f"out/{self.data.name.split('.')[0]}.{self.extension}"

    def tailrace_arguments(self) -> list[str]:
        key = self.partition
        template = f"out/{key}={{.{key}}}/{{id}}.{self.extension}" if key else self.target
        choice = [] if self.all_fields else ["--fields", ",".join(self.fields)]
        return ["run", self.data.name, "-o", template, *choice]
