"""The results as Markdown."""

from collections.abc import Iterator, Sequence

from bench import machine
from bench.measure import Result, Series
from bench.verdict import verdict


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.3f} s"


def size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 100_000 else f"{count / 1e3:.1f} kB"


def show(pattern: str, value: float | None) -> str:
    return "" if value is None else pattern.format(value)


def aside(result: Result, series: Series) -> str:
    """A tool that is shown for comparison: its memory if that is the point, and otherwise its time."""
    if result.case.growth_limit:
        return f"{series.tool.name} {show('{:.1f} MiB', series.peak_mib)}"
    return f"{series.tool.name} {duration(series.seconds)}"


def summary_row(result: Result) -> dict[str, str]:
    case, ours, peer = result.case, result.ours, result.fastest_peer
    return {
        "Case": case.name,
        "Work": f"{case.work} ({size(result.input_bytes)})",
        "tailrace": "failed" if ours.failure else duration(ours.seconds),
        "Fastest peer": f"{peer.tool.name} {duration(peer.seconds)}" if peer else "",
        "Ratio": show("{:.2f}x", result.ratio),
        "Floor": show("{:g}x", case.floor) or show("{:g} ms", case.floor_ms),
        "Goal": show("{:g}x", case.goal) or show("{:g} ms", case.goal_ms),
        "Beside": ", ".join(aside(result, series) for series in result.beside if not series.failure),
        "Size to peer's": show("{:.1%}", result.size_ratio) if case.size_limit else "",
        "Peak memory": show("{:.1f} MiB", ours.peak_mib),
        "Limit": show("{} MiB", case.memory_mib) or show("{:g}x", case.growth_limit),
        "Idle CPU": show("{:.2%}", ours.idle_share),
        "Idle limit": show("{:.0%}", case.idle_limit),
        "Verdict": verdict(result),
    }


def detail_row(result: Result, series: Series) -> dict[str, str]:
    times = [sample.seconds for sample in series.samples]
    return {
        "Case": result.case.name,
        "Tool": series.tool.name,
        "Runs": str(len(times)),
        "Median": duration(series.seconds),
        "Fastest": duration(min(times)),
        "Slowest": duration(max(times)),
        "Output": size(series.output_bytes) if series.output_bytes else "",
        "Peak memory": show("{:.1f} MiB", series.peak_mib),
        "Idle CPU": show("{:.2%}", series.idle_share),
    }


def table(rows: Sequence[dict[str, str]]) -> Iterator[str]:
    """Aligned, and without the columns that are empty in every row."""
    if not rows:
        return
    widths = {key: max(len(key), *(len(row[key]) for row in rows)) for key in rows[0] if any(row[key] for row in rows)}
    heading = {key: key for key in widths}
    rule = {key: "-" * width for key, width in widths.items()}
    for row in [heading, rule, *rows]:
        yield "| " + " | ".join(row[key].ljust(width) for key, width in widths.items()) + " |"
    yield ""


def report(results: Sequence[Result]) -> Iterator[str]:
    everyone = [(result, series) for result in results for series in [result.ours, *result.peers, *result.beside]]
    yield ""
    yield from table([detail_row(result, series) for result, series in everyone if not series.failure])
    yield from table([summary_row(result) for result in results])
    for result, series in everyone:
        if series.failure:
            yield f"- {result.case.name}: no result from {series.tool.name}: {series.failure}"
    yield f"- Hardware: {machine.hardware()}."
    yield f"- Peers: {machine.versions()}."
    yield "- Times are medians, from input in the page cache to synced output. Every output was checked."
    if any(series.idle_share is not None for _, series in everyone):
        yield "- When following, the time is from writing a line until it is in the output. rsyslog does not sync it."
