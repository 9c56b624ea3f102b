"""Draws the ratios of a run as bars, in SVG."""

import math
from pathlib import Path

Ratios = dict[str, dict[str, float]]  # by row, then by one of two series
COLOURS = ("#1f6fb4", "#8fb8dc")
LEFT, WIDTH, TOP, ROW = 150, 700, 56, 34
TICKS = (0.25, 0.5, 1, 2, 5, 10, 20, 50, 100)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def save(ratios: Ratios, path: Path, title: str, digits: int = 1) -> None:
    """Bars start at 1, on a logarithmic axis, so that a loss points to the left."""
    values = [1.0, *(ratio for bars in ratios.values() for ratio in bars.values())]
    low, high = min(values), 1.5 * max(values)
    series = list(dict.fromkeys(name for bars in ratios.values() for name in bars))

    def x(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT) * math.log(ratio / low) / math.log(high / low)

    bottom = TOP + ROW * len(ratios)
    parts = [box(0, 0, WIDTH, bottom + 26, "white")]
    parts.append(text(LEFT, 20, title))
    for i, name in enumerate(series):
        parts += [box(LEFT + 80 * i, 31, 12, 12, COLOURS[i]), text(LEFT + 80 * i + 17, 41, name)]
    for tick in (tick for tick in TICKS if low <= tick <= high):
        parts.append(box(x(tick), TOP - 4, 1, bottom - TOP + 4, "#555" if tick == 1 else "#ddd"))
        parts.append(text(x(tick), bottom + 16, f"{tick}x", "middle"))
    for row, (name, bars) in enumerate(ratios.items()):
        parts.append(text(LEFT - 8, TOP + ROW * row + 17, name, "end"))
        for key, ratio in bars.items():
            y = TOP + ROW * row + 13 * series.index(key)
            start, end = sorted((x(1), x(ratio)))
            parts += [box(start, y, end - start, 12, COLOURS[series.index(key)])]
            parts += [text(end + 5, y + 10, f"{ratio:.{digits}f}")]
    size = f'width="{WIDTH}" height="{bottom + 26}" font-family="sans-serif" font-size="12"'
    path.write_text(
        "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
    )
