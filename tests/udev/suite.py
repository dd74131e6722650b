# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock-6.12
"""Runs Debian's udev with the example rules."""

import re
from pathlib import Path

from harness import guests, results
from harness.host import cached, tool
from harness.report import Case, guest_failures
from harness.suites import Target

SCRIPT = Path(__file__).with_name("udev.sh")


def run(target: Target) -> list[Case]:
    udevadm = cached("udev") / "udevadm"
    guest = target.guest("udev")
    guest.modules = ["tests/guest/fixture"]
    guest.files = {
        "/files/fixture_lib.sh": Path("tests/guest/fixture_lib.sh"),
        "/etc/udev/rules.d/90-kpool.rules": Path("packaging/udev/90-kpool.rules"),
        "/bin/udevadm": udevadm,
        **{library: Path(library) for library in re.findall(r"(/\S+) \(0x", tool("ldd", udevadm))},
    }
    result = guests.run(guest, SCRIPT.read_text())
    return results.from_shell(result.output) + guest_failures(result)
