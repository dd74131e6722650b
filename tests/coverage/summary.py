# SPDX-License-Identifier: GPL-2.0
"""Add up the gcov counts that guests brought back, and fail if too few lines of src/ ran."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from harness.host import ROOT, Error, tool

TARGET_PERCENT = 95

Lines = dict[int, bool]  # for each line with code, whether it ran


def counts(guest: Path, objects: Path) -> Iterator[tuple[Path, int, int]]:
    """The file, line and count of everything in one guest's gcov directory."""
    data = sorted(guest.rglob("*.gcda"))
    for path in data:
        # gcov looks for the compiler's notes beside the counts.
        notes = path.with_suffix(".gcno")
        notes.unlink(missing_ok=True)
        notes.symlink_to(objects / notes.relative_to(guest))
    data = [path for path in data if path.with_suffix(".gcno").exists()]
    if not data:
        return
    for document in tool("gcov", "--json-format", "--stdout", *data).splitlines():
        for file in json.loads(document)["files"]:
            source = Path(file["file"]).resolve()
            yield from ((source, line["line_number"], line["count"]) for line in file["lines"])


def merge(build: Path) -> dict[str, Lines]:
    """A line has run if it did in any guest, and for a header in any file that includes it."""
    files: dict[str, Lines] = defaultdict(dict)
    for guest in build.glob("guests/*/out/gcov"):
        for source, number, count in counts(guest, build / "tree/src"):
            if source.is_relative_to(ROOT / "src"):
                lines = files[str(source.relative_to(ROOT))]
                lines[number] = lines.get(number, False) or count > 0
    if not files:
        raise Error(f"no guest left gcov data in {build}")
    return files


def missed(lines: Lines) -> str:
    """The lines that never ran, as ranges."""
    spans = [list(span) for ran, span in groupby(sorted(lines), lines.get) if not ran]
    return " ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def row(name: str, ran: int, total: int, note: str = "") -> str:
    return f"{name:28} {total:6} {ran:6} {ran / total:7.1%}  {note}".rstrip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the directory of a run with --coverage")
    files = merge(parser.parse_args().build.resolve())

    print(f"\n{'FILE':28} {'LINES':>6} {'RAN':>6} {'SHARE':>7}  MISSED")
    for name, lines in sorted(files.items()):
        print(row(name, sum(lines.values()), len(lines), missed(lines)))
    ran = sum(sum(lines.values()) for lines in files.values())
    total = sum(len(lines) for lines in files.values())
    reached = 100 * ran >= TARGET_PERCENT * total
    print(row("total", ran, total, "" if reached else f"FAIL: below {TARGET_PERCENT}%"))
    return 0 if reached else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Error as error:
        sys.exit(f"coverage: {error}")
