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
            subprocess.run(["gnuplot"], input=script, text=True, cwd=results.parent, check=True)
