#!/usr/bin/env python3
"""Draws the JSON files of bigfft-bench and peers.py as an SVG bar chart, a group of bars for each case."""

import argparse
import json
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

WIDTH, LABELS, LONGEST_BAR, LINE = 760, 230, 440, 20
OURS, OTHERS = "#1f6fb5", "#a3abb5"


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def bars_of(row: dict[str, Any], peers: list[dict[str, Any]]) -> list[tuple[str, float]]:
    """Names and times, fastest first. A wrong result gets no bar."""
    entries = [row["ours"], *(peer for peer in peers if row["case"] in peer["cases"])]
    # A baseline that is compared per byte does another job.
    if "baseline" in row and not row["per_byte"]:
        entries.append(row["baseline"])
    return sorted(
        ((entry["name"], entry["seconds"]) for entry in entries if entry["right"]), key=lambda bar: bar[1]
    )


def draw(groups: list[tuple[str, list[tuple[str, float]]]], caption: str) -> str:
    shapes, y = [], 0
    for title, bars in groups:
        y += LINE + 12
        shapes.append(text(12, y, title, 'font-weight="bold"'))
        for name, seconds in bars:
            y += LINE
            length = LONGEST_BAR * seconds / bars[-1][1]
            colour = OURS if name.startswith("bigfft") else OTHERS
            shapes.append(text(LABELS - 8, y, name, 'text-anchor="end"'))
            shapes.append(
                f'<rect x="{LABELS}" y="{y - 12}" width="{length:.1f}" height="15" fill="{colour}"/>'
            )
            shapes.append(text(LABELS + length + 6, y, f"{seconds:#.3g} s"))
    shapes.append(
        text(12, y + 32, "Median seconds; shorter is faster. Each group has its own scale.", 'font-size="11"')
    )
    shapes.append(text(12, y + 48, caption, 'font-size="11"'))
    size = f'width="{WIDTH}" height="{y + 60}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="JSON", help="of repeated cases, the last counts"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="SVG")
    parser.add_argument("--cases", nargs="+", metavar="CASE", help="which to draw, in order (default: all)")
    options = parser.parse_args()

    runs = [json.loads(path.read_text()) for path in options.files]
    if len({run["size"] for run in runs}) > 1:
        parser.error("the files were measured at different sizes")
    rows = {row["case"]: row for run in runs for row in run.get("rows", []) if "ours" in row}
    peers = list({peer["peer"]: peer for run in runs for peer in run.get("peers", [])}.values())
    if missing := set(options.cases or []) - set(rows):
        parser.error(f"no file has a result for the case {missing.pop()!r}")
    machines = {
        "{gpu}, {cores} cores of {cpu}".format(**run["hardware"]) for run in runs if "hardware" in run
    }
    scale = [] if runs[0]["size"] == 1024 else [f"lengths scaled by {runs[0]['size']} / 1024"]
    groups = [(rows[case]["title"], bars_of(rows[case], peers)) for case in options.cases or rows]
    options.out.write_text(draw(groups, "; ".join(sorted(machines) + scale)), encoding="utf-8")


if __name__ == "__main__":
    main()
