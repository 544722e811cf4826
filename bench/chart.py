"""The headline cases as an SVG of bars."""

from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

from bench.measure import Result
from bench.report import duration

HEADLINES = {
    "P2": "Log to gzip",
    "P3": "JSON Lines to CSV",
    "P4": "To 64 zstd partitions",
    "P5": "CSV to JSON Lines",
    "P6": "JSON Lines to Parquet",
    "P7": "Stack traces to JSON",
}
WIDTH, TOP, PAIR, BAR = 720, 36, 46, 16
BARS_LEFT, BARS_WIDTH = 170, 390
FONT = 'font-family="sans-serif" font-size="13"'
OURS, THEIRS = "#1668b8", "#a9b1ba"


def text(x: float, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}"{style}>{escape(words)}</text>'


def bar(y: int, share: float, colour: str, label: str) -> Iterator[str]:
    yield f'<rect x="{BARS_LEFT}" y="{y}" width="{share * BARS_WIDTH:.0f}" height="{BAR}" fill="{colour}"/>'
    yield text(BARS_LEFT + share * BARS_WIDTH + 6, y + BAR - 3, label)


def chart(results: Sequence[Result]) -> str | None:
    """None unless every headline case has a result."""
    shown = [(each, each.fastest_peer) for each in results if each.case.name in HEADLINES and each.ratio]
    pairs = [(each, peer) for each, peer in shown if peer]
    if len(pairs) != len(HEADLINES):
        return None
    pairs.sort(key=lambda pair: pair[0].case.name)
    longest = max(max(each.ours.seconds, peer.seconds) for each, peer in pairs)
    height = TOP + PAIR * len(pairs)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" {FONT}>',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(10, 20, "Time until the output is synced; shorter is better", ' font-weight="bold"'),
    ]
    for index, (each, peer) in enumerate(pairs):
        y = TOP + PAIR * index
        parts.append(text(10, y + BAR + 5, HEADLINES[each.case.name]))
        parts += bar(y, each.ours.seconds / longest, OURS, f"tailrace {duration(each.ours.seconds)}")
        parts += bar(y + BAR + 2, peer.seconds / longest, THEIRS, f"{peer.tool.name} {duration(peer.seconds)}")
    return "\n".join([*parts, "</svg>\n"])
