# SPDX-License-Identifier: GPL-2.0
"""What a guest is made of, what it is asked to do, and what comes back."""

from dataclasses import dataclass, field
from pathlib import Path

from .kernels import Kernel


@dataclass
class Guest:
    """A machine. Paths are relative to the top of the checkout, or absolute."""

    name: str
    kernel: Kernel
    cpus: int = 4
    memory: int = 1024  # MiB
    numa: int = 1  # nodes, which share the CPUs and the memory evenly
    icount: bool = False  # one instruction is one guest nanosecond; needs cpus=1
    cmdline: str = ""
    modules: list[str] = field(default_factory=list)  # directories with a Kbuild
    stock_modules: list[str] = field(default_factory=list)  # loaded at boot
    programs: list[str] = field(default_factory=list)  # C files or directories, put in /bin
    host_programs: list[str] = field(default_factory=list)  # put in /bin, with their libraries
    files: dict[str, Path] = field(default_factory=dict)  # by their path in the guest
    expect: list[str] = field(default_factory=list)  # patterns that the kernel must log
    env: dict[str, str] = field(default_factory=dict)

    @property
    def directory(self) -> Path:
        return self.kernel.output / "guests" / self.name


@dataclass
class Job:
    """A shell script, run with -eu and with kpool freshly loaded."""

    script: str
    timeout: int = 300  # seconds on the host's clock


@dataclass
class Result:
    output: str  # what the script printed
    log: str  # what the kernel printed meanwhile, without time stamps
    problems: list[str]  # empty if the script and the kernel both did well
    directory: Path  # has kernel.log, and out/ with what the script left in /out
