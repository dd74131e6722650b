# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock-6.12
"""Judges what kpoolctl prints with the programs that will read it."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import guests
from harness.host import ROOT, cached
from harness.report import Case, guest_failures
from harness.spec import Result
from harness.suites import Target

STILL = "9a.B:c_d-@,+!#".ljust(63, "x")
SHARED = ["system@freezable", "system@highpri", "system@percpu", "system@unbound"]
SCREENS = [(200, 50), (80, 24), (40, 8), (20, 6)]
CLEAR_SCREEN = "\033[J\033[H"


class Mismatch(Exception):
    pass


def same(actual: object, expected: object) -> None:
    if actual != expected:
        raise Mismatch(f"got {actual!r}, expected {expected!r}")


def holds(condition: bool, evidence: object) -> None:
    if not condition:
        raise Mismatch(str(evidence))


def text(result: Result, name: str) -> str:
    return (result.directory / "out" / name).read_text()


def sysfs(result: Result) -> dict[str, Any]:
    """The still pool's files, as JSON should have them."""
    values = dict(line.split(":") for line in text(result, "sysfs").splitlines())
    return {"name": STILL} | {
        name: int(value) if name != "cpulist" and value.lstrip("-").isdigit() else value
        for name, value in values.items()}


def samples(result: Result, name: str) -> dict[str, float]:
    """The still pool's metrics, without its label."""
    label = f'pool="{STILL}"'
    lines = [line.replace(f"{{{label}}}", "").replace(f"{label},", "").split()
             for line in text(result, name).splitlines() if label in line]
    return {series: float(value) for series, value in lines}


def json_has_every_file(result: Result) -> None:
    same([(pool["name"], pool["growth"]) for pool in json.loads(text(result, "shared.json"))],
         [(name, "on-demand") for name in SHARED])
    same(json.loads(text(result, "list.json")), [sysfs(result)])


def json_has_histograms_for_root_alone(result: Result) -> None:
    shown = json.loads(text(result, "show.json"))
    for histogram in (shown.pop("wait_histogram"), runs := shown.pop("run_histogram")):
        same((histogram["count"], sum(bucket["count"] for bucket in histogram["buckets"])), (3, 3))
    holds(sum(b["from_ns"] * b["count"] for b in runs["buckets"]) <= runs["sum_ns"]
          < sum(b["to_ns"] * b["count"] for b in runs["buckets"]), runs)
    same(shown, sysfs(result))
    same(json.loads(text(result, "nobody.json")),
         shown | {"wait_histogram": None, "run_histogram": None})


def json_of_set_has_old_and_new(result: Result) -> None:
    same(json.loads(text(result, "set.json")),
         {"max_threads": {"old": 1, "new": 3}, "queue_capacity": {"old": 1, "new": "unbounded"}})


def rates_agree_with_the_counters(result: Result) -> None:
    first, second = [{pool["name"]: pool for pool in json.loads(line)}
                     for line in text(result, "top.json").splitlines()]
    began, ended = map(float, text(result, "top.times").split())
    done = second["busy"]["completed"] - first["busy"]["completed"]
    rate = second["busy"]["per_second"]["completed"]
    # The second interval took at least 0.5 s, and at most what the first one left.
    holds(done / (ended - began - 0.48) <= rate <= done / 0.49, (done, rate, began, ended))
    same(set(second["idle1"]["per_second"].values()), {0})


def promtool(metrics: str) -> tuple[int, str]:
    """Its exit status, and all that it says."""
    verdict = subprocess.run([cached("promtool") / "promtool", "check", "metrics"],
                             input=metrics, capture_output=True, text=True)
    return verdict.returncode, verdict.stdout + verdict.stderr


def promtool_has_no_error_or_warning(result: Result) -> None:
    for name in ("shared.prom", "root.prom", "nobody.prom", "gaps.prom"):
        metrics = text(result, name)
        same((name, *promtool(metrics)), (name, 0, ""))
        # It is also silent about an empty file, so show that it would warn about this one.
        _, said = promtool(metrics.replace("kpool_stalls_total", "kpool_stalls"))
        holds('should have "_total" suffix' in said, (name, said))


