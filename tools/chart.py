"""Draws the benchmark's results as an SVG chart of Gyre beside its peers."""

import re
from collections.abc import Iterator
from html import escape

from bench import ALL_CASES
from bench_cairo import Measure, names_of
from bench_common import Record

PEER_DEVICES = {case.peer.name: case.peer.device for case in ALL_CASES if case.peer}

WIDTH = 720
BARS_LEFT = 175
LONGEST_BAR = 300
BAR_HEIGHT = 12
LINE_HEIGHT = 15
ROW_HEIGHT = 38
HEADING_HEIGHT = 28
# The chart cannot see the page's theme, so it brings a background that suits the reader's.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.strong { font-weight: 600 }
.faint { fill: #59636e }
.page { fill: #ffffff }
.gyre { fill: #0969da }
.peer { fill: #9aa4af }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .faint { fill: #9198a1 }
  .page { fill: #0d1117 }
  .gyre { fill: #4493f8 }
  .peer { fill: #656c76 }
}
"""


def three_digits(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(ms: float) -> str:
    return f"{three_digits(ms / 1000)} s" if ms >= 999.5 else f"{three_digits(ms)} ms"


def verdict(ms: float, peer_ms: float) -> str:
    ratio = max(ms, peer_ms) / min(ms, peer_ms)
    digits = f"{ratio:.1f}" if ratio < 9.95 else f"{ratio:.0f}"
    return f"{digits}\N{MULTIPLICATION SIGN} {'faster' if ms <= peer_ms else 'slower'}"


def peer_of(row: Record) -> str:
    return f"{row['peer']} on the {PEER_DEVICES[row['peer']].upper()}"


def durations(row: Record) -> list[str]:
    """Gyre's time and the peer's, each with what sets it apart if they cover different work."""
    ours, theirs = duration(row["ms"]), duration(row["peer_ms"])
    if row["workload"] in names_of(Measure.PROVING):
        return [f"{ours} with the traces", f"{theirs} without"]
    return [ours, theirs]


def size_of(row: Record) -> str:
    if "instructions" in row:
        return f"{three_digits(row['instructions'] / 1e6)} million instructions"
    return f"{row['steps']:,} steps" if "steps" in row else f"2^{row['log_rows']} rows"


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def draw_row(row: Record, top: int) -> Iterator[str]:
    times = row["ms"], row["peer_ms"]
    baseline = top + BAR_HEIGHT - 2
    superscripts = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    extent = re.sub(r"\^(\d+)", lambda power: power[1].translate(superscripts), size_of(row))
    yield text(BARS_LEFT - 10, baseline, row["workload"], anchor="end")
    yield text(BARS_LEFT - 10, baseline + LINE_HEIGHT, extent, "faint", "end")
    for line, (style, ms) in enumerate(zip(("gyre", "peer"), times, strict=True)):
        # Times span orders of magnitude, so each pair has a linear scale of its own.
        width = LONGEST_BAR * ms / max(times)
        drop = line * LINE_HEIGHT
        size = f'width="{width:.1f}" height="{BAR_HEIGHT}"'
        yield f'<rect class="{style}" x="{BARS_LEFT}" y="{top + drop}" {size}/>'
        words = durations(row)[line] + (f", {verdict(*times)}" if style == "gyre" else "")
        emphasis = "strong" if style == "gyre" else "faint"
        yield text(BARS_LEFT + width + 6, baseline + drop, words, emphasis)


def draw(rows: list[Record]) -> str:
    groups: dict[str, list[Record]] = {}
    for row in rows:
        heading = f"Gyre on the {row['device'].upper()}, beside {peer_of(row)}"
        groups.setdefault(heading, []).append(row)
    title = "Warm proofs: Gyre in blue, its peer in grey. Each pair has its own scale."
    shapes = [text(12, 20, title, "faint")]
    top = 28
    for heading, members in groups.items():
        shapes.append(text(12, top + 16, heading, "strong"))
        top += HEADING_HEIGHT
        for row in members:
            shapes += draw_row(row, top)
            top += ROW_HEIGHT
    height = top + 4
    size = f'width="{WIDTH}" height="{height}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {height}">',
        f"<title>{title}</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="page" {size} rx="6"/>',
    ]
    return "\n".join([*head, *shapes, "</svg>\n"])
