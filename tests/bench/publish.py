"""Writes the table in docs/performance.md, and its chart."""

import math
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from results import COLUMNS, Results, Row, Within, number

BEGIN = "<!-- begin: written by ./run bench --publish -->"
END = "<!-- end: written by ./run bench --publish -->"
CHART = "performance.svg"

LABEL_WIDTH, PLOT_WIDTH, MARGIN, ROW_HEIGHT = 560, 380, 50, 30
MET, MISSED = "#2a7ab0", "#d1603d"


def table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def table(modules: Sequence[Results], unmeasured: Sequence[str]) -> str:
    hardware = "; and on ".join(dict.fromkeys(module.hardware for module in modules))
    lines = [
        f"Measured by `./run bench --publish` on {hardware}.",
        "Times are medians of alternating runs, ± half their interquartile range. Memory is the largest process's.",
        *([f"Not measured: {', '.join(unmeasured)}."] if unmeasured else []),
        "",
        f"![Each race's speed-up over its fastest rival, on a logarithmic scale]({CHART})",
        "",
        table_line(COLUMNS),
        table_line("---" for _ in COLUMNS),
    ]
    for module in modules:
        lines.append(table_line([f"**{module.title}**"] + [""] * (len(COLUMNS) - 1)))
        lines += [table_line(line.cells()) for line in module.lines]
    return "\n".join(lines)


def hardest_rows(modules: Sequence[Results]) -> list[tuple[Row, float]]:
    """Each race's row against its fastest rival, with the ratio."""
    hardest: dict[int, tuple[Row, float]] = {}
    for row in (line for module in modules for line in module.lines if isinstance(line, Row)):
        race = id(row.ours)
        if row.ratio and (race not in hardest or row.ratio < hardest[race][1]):
            hardest[race] = row, row.ratio
    return list(hardest.values())


def target_ratio(row: Row) -> float | None:
    if row.target is None:
        return None
    return 1 / row.target.bound if isinstance(row.target, Within) else row.target.bound


def chart(modules: Sequence[Results]) -> str:
    rows = hardest_rows(modules)
    values = [0.5, 2.0] + [value for row, ratio in rows for value in (ratio, target_ratio(row)) if value]
    low, high = math.floor(math.log2(min(values))), math.ceil(math.log2(max(values)))
    width, bottom = LABEL_WIDTH + PLOT_WIDTH + MARGIN, MARGIN + ROW_HEIGHT * len(rows)

    def x(ratio: float) -> int:
        return round(LABEL_WIDTH + PLOT_WIDTH * (math.log2(ratio) - low) / (high - low))

    def text(left: int, top: int, words: str, anchor: str, colour: str = "#222") -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 10}" '
        'font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(width - 10, 18, "Times as fast as the fastest rival. A tick marks the target; orange misses it.", "end"),
    ]
    for power in range(low, high + 1):
        colour = "#ddd" if power else "#222"
        parts.append(f'<path d="M{x(2.0**power)} {MARGIN - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x(2.0**power), MARGIN - 10, f"{2.0**power:g}", "middle"))
    for index, (row, ratio) in enumerate(rows):
        top = MARGIN + ROW_HEIGHT * index
        colour = MISSED if row.missed else MET
        target = target_ratio(row)
        parts.append(text(LABEL_WIDTH - 10, top + 12, row.work.replace("`", ""), "end"))
        parts.append(text(LABEL_WIDTH - 10, top + 24, f"against {row.theirs.name}".replace("`", ""), "end", "#777"))
        parts.append(f'<path d="M{x(1)} {top + 15}H{x(ratio)}" stroke="{colour}" stroke-width="14"/>')
        if target:
            parts.append(f'<path d="M{x(target)} {top + 4}v22" stroke="#222" stroke-width="2"/>')
        parts.append(text(x(max(ratio, target or 1, 1)) + 6, top + 19, f"{number(ratio)}x", "start"))
    return "\n".join([*parts, "</svg>\n"])


def publish(page: Path, modules: Sequence[Results], unmeasured: Sequence[str]) -> None:
    """Replaces what stands between the markers. A page without them gets them at its end."""
    block = f"{BEGIN}\n{table(modules, unmeasured)}\n\n{END}"
    old = page.read_text() if page.exists() else "# Performance\n"
    new, count = re.subn(f"{re.escape(BEGIN)}.*{re.escape(END)}", lambda _: block, old, flags=re.DOTALL)
    page.write_text(new if count else f"{old}\n{block}\n")
    page.with_name(CHART).write_text(chart(modules))
