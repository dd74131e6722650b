# SPDX-License-Identifier: GPL-2.0
"""The named kernels."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .host import BUILD, Error, cached

NAMES = ("debug-6.12", "debug-6.1", "kcsan-6.12", "nopreempt-6.12", "drivers-6.12",
         "stock-6.12", "stock-6.1", "rt-6.12", "stock-newest", "stock-arm64")
KINDS = ("any", "stock", "kunit", "debug", "kcsan", "nopreempt", "drivers", "rt")


@dataclass(frozen=True)
class Kernel:
    """A kernel, fetched or built on first use. With coverage, src/ is compiled for gcov."""

    name: str
    coverage: bool = False

    def __post_init__(self) -> None:
        if self.name not in NAMES:
            raise Error(f"no kernel is called '{self.name}'; there are {', '.join(NAMES)}")

    @property
    def stock(self) -> bool:
        """Debian built it. It has drivers but no KUnit, and gets kpool's production build."""
        return self.name.startswith(("stock-", "rt-"))

    @property
    def arm64(self) -> bool:
        """All the others are for x86-64, as the host is."""
        return self.name.endswith("-arm64")

    def is_a(self, kind: str) -> bool:
        flavour = self.name.split("-")[0]
        # The drivers kernel would tell the other suites nothing that the debug kernel does not.
        wider = () if flavour == "drivers" else ("any", "stock" if self.stock else "kunit")
        return kind in (self.name, flavour, *wider)

    @cached_property
    def path(self) -> Path:
        """Its directory in the cache, laid out as cache.sh describes."""
        return cached(self.name)

    @property
    def release(self) -> str:
        return (self.path / "modules").resolve().name

    @property
    def output(self) -> Path:
        """Where this checkout keeps what it builds and runs for the kernel."""
        return BUILD / (self.name + ("-gcov" if self.coverage else ""))
