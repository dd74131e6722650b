# SPDX-License-Identifier: GPL-2.0
.PHONY: sim sim-faults sim-scaling

# With nothing given, ten seconds. SEED alone is that one seed.
SIM_OPTIONS = $(addprefix --seed=,$(SEED)) $(addprefix --seeds=,$(SEEDS)) \
	      $(addprefix --duration=,$(or $(DURATION),$(if $(SEED)$(SEEDS),,10))) \
	      $(addprefix --cpus=,$(CPUS)) $(addprefix --steps-from=,$(STEPS))

sim: ## Run src/ in the simulator (SEED=, SEEDS=, DURATION=, CPUS=, STEPS=)
	@$(NEED) gcc libc6-dev:/usr/include/stdio.h
	@$(MAKE) -s -j$$(nproc) -f tests/sim/Makefile
	@build/sim/sim $(SIM_OPTIONS)

sim-faults: ## Plant faults in a copy of src/, and see the simulator catch each (FAULT=)
	@$(NEED) gcc libc6-dev:/usr/include/stdio.h python3
	@python3 tests/sim/plant.py $(FAULT)

sim-scaling: ## Count what CPUs share in the simulator, from 2 to 64 of them (SEED=)
	@$(NEED) gcc libc6-dev:/usr/include/stdio.h
	@$(MAKE) -s -j$$(nproc) -f tests/sim/Makefile
	@build/sim/sim --scaling=1 $(addprefix --seed=,$(SEED))
