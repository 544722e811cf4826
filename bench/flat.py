"""Peak memory on one document of 5 GB, beside that on a document of about 100 MB. Each needs 9 GB of free disk."""

from dataclasses import replace

from bench import format_data as data
from bench.case import Case, Job
from bench.checks import SameBytes, SameRepeats
from bench.datasets import Repeated
from bench.formats import ALL_FIELDS, run


def large_and_small(large: Repeated) -> Job:
    small = replace(run(large.source.name, data.CSV.name, ALL_FIELDS), name=f"1/{large.times} of it")
    return Job(
        large,
        run(large.name, data.CSV.name, ALL_FIELDS),
        [],
        SameRepeats(Repeated(data.CSV, large.times)),
        beside=[small],
        other_checks={small.name: SameBytes(data.CSV.name)},
        other_data=[data.CSV],
    )


FLAT = [
    Case(name, work, large_and_small(large), growth_limit=1.25, max_runs=1)
    for name, work, large in [
        ("flat-json", "One JSON array to CSV", Repeated(data.JSON, 50, joiner=",\n")),
        ("flat-xml", "One XML document to CSV", Repeated(data.XML, 41)),
    ]
]
