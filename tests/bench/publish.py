"""Writes the table in docs/performance.md, and its chart. The page is the only record of what was published."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from results import Cells, Results

BEGIN = "<!-- begin: written by ./run bench --publish -->"
END = "<!-- end: written by ./run bench --publish -->"
CHART = "performance.svg"
COLUMNS = ("Work", "treeslice", "Against", "Its time", "Speed-up", "Cores busy", "Peak MiB", "Module")

LABEL_WIDTH, PLOT_WIDTH, MARGIN, ROW_HEIGHT = 540, 380, 50, 34
FASTER, SLOWER = "#2a7ab0", "#d1603d"


def table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def format_block(modules: Mapping[str, Results]) -> str:
    lines = [f"![The table's speed-ups, on a logarithmic scale]({CHART})", ""]
    lines += [table_line(COLUMNS), table_line("---" for _ in COLUMNS)]
    machines: dict[str, list[str]] = {}
    for name, module in modules.items():
        lines += [table_line([*row, f"`{name}`"]) for row in module.rows]
        machines.setdefault(module.hardware, []).append(f"`{name}`")
    for hardware, names in machines.items():
        lines += ["", f"{', '.join(names)}: measured on {hardware}."]
    return "\n".join(["", "", *lines, "", ""])


def parse_block(block: str) -> dict[str, Results]:
    """The inverse of format_block."""
    machines = re.findall(r"^(`.*`): measured on (.*)\.$", block, re.MULTILINE)
    hardware = {name: machine for names, machine in machines for name in re.findall(r"\w+", names)}
    modules: dict[str, Results] = {}
    for line, name in re.findall(r"^\| (.*) \| `(\w+)` \|$", block, re.MULTILINE):
        cells = Cells(*(cell.replace(r"\|", "|") for cell in line.split(" | ")))
        modules.setdefault(name, Results(hardware[name], [])).rows.append(cells)
    return modules


def chart(rows: Sequence[Cells]) -> str:
    bars = [(row, float(row.speed_up.removesuffix("x").replace(",", ""))) for row in rows if row.speed_up]
    bars.sort(key=lambda bar: -bar[1])
    ratios = [0.5, 2.0, *(ratio for _, ratio in bars)]
    low, high = math.floor(math.log2(min(ratios))), math.ceil(math.log2(max(ratios)))
    width, bottom = LABEL_WIDTH + PLOT_WIDTH + MARGIN, MARGIN + ROW_HEIGHT * len(bars)

    def x(ratio: float) -> int:
        return round(LABEL_WIDTH + PLOT_WIDTH * (math.log2(ratio) - low) / (high - low))

    def text(left: int, top: int, words: str, anchor: str, colour: str = "#222") -> str:
        words = escape(words.replace("`", ""))
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 10}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LABEL_WIDTH + PLOT_WIDTH // 2, 18, "Speed-up, on a logarithmic scale. Orange is slower.", "middle"),
    ]
    for power in range(low, high + 1):
        colour = "#ddd" if power else "#222"
        parts.append(f'<path d="M{x(2.0**power)} {MARGIN - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x(2.0**power), MARGIN - 10, f"{2.0**power:g}", "middle"))
    for index, (row, ratio) in enumerate(bars):
        top = MARGIN + ROW_HEIGHT * index
        colour = FASTER if ratio >= 1 else SLOWER
        parts.append(text(LABEL_WIDTH - 10, top + 13, row.work, "end"))
        parts.append(text(LABEL_WIDTH - 10, top + 27, f"against {row.rival}", "end", "#666"))
        parts.append(f'<path d="M{x(1)} {top + 16}H{x(ratio)}" stroke="{colour}" stroke-width="16"/>')
        parts.append(text(x(max(ratio, 1)) + 6, top + 20, row.speed_up, "start"))
    return "\n".join([*parts, "</svg>\n"])


def publish(page: Path, measured: Mapping[str, Results], existing: Sequence[str]) -> None:
    """Replaces the measured modules' rows where they stand, and keeps those of the other existing modules."""
    before, block, after = re.split(f"{re.escape(BEGIN)}|{re.escape(END)}", page.read_text())
    merged = parse_block(block) | dict(measured)
    modules = {name: module for name, module in merged.items() if name in existing and module.rows}
    page.write_text(before + BEGIN + format_block(modules) + END + after)
    page.with_name(CHART).write_text(chart([row for module in modules.values() for row in module.rows]))
