# SPDX-License-Identifier: GPL-2.0
"""Runs QEMU, with no network card and never without a time limit."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from .spec import Guest

# Init writes these into the output: the first between stages, the second as the last begins.
NEXT_STAGE = b"\x1e"
LAST_STAGE = b"\x1d"

# no_timer_check: on a busy host the kernel's test of the timer interrupt fails and panics.
# jent_mod_init: there its self-test spins long enough to count as a lockup. Only FIPS needs it.
# suppress_at_boot: there jiffies leap when the clock source changes, which RCU takes for a stall.
CMDLINE = ("console=ttyS0 loglevel=7 printk.devkmsg=on sysrq_always_enabled "
           "oops=panic panic=-1 nokaslr no_timer_check initcall_blacklist=jent_mod_init "
           "rcupdate.rcu_cpu_stall_suppress_at_boot=1")


def has_kvm() -> bool:
    """Under some hypervisors /dev/kvm opens and the guest then hangs, so ask the CPU too."""
    return (os.access("/dev/kvm", os.R_OK | os.W_OK)
            and re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()) is not None)


def _accelerator(guest: Guest) -> list[str]:
    # QEMU 7.2's cmpxchg16b can leave an earlier operand in EFLAGS, and the next interrupt then
    # double-faults. The slab allocator does without it if the CPU does not offer it.
    cpu = [] if guest.kernel.arm64 else ["-cpu", "qemu64,-cx16"]
    if guest.icount:
        return ["-accel", "tcg", "-icount", "shift=0,sleep=off", *cpu]
    if has_kvm() and not guest.kernel.arm64:
        return ["-accel", "kvm", "-cpu", "host"]
    return ["-accel", "tcg,thread=multi", *cpu]


def _machine(guest: Guest) -> list[str]:
    """The emulator, and three serial ports that Linux calls ttyS0 to ttyS2."""
    if guest.kernel.arm64:
        # The board has only one port of its own.
        return ["qemu-system-aarch64", "-machine", "virt,gic-version=3", "-cpu", "neoverse-n1",
                "-device", "pci-serial-4x,chardev1=console,chardev2=output,chardev3=files"]
    return ["qemu-system-x86_64", "-serial", "chardev:console", "-serial", "chardev:output",
            "-serial", "chardev:files"]


def _numa(guest: Guest) -> list[str]:
    cpus, memory = guest.cpus // guest.numa, guest.memory // guest.numa
    options = []
    for node in range(guest.numa):
        options += ["-object", f"memory-backend-ram,id=ram{node},size={memory}M",
                    "-numa", f"node,memdev=ram{node},cpus={node * cpus}-{(node + 1) * cpus - 1}"]
    return options if guest.numa > 1 else []


def _command(guest: Guest, console: str, output: str) -> list[str]:
    # A stock kernel patches its code as it boots, which QEMU 7.2 gets wrong with other
    # CPUs running. Init starts them afterwards.
    cmdline = f"{CMDLINE} {'maxcpus=1' if guest.kernel.stock else ''} {guest.cmdline}"
    return [*_machine(guest), "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
            *_accelerator(guest), *_numa(guest),
            "-smp", f"{guest.cpus},sockets={guest.numa}", "-m", str(guest.memory),
            "-kernel", str(guest.kernel.path / "vmlinuz"), "-initrd", "initramfs",
            "-append", cmdline,
            "-chardev", f"{console},id=console", "-chardev", f"{output},id=output",
            "-chardev", "file,path=out.tar.gz,id=files"]


def _dump_stacks(qemu: subprocess.Popen[bytes], log: Path) -> None:
    """Have SysRq log what each CPU and each task is doing."""
    assert qemu.stdin
    for key in (b"l", b"t"):
        for keys in (b"\x01b", key):  # Ctrl-A b is a serial break
            qemu.stdin.write(keys)
            time.sleep(0.2)
        for _ in range(15):
            size = log.stat().st_size
            time.sleep(1)
            if log.stat().st_size == size:
                break


def _watch(qemu: subprocess.Popen[bytes], output: Path, limits: Sequence[int],
           stream: bool) -> int | None:
    stage, started = 0, time.monotonic()
    with open(output, "rb") as reader:
        while True:
            exited = qemu.poll() is not None
            data = reader.read()
            if stream:
                sys.stdout.buffer.write(data.translate(None, NEXT_STAGE + LAST_STAGE))
                sys.stdout.buffer.flush()
            if exited:
                return None
            if NEXT_STAGE in data or LAST_STAGE in data:
                last = len(limits) - 1
                stage = last if LAST_STAGE in data else min(stage + data.count(NEXT_STAGE), last)
                started = time.monotonic()
            if time.monotonic() - started > limits[stage]:
                return limits[stage]
            time.sleep(0.05)


def run(guest: Guest, directory: Path, limits: Sequence[int], stream: bool) -> int | None:
    """Boot, allowing each stage its limit in seconds. Return the limit that ran out, if any."""
    log, output = directory / "kernel.log", directory / "output.log"
    output.touch()
    command = _command(guest, console="stdio,mux=on", output=f"file,path={output.name}")
    with open(log, "wb") as console, subprocess.Popen(
            command, cwd=directory, stdin=subprocess.PIPE, stdout=console, bufsize=0) as qemu:
        try:
            exceeded = _watch(qemu, output, limits, stream)
            if exceeded:
                _dump_stacks(qemu, log)
            return exceeded
        finally:
            qemu.kill()


def interact(guest: Guest, directory: Path, limit: int) -> None:
    """Boot with the jobs' serial port on the user's terminal."""
    command = _command(guest, console="file,path=kernel.log", output="stdio,mux=on,signal=off")
    subprocess.run(["timeout", "--foreground", str(limit), *command], cwd=directory)
