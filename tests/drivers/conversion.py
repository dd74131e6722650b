# SPDX-License-Identifier: GPL-2.0
"""Takes drivers from the kernel's source, converts them with make port, and equips a guest."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.host import ROOT, SCRIPTS, Error, cached, tool
from harness.kernels import Kernel
from harness.spec import Guest

HERE = Path(__file__).parent
SOURCE = "source-6.12"
PROGRAMS = {"fio": "fio", "dmsetup": "dmsetup", "mkfs.ext4": "e2fsprogs", "e2fsck": "e2fsprogs"}
STOCK_MODULES = ("null_blk", "ext4", "crc32c_generic")


@dataclass(frozen=True)
class Driver:
    name: str  # it is set up by NAME.sh
    folder: str  # in the kernel's source
    files: Sequence[str]  # patterns, from that folder
    modules: Sequence[str]  # in the order of loading
    stock_modules: Sequence[str] = ()
    modes: Sequence[str] = ()  # for NAME.sh: other set-ups, which take other paths in the driver
    controls: Sequence[str] = ()  # the same, but only to be timed


DRIVERS = (
    Driver("loop", "drivers/block", ["loop.c"], ["loop"]),
    Driver("dm-crypt", "drivers/md", ["dm-crypt.c", "dm-audit.h"], ["dm-crypt"],
           ["dm-mod", "xts", "ecb"], ["same_cpu_crypt", "no_read_workqueue"]),
    Driver("dm-delay", "drivers/md", ["dm-delay.c"], ["dm-delay"], ["dm-mod"]),
    # The target exports its queue to the transports, so they are all converted with it.
    Driver("nvmet", "drivers/nvme/target", ["*.[ch]", "Makefile", "../host/*.h"],
           ["nvmet", "nvmet-tcp"], ["nvme-tcp"], ["file"], ["unbound_host"]),
)


def choose(names: str) -> list[Driver]:
    """The drivers in a list that was typed, or all of them for an empty one."""
    known = {driver.name: driver for driver in DRIVERS}
    wanted = dict.fromkeys(names.replace(",", " ").split() or known)
    for name in wanted:
        if name not in known:
            raise Error(f"no driver is called '{name}'; there are {', '.join(known)}")
    return [known[name] for name in wanted]


def convert(driver: Driver, top: Path) -> Path:
    """Copy the driver to its usual place under top, convert it, and return its folder."""
    original, folder = cached(SOURCE) / "source" / driver.folder, top / driver.folder
    shutil.rmtree(top, ignore_errors=True)
    folder.mkdir(parents=True)
    for pattern in driver.files:
        for file in original.glob(pattern):
            copy = folder / file.relative_to(original)
            copy.parent.mkdir(exist_ok=True)
            shutil.copy(file, copy)
    if "Makefile" in driver.files:
        (folder / "Makefile").rename(folder / "Kbuild")
    else:
        (folder / "Kbuild").write_text("".join(f"obj-m += {name}.o\n" for name in driver.modules))
    tool("make", "-C", ROOT, "port", f"DIR={folder}")
    return folder


def stock_module(kernel: Kernel, name: str) -> Path:
    return Path(tool("modinfo", "--basedir", kernel.path / "root", "-k", kernel.release,
                     "--filename", name).strip())


def equip(guest: Guest, driver: Driver) -> None:
    """Give the guest the converted driver in /modules, and what it takes to run it."""
    tool(SCRIPTS / "need.sh", *(f"{package}:{name}" for name, package in PROGRAMS.items()))
    guest.modules = [str(convert(driver, guest.kernel.output / "converted" / guest.name))]
    guest.stock_modules = [*STOCK_MODULES, *driver.stock_modules]
    guest.host_programs = list(PROGRAMS)
    guest.files = {f"/files/{path.name}": path
                   for pattern in ("*.sh", "*.fio") for path in HERE.glob(pattern)}
    guest.files["/files/driver.sh"] = HERE / f"{driver.name}.sh"
    guest.env["MODULES"] = " ".join(driver.modules)
