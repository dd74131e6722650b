# SPDX-License-Identifier: GPL-2.0
# test-kernel: debug-6.12
# test-order: first
"""The simulator's fixed seeds. It boots no kernel, and names one only so that it runs once."""

import simulator
from harness.report import Case
from harness.suites import Target

# The first seed, how many, and the CPUs if the seed is not to choose.
RUNS = [(1, 350, 0), (1001, 30, 1), (2001, 30, 64)]
FLAT = 1.2  # the busiest of more locks is a little busier by chance


def _passes(program: simulator.Program, first: int, seeds: int, cpus: int) -> Case:
    result = program.run(f"--seed={first}", f"--seeds={seeds}", f"--cpus={cpus}")
    name = f"seeds {first} to {first + seeds - 1}" + (f" with CPUS={cpus}" if cpus else "")
    return Case(name, "passed" if result.passed else "failed", result.output)


def _replays(program: simulator.Program) -> Case:
    """A run's fingerprint is the XOR of its seeds'."""
    together = program.run("--seed=1", "--seeds=3")
    alone = [program.run(f"--seed={seed}") for seed in (1, 2, 3)]
    first, second, third = (result.fingerprint for result in alone)
    same = together.fingerprint == first ^ second ^ third
    return Case("a seed does the same alone as after others",
                "passed" if together.passed and same else "failed",
                "".join(result.output for result in (together, *alone)))


def _scales(program: simulator.Program) -> Case:
    """The plain pool shows that the count would see a shared lock."""
    result = program.run("--scaling=1")
    rows = [line.split() for line in result.output.splitlines()]
    plain, sharded = ([int(row[-1]) for row in rows if row[:1] == [kind]]
                      for kind in ("none", "cpu"))
    flat = (result.passed and len(plain) == len(sharded) == 6
            and max(sharded) <= FLAT * min(sharded) and plain[-1] > 16 * plain[0])
    return Case("a sharded pool's busiest lock is no busier with 64 CPUs than with 2",
                "passed" if flat else "failed", result.output)


def run(target: Target) -> list[Case]:
    program = simulator.build()
    return [*(_passes(program, *seeds) for seeds in RUNS), _replays(program), _scales(program)]
