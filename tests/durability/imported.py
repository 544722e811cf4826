"""What imported pipelines add: slices that may be empty, and a file that grows in place without a record."""

from dataclasses import replace

from .formats import TAGS, FormatTrial, jsonl, row


class EmptyTrial(FormatTrial):
    def check(self, events=None):
        """Once the file has been taken away, the next run without records rightly makes another."""
        assert set(self.consumer.published()) == {("empty.jsonl", b"")}
        self.check_stage()


SLICES = {"0.jsonl": jsonl(TAGS[:5]), "1.jsonl": "", "2.jsonl": jsonl(TAGS[5:])}
SCENARIOS = {
    "slices": replace(
        row(SLICES, "json", "--spelling javascript --if-exists overwrite", rolls="--roll-on input"),
        output="w.{group}.json",
    ),
    "empty-in-place": replace(
        row({"0.jsonl": ""}, "jsonl", "--in-place --write-empty", rolls="", trial=EmptyTrial), output="empty.jsonl"
    ),
}
