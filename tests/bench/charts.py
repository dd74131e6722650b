# SPDX-License-Identifier: GPL-2.0
"""Draws bar charts from a CSV of results, into the same directory."""

import csv
import subprocess
from pathlib import Path

# File name: mode, work, title.
CHARTS = {
    "instructions": ("instructions", "burst", "Fresh empty tasks in a burst: instructions a task"),
    "burst": ("time", "burst", "Fresh empty tasks in a burst: ns a task"),
    "round-trip": ("time", "round-trip", "Submit one task and wait: ns"),
}

SCRIPT = """
set terminal svg size 640,{height} font 'sans,13' background 'white' noenhanced
set output '{name}.svg'
set title "{title}\\nmedian and quartiles; less is better"
set key off
set border 3
set tics nomirror out
set xrange [0:*]
set yrange [{last}.6:-0.6]
set style fill solid noborder
$rows << END
{rows}
END
plot $rows using 2:0:(0):2:($0-0.35):($0+0.35):5:ytic(1) with boxxyerror linecolor rgb variable, \
     $rows using 2:0:3:4 with xerrorbars pointtype 0 linecolor 'black'
"""

WINDOW_LOADS = {
    "window-one-1": "One producer\\nwindow 1",
    "window-each-1": "Each CPU\\nwindow 1",
    "window-each-16": "Each CPU\\nwindow 16",
    "window-each-4096": "Each CPU\\nwindow 4,096",
    "window-one-64-spin": "One producer\\nwindow 64\\ntasks of 50 µs",
}
WINDOW_COLOURS = {
    "kpool": "#9ecae9",
    "kpool-shard-cpu": "#2b7bba",
    "kpool-pinned": "#12395b",
    "unbound-wq": "#c8c8c8",
    "percpu-wq": "#808080",
}

WINDOW_SCRIPT = """
set encoding utf8
set terminal svg size 860,450 font 'sans,13' background 'white' noenhanced
set output 'windows.svg'
set title "Windows of requests: the better workqueue's time over each executor's\\n\\
medians; more is better"
set key below horizontal Left reverse samplen 1
set border 3
set tics nomirror out
set xtics scale 0 ({labels})
set bmargin 7
set xrange [-0.6:{last}.6]
set yrange [0:*]
set style data histograms
set style histogram clustered gap 1
set style fill solid noborder
$rows << END
{rows}
END
plot {bars}, 1 notitle dashtype 2 linecolor 'black'
"""


def gnuplot(script: str, directory: Path) -> None:
    subprocess.run(["gnuplot"], input=script, encoding="utf-8", cwd=directory, check=True)


def draw_windows(rows: list[dict[str, str]], directory: Path) -> None:
    """Ratios, because the loads' times are too far apart for one axis."""
    ratios = {(row["work"], row["executor"]): row["ratio"] for row in rows if row["mode"] == "time"}
    loads = [load for load in WINDOW_LOADS if (load, "kpool") in ratios]
    if not loads:
        return
    gnuplot(WINDOW_SCRIPT.format(
        last=len(loads) - 1,
        labels=", ".join(f'"{WINDOW_LOADS[load]}" {x}' for x, load in enumerate(loads)),
        rows="\n".join(" ".join(ratios[load, name] for name in WINDOW_COLOURS) for load in loads),
        bars=", ".join(f"$rows using {column} title '{name}' linecolor '{colour}'"
                       for column, (name, colour) in enumerate(WINDOW_COLOURS.items(), 1)),
    ), directory)


def draw(results: Path) -> None:
    with open(results, newline="") as file:
        rows = list(csv.DictReader(file))
    for name, (mode, work, title) in CHARTS.items():
        bars = [f"{row['executor']} {row['median']} {row['q1']} {row['q3']} "
                + ("0x2b7bba" if row["executor"].startswith("kpool") else "0xb0b0b0")
                for row in rows if (row["mode"], row["work"]) == (mode, work)]
        if bars:
            script = SCRIPT.format(name=name, title=title, rows="\n".join(bars),
                                   last=len(bars) - 1, height=110 + 30 * len(bars))
            gnuplot(script, results.parent)
    draw_windows(rows, results.parent)
