# SPDX-License-Identifier: GPL-2.0
"""Puts together a guest's only filesystem."""

import lzma
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import build
from .host import PATH, ROOT, SCRIPTS, Error, cached, tool
from .spec import Guest, Job


def _put(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    elif source.exists():
        shutil.copy(source, target)
    else:
        raise Error(f"{source} does not exist")


def _add_stock_modules(guest: Guest, directory: Path) -> None:
    plan = tool("modprobe", "--config=/dev/null", "--dirname", guest.kernel.path / "root",
                "--set-version", guest.kernel.release, "--show-depends", "--all",
                *guest.stock_modules)
    for line in plan.splitlines():
        if line.startswith("insmod "):
            module = Path(line.removeprefix("insmod ").strip())
            data = module.read_bytes()
            (directory / module.name.removesuffix(".xz")).write_bytes(
                lzma.decompress(data) if module.suffix == ".xz" else data)


def _add_modules(guest: Guest, root: Path) -> None:
    directory = root / "lib/modules" / guest.kernel.release
    for module in build.modules(guest.kernel, guest.modules):
        _put(module, directory / "extra" / module.name)
    (root / "modules").symlink_to(directory.relative_to(root) / "extra")
    if guest.stock_modules:
        _add_stock_modules(guest, directory)
    for name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        _put(guest.kernel.path / "modules" / name, directory / name)
    tool("depmod", "--basedir", root, guest.kernel.release)


def _add_host_program(name: str, root: Path) -> None:
    program = shutil.which(name, path=PATH)
    if not program:
        raise Error(f"the guest needs {name}, which is not installed")
    _put(Path(program), root / "bin" / name)
    for library in re.findall(r"(/\S+) \(0x", tool("ldd", program)):
        _put(Path(library), root / library.lstrip("/"))


def _settings(guest: Guest) -> str:
    values = {
        "KERNEL": guest.kernel.name,
        "CPUS": str(guest.cpus),
        "STOCK_MODULES": " ".join(guest.stock_modules),
        "COVERAGE": "y" if guest.kernel.coverage else "",
        **guest.env,
    }
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in values.items())


def create(guest: Guest, jobs: Sequence[Job], archive: Path) -> None:
    if guest.host_programs and guest.kernel.arm64:
        raise Error(f"the host's {', '.join(guest.host_programs)} cannot run on arm64")
    root = archive.with_name("root")
    busybox = cached("busybox-arm64" if guest.kernel.arm64 else "busybox")
    _put(busybox / "busybox", root / "bin/busybox")
    _put(SCRIPTS / "guest-init.sh", root / "init")
    _put(ROOT / "tests/guest/lib.sh", root / "lib.sh")
    _add_modules(guest, root)
    for name in guest.programs:
        binary = build.program(name, guest.kernel.arm64)
        _put(binary, root / "bin" / binary.name)
    for name in guest.host_programs:
        _add_host_program(name, root)
    for name, source in guest.files.items():
        _put(ROOT / source, root / name.lstrip("/"))
    (root / "settings").write_text(_settings(guest))
    (root / "jobs").mkdir()
    for number, job in enumerate(jobs):
        (root / "jobs" / f"{number:03}").write_text(job.script)

    tool("chmod", "-R", "u+w,a+rX", root)
    tool("cpio", "--quiet", "--create", "--format=newc", "--owner=0:0", "-O", archive,
         cwd=root, stdin=tool("find", ".", cwd=root))
    shutil.rmtree(root)
