# SPDX-License-Identifier: GPL-2.0
.PHONY: bench-drivers
bench-drivers: guest-tools ## Compare converted drivers with their stock selves (DRIVER=, ROUNDS=, RUNTIME_MS=)
	@python3 tests/drivers/bench.py --driver "$$DRIVER" $(addprefix --rounds ,$(ROUNDS)) \
		$(addprefix --runtime-ms ,$(RUNTIME_MS))
