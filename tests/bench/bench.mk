# SPDX-License-Identifier: GPL-2.0
.PHONY: bench
bench: guest-tools ## Compare kpool with workqueues (MODE=instructions, time, scaling or clients, ONLY=, ROUNDS=)
	@$(NEED) gnuplot-nox:gnuplot
	@python3 tests/bench/bench.py --kernel $(GUEST_KERNEL) $(addprefix --mode ,$(MODE)) \
		$(addprefix --only ,$(ONLY)) $(addprefix --rounds ,$(ROUNDS)) \
		$(addprefix --cpus ,$(CPUS))
