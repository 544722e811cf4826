"""Jobs whose files end with groups, shards, and programs that write to a sink of the library."""

from .events import make_events
from .process import BUILD, Process
from .scenarios import FEW, Scenario, service
from .trial import Trial

GOOD = make_events("in/a.jsonl", 40, bad_every=0)


def group_of(size):
    return lambda event: f"g{event.fields['seq'] // size}x"


class SinkTrial(Trial):
    """The scenario's input names the way in which the program commits."""

    makes_the_same_calls = False

    def start(self, *options, **faults):
        scenario = self.scenario
        arguments = [scenario.input, "in/a.jsonl", "--output", f"out/{scenario.output}", "--input-format", "jsonl"]
        return Process(
            [*arguments, *scenario.options, *options], self.folder, program=[BUILD / "replay_to_sink"], **faults
        )

    def check_stage(self):
        super().check_stage()
        assert not self.stage_files("checkpoint-*")


def through_sink(way, output, partition_of, *options):
    return Scenario(output, partition_of, GOOD, options, input=way, trial=SinkTrial)


SCENARIOS = {
    "group-size": Scenario(
        "g{group}x.csv", group_of(15), GOOD, ("--group-size", "15"), block_size=2048, kills_only=True
    ),
    "roll-on-input": Scenario(
        "g{group}x.jsonl", lambda event: f"g{int('b.' in event.source)}x", FEW, ("--roll-on", "input"), kills_only=True
    ),
    "shards": Scenario(
        "s{shard}x.csv.gz",
        lambda event: f"s{event.fields['seq'] % 3}x",
        GOOD,
        ("--shards", "3"),
        block_size=2048,
        kills_only=True,
    ),
    "sink": through_sink("commits", "{.service}/{id}.jsonl.gz", service, "--roll-count", "12"),
    "sink-groups": through_sink("groups", "g{group}x.csv", group_of(16), "--roll-on", "group").but(kills_only=True),
    "sink-checkpoints": through_sink(
        "checkpoints", "{id}.jsonl", lambda _: "", "--roll-count", "25", "--checkpoints", "true"
    ),
}