def metrics_have_the_values(result: Result) -> None:
    found = samples(result, "root.prom")
    expected = {
        "kpool_completed_total": 3,
        "kpool_nice": -4,
        "kpool_oldest_run_seconds": 0,
        'kpool_cpulist{cpulist="0"}': 1,
        'kpool_sharding{sharding="none"}': 1,
        'kpool_sharding{sharding="pinned"}': 0,
        'kpool_growth{growth="on-demand"}': 1,
        'kpool_growth{growth="eager"}': 0,
        "kpool_max_wait_seconds": 3600,
        "kpool_fair": 1,
        "kpool_core_timeout": 0,
        "kpool_expired_total": 0,
        "kpool_shards": 1,
        "kpool_keep_alive_seconds": 1.5,
        "kpool_queue_capacity": float("inf"),
        "kpool_run_p50_seconds": sysfs(result)["run_p50_us"] / 1e6,
        'kpool_health{health="ok"}': 1,
        'kpool_health{health="stalled"}': 0,
        'kpool_run_seconds_bucket{le="0.004194304"}': 0,
        'kpool_run_seconds_bucket{le="549.755813888"}': 3,
        'kpool_run_seconds_bucket{le="+Inf"}': 3,
        "kpool_run_seconds_count": 3,
    }
    same({series: found.get(series) for series in expected}, expected)
    same(samples(result, "nobody.prom"),
         {series: value for series, value in found.items() if "_seconds_" not in series})


def odd_names_are_safe_and_distinct(result: Result) -> None:
    names = [pool["name"] for pool in json.loads(text(result, "all.json"))]
    same([name for name in names if name.startswith("odd")], ["odd___!___", "odd___!___#2"])
    same(re.findall(r'^kpool_threads\{pool="(.*)"\} ', text(result, "root.prom"), re.M), names)


def a_bad_file_is_null_and_has_no_series(result: Result) -> None:
    same(json.loads(text(result, "gaps.json")),
         [sysfs(result) | {"completed": None, "state": None}])
    rates = json.loads(text(result, "gaps-top.json"))[0]["per_second"]
    same((rates["completed"], rates["submitted"]), (None, 0))
    same(samples(result, "gaps.prom"),
         {series: value for series, value in samples(result, "root.prom").items()
          if not series.startswith(("kpool_completed_total", "kpool_state{"))})


def top_fits_each_screen(result: Result) -> None:
    # Each run draws once as it starts, and once more with rates.
    frames = [frame.split("\033")[0].splitlines()
              for frame in result.output.split(CLEAR_SCREEN)[2::2]]
    same(len(frames), len(SCREENS))
    for (width, height), lines in zip(SCREENS, frames):
        holds(len(lines) < height and max(map(len, lines)) <= width, "\n".join(lines))
        holds("HEALTH" in lines[2], lines[2])
    wide, _, small, _ = frames
    same((len(wide[2].split()), wide[3].split()[0]), (16, STILL))
    same(small[-1], "... and 8 more")


def _case(check: Callable[[Result], None], result: Result) -> Case:
    name = check.__name__.replace("_", " ")
    try:
        check(result)
    except (Mismatch, ValueError, LookupError) as error:
        return Case(name, "failed", f"{type(error).__name__}: {error}")
    return Case(name, "passed")


def run(target: Target) -> list[Case]:
    guest = target.guest("kpoolctl")
    guest.cpus = 1
    guest.modules = ["tests/guest/fixture"]
    guest.programs = ["tools/kpoolctl"]
    guest.files = {"/files/fixture_lib.sh": Path("tests/guest/fixture_lib.sh")}
    guest.env |= {"STILL": STILL, "SCREENS": " ".join(f"{w}x{h}" for w, h in SCREENS)}
    result = guests.run(guest, (ROOT / "tests/kpoolctl/record.sh").read_text())
    return guest_failures(result) or [_case(check, result) for check in (
        json_has_every_file, json_has_histograms_for_root_alone, json_of_set_has_old_and_new,
        rates_agree_with_the_counters, promtool_has_no_error_or_warning, metrics_have_the_values,
        odd_names_are_safe_and_distinct, a_bad_file_is_null_and_has_no_series,
        top_fits_each_screen)]
