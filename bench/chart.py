"""Draws how exampled compares with its peers, as SVG."""

from __future__ import annotations

import html
import math

from harness import Report

PEERS = ("Redis", "LMDB", "tf.data")
WIDTH, LEFT, RIGHT, TOP, ROW = 860, 330, 190, 44, 24
OURS, THEIRS, INK, GRID = "#1f6fb4", "#b8bec6", "#24292f", "#d8dce1"


def short(rate: float) -> str:
    return f"{rate / 1e6:.2g}M" if rate >= 995_000 else f"{float(f'{rate / 1e3:.3g}'):g}k"


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">'
        f"{html.escape(words)}</text>"
    )


def draw(report: Report) -> str:
    """A bar for each work that a peer does too: our median rate, in multiples of the peer's."""
    bars = [
        (work, system.split(",")[0], median, ratio)
        for work, system, _, median, _, _, ratio in report.rows()
        if system in PEERS
    ]
    most = math.ceil(max((ratio for *_, ratio in bars), default=1))
    unit = (WIDTH - LEFT - RIGHT) / most
    bottom = TOP + ROW * len(bars)
    parts = [text(LEFT, 20, "Records a second, in multiples of the peer's", weight="bold")]
    for times in range(0, most + 1, math.ceil(most / 12)):
        parts.append(f'<path d="M{LEFT + times * unit:.0f} {TOP - 6}V{bottom}" stroke="{GRID}"/>')
        parts.append(text(LEFT + times * unit, bottom + 16, f"{times}×", "middle"))
    for index, (work, peer, theirs, ratio) in enumerate(bars):
        y = TOP + index * ROW
        parts.append(text(LEFT - 8, y + 12, work, "end"))
        for top, height, length, colour in ((y, 12, ratio, OURS), (y + 12, 4, 1, THEIRS)):
            parts.append(
                f'<rect x="{LEFT}" y="{top}" width="{length * unit:.0f}" height="{height}" '
                f'fill="{colour}"/>'
            )
        parts.append(text(WIDTH - RIGHT + 40, y + 12, f"{ratio:.1f}×", "end", "bold"))
        rates = f"{short(theirs * ratio)} vs {peer} {short(theirs)}"
        parts.append(text(WIDTH - RIGHT + 48, y + 12, rates))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH + 20} {bottom + 28}" '
            f'font-family="sans-serif" font-size="12" fill="{INK}">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
