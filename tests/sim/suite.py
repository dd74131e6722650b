# SPDX-License-Identifier: GPL-2.0
# test-kernel: debug-6.12
# test-order: first
"""The simulator's fixed seeds. It boots no kernel, and names one only so that it runs once."""

import simulator
from harness.report import Case
from harness.suites import Target

# The first seed, how many, and the CPUs if the seed is not to choose.
RUNS = [(1, 350, 0), (1001, 20, 1), (2001, 20, 64)]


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


def run(target: Target) -> list[Case]:
    program = simulator.build()
    return [*(_passes(program, *seeds) for seeds in RUNS), _replays(program)]
