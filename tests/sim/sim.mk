# SPDX-License-Identifier: GPL-2.0
.PHONY: sim

# With nothing given, ten seconds. SEED alone is that one seed.
SIM_OPTIONS = $(addprefix --seed=,$(SEED)) $(addprefix --seeds=,$(SEEDS)) \
	      $(addprefix --duration=,$(or $(DURATION),$(if $(SEED)$(SEEDS),,10))) \
	      $(addprefix --cpus=,$(CPUS)) $(addprefix --steps-from=,$(STEPS))

sim: ## Run src/ in the simulator (SEED=, SEEDS=, DURATION=, CPUS=, STEPS=)
	@$(NEED) gcc libc6-dev:/usr/include/stdio.h
	@$(MAKE) -s -j$$(nproc) -f tests/sim/Makefile
	@build/sim/sim $(SIM_OPTIONS)
