#!/usr/bin/env python3
"""Draws the benchmark's results as an SVG chart of Gyre beside its peers."""

import argparse
import json
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

from bench_rows import CASES

PEER_DEVICES = {case.peer.name: case.peer.device for case in CASES}

WIDTH = 720
BARS_LEFT = 175
LONGEST_BAR = 390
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


@dataclass(frozen=True)
class Row:
    workload: str
    log_rows: int
    device: str
    ms: float
    peer: str
    peer_ms: float
    hardware: str


def read_rows(path: Path) -> list[Row]:
    rows = []
    for number, record in enumerate(json.loads(path.read_text()), 1):
        try:
            row = Row(**{key: record[key] for key in Row.__annotations__})
        except KeyError as key:
            raise ValueError(f"row {number} has no {key}") from None
        if not all(0 < ms < math.inf for ms in (row.ms, row.peer_ms)):
            raise ValueError(f"row {number} has a time that is not a positive number")
        rows.append(row)
    if not rows:
        raise ValueError("it has no rows")
    return rows


def three_digits(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(ms: float) -> str:
    return f"{three_digits(ms / 1000)} s" if ms >= 999.5 else f"{three_digits(ms)} ms"


def verdict(row: Row) -> str:
    ratio = max(row.ms, row.peer_ms) / min(row.ms, row.peer_ms)
    word = "faster" if row.ms <= row.peer_ms else "slower"
    return f"{three_digits(ratio)}\N{MULTIPLICATION SIGN} {word}"


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def draw_row(row: Row, top: int) -> Iterator[str]:
    baseline = top + BAR_HEIGHT - 2
    power = str(row.log_rows).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    yield text(BARS_LEFT - 10, baseline, row.workload, anchor="end")
    yield text(BARS_LEFT - 10, baseline + LINE_HEIGHT, f"2{power} rows", "faint", "end")
    for line, (style, ms) in enumerate([("gyre", row.ms), ("peer", row.peer_ms)]):
        # Times span orders of magnitude, so each pair has a linear scale of its own.
        width = LONGEST_BAR * ms / max(row.ms, row.peer_ms)
        drop = line * LINE_HEIGHT
        size = f'width="{width:.1f}" height="{BAR_HEIGHT}"'
        yield f'<rect class="{style}" x="{BARS_LEFT}" y="{top + drop}" {size}/>'
        words = f"{duration(ms)}, {verdict(row)}" if style == "gyre" else duration(ms)
        emphasis = "strong" if style == "gyre" else "faint"
        yield text(BARS_LEFT + width + 6, baseline + drop, words, emphasis)


def draw(rows: list[Row]) -> str:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in sorted(rows, key=lambda row: row.device != "gpu"):
        groups.setdefault((row.device, row.peer), []).append(row)
    title = "Time to prove, with Gyre in blue and its peer in grey. Each pair has its own scale."
    shapes = [text(12, 20, title, "faint")]
    top = 28
    for (device, peer), members in groups.items():
        where = f" on the {PEER_DEVICES[peer].upper()}" if peer in PEER_DEVICES else ""
        heading = f"Gyre on the {device.upper()}, beside {peer}{where}"
        shapes.append(text(12, top + 16, heading, "strong"))
        top += HEADING_HEIGHT
        for row in members:
            shapes += draw_row(row, top)
            top += ROW_HEIGHT
    # Runs on one kind of machine differ in their free memory.
    for hardware in dict.fromkeys(re.sub(r", [\d.]+ GB free", "", row.hardware) for row in rows):
        top += LINE_HEIGHT
        shapes.append(text(12, top, hardware, "faint"))
    height = top + 12
    size = f'width="{WIDTH}" height="{height}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {height}">',
        f"<title>{title}</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="page" {size} rx="6"/>',
    ]
    return "\n".join([*head, *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what `make bench` wrote: build/bench.json")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the SVG file to write")
    options = parser.parse_args()
    try:
        options.output.write_text(draw(read_rows(options.results)), encoding="utf-8")
    except OSError as error:
        sys.exit(str(error))
    except (TypeError, ValueError) as error:
        sys.exit(f"{options.results} is not the benchmark's output: {error}")


if __name__ == "__main__":
    main()
