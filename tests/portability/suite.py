# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock-6.12
# test-only: test-all
"""kpool and the samples compile without a warning, and link, wherever docs/install.md says so."""

import os
import shutil
from collections.abc import Iterator

from harness import build
from harness.host import BUILD, ROOT, SCRIPTS, Error, cached, tool
from harness.report import Case
from harness.suites import Target

# On x86-64, 6.12's headers as configured for gcc use per-CPU syntax that clang 16 lacks.
KERNELS = {"stock-newest": ("gcc",), "stock-6.1": ("gcc", "clang"),
           "stock-arm64": ("gcc", "clang"), "stock-armhf": ("gcc", "clang")}

# Debugging information costs time and proves nothing here.
MAKE = ("make", "-sk", f"-j{os.cpu_count()}", "W=1", "CONFIG_DEBUG_INFO=",
        "CONFIG_DEBUG_INFO_BTF_MODULES=")

# Debian configured its kernels for gcc. These settings drop the flags that clang lacks.
COMPILERS = {
    "gcc": (),
    "clang": ("CC=clang-16", "CONFIG_CC_IS_GCC=", "CONFIG_CC_IS_CLANG=y",
              "CONFIG_GCC_VERSION=0", "CONFIG_FTRACE_MCOUNT_USE_CC=",
              "CONFIG_CC_IMPLICIT_FALLTHROUGH=-Wimplicit-fallthrough"),
}


def complaints(kernel: str, compiler: str, directory: str) -> str:
    """All that the compiler and modpost have to say about a directory's modules, "." first."""
    headers, tree = cached(kernel) / "build", BUILD / "portability" / f"{kernel}-{compiler}"
    build.mirror(ROOT, tree)
    consumer = () if directory == "." else (
        f"KCPPFLAGS=-I{tree}/include", f"KBUILD_EXTRA_SYMBOLS={tree}/Module.symvers")
    try:
        tool(*MAKE, "-C", headers, f"M={tree / directory}", *COMPILERS[compiler], *consumer,
             "modules", strict=True)
    except Error as error:
        # Otherwise the next run would find the objects up to date, and see no warning.
        shutil.rmtree(tree / directory)
        return str(error)
    return ""


def verdict(name: str, said: str) -> Case:
    print(f"     {name}: {'failed' if said else 'ok'}", flush=True)
    return Case(name, "failed" if said else "passed", said)


def cases(kernel: str, compiler: str) -> Iterator[Case]:
    samples = sorted(str(path.parent.relative_to(ROOT)) for path in ROOT.glob("samples/*/Kbuild"))
    said = complaints(kernel, compiler, ".") or "".join(
        complaints(kernel, compiler, sample) for sample in samples)
    yield verdict(f"{compiler} builds for {kernel}", said)
    if kernel == "stock-armhf":
        said = complaints(kernel, compiler, "tests/portability/division")
        caught = '"__aeabi_uldivmod"' in said and "undefined" in said
        yield verdict(f"{compiler} refuses a 64-bit division for {kernel}",
                      "" if caught else said or "it linked")


def run(target: Target) -> list[Case]:
    if os.environ.get("KSRC"):
        return [Case("other compilers and architectures", "skipped", "needs Debian 12's packages")]
    tool(SCRIPTS / "need.sh", "clang-16")
    return [case for kernel, compilers in KERNELS.items() for compiler in compilers
            for case in cases(kernel, compiler)]
