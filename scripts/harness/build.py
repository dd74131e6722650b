# SPDX-License-Identifier: GPL-2.0
"""Compiles the tree's modules and programs for guests, under build/."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from .host import BUILD, ROOT, Error, locked, tool
from .kernels import Kernel

NOT_SOURCE = (".*", "build", "__pycache__", "*.o", "*.ko", "*.mod", "*.mod.c",
              "Module.symvers", "modules.order")


def mirror(source: Path, copy: Path) -> None:
    """Link each source file into copy, since Kbuild writes its objects beside the sources."""
    copy.mkdir(parents=True, exist_ok=True)
    for link in copy.iterdir():
        if not link.exists():
            link.unlink()
    for entry in source.iterdir():
        if any(fnmatch(entry.name, pattern) for pattern in NOT_SOURCE):
            continue
        if entry.is_dir():
            mirror(entry, copy / entry.name)
        elif not (copy / entry.name).is_symlink():
            (copy / entry.name).symlink_to(entry)


def kbuild(kernel: Kernel, tree: Path, directory: str, *variables: str,
           strict: bool = False) -> list[Path]:
    """Build one directory of a mirrored tree, "." first, and return its modules."""
    where = tree / directory
    if not (where / "Kbuild").exists():
        raise Error(f"{directory} has no Kbuild")
    flags = [] if kernel.stock else ["-DKPOOL_TEST_HOOKS"]
    if where != tree:
        flags.append(f"-I{tree}/include")
        ours, theirs = where / "Module.symvers", tree / "Module.symvers"
        variables += (f"KBUILD_EXTRA_SYMBOLS={theirs}",)
        # Kbuild does not run modpost again for a change in kpool's checksums alone.
        if ours.exists() and ours.stat().st_mtime < theirs.stat().st_mtime:
            ours.unlink()
    elif kernel.coverage:
        variables += ("KPOOL_GCOV=y",)
    # No test reads a module's BTF, and making it would need pahole.
    tool("make", f"-j{os.cpu_count()}", "-C", kernel.path / "build", f"M={where}",
         "KCPPFLAGS=" + " ".join(flags), "CONFIG_DEBUG_INFO_BTF_MODULES=", *variables, "modules",
         strict=strict)
    return [(where / line).with_suffix(".ko")
            for line in (where / "modules.order").read_text().splitlines()]


def modules(kernel: Kernel, wanted: Sequence[str] = ()) -> list[Path]:
    """Build kpool.ko and the wanted directories or kunit/*_test.c files; return the modules."""
    suites = [Path(name).stem for name in wanted if fnmatch(name, "kunit/*_test.c")]
    directories = ["kunit" if fnmatch(name, "kunit/*_test.c") else name for name in wanted]
    narrow = ["KPOOL_SUITES=" + " ".join(suites)] if suites else []
    tree = kernel.output / "tree"
    with locked(tree):
        mirror(ROOT, tree)
        return [module for directory in dict.fromkeys([".", *directories])
                for module in kbuild(kernel, tree, directory, *narrow)]


def program(name: str, arm64: bool = False, strict: bool = False) -> Path:
    """Link a C file, or a directory of them, into a static program of the same name."""
    source = ROOT / name
    if not source.exists():
        raise Error(f"{name} does not exist")
    files = sorted(source.glob("*.c")) if source.is_dir() else [source]
    binary = BUILD / ("programs-arm64" if arm64 else "programs") / source.stem
    version = (ROOT / "VERSION").read_text().strip()
    fresh = binary.with_suffix(".new")
    with locked(binary):
        tool("aarch64-linux-gnu-gcc-12" if arm64 else "gcc", "-static", "-pthread", "-O2",
             "-Wall", "-Wextra", f'-DKPOOL_VERSION="{version}"', "-o", fresh, *files, "-lm",
             strict=strict)
        fresh.replace(binary)  # another guest's run may be copying the old one
    return binary
