# SPDX-License-Identifier: GPL-2.0
.PHONY: test-install
test-install: guest-tools deb ## Install in scratch systems, and boot (METHOD=)
	@$(NEED) git bubblewrap:bwrap lintian
	@tests/install/run $(addprefix --method ,$(METHOD))
