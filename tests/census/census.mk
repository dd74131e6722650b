# SPDX-License-Identifier: GPL-2.0
.PHONY: census
census: guest-tools ## Convert and compile 50 of Debian's modules (SEED=, or MODULES=)
	@python3 tests/census/census.py $(addprefix --seed ,$(SEED)) $(MODULES)
