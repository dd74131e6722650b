# SPDX-License-Identifier: GPL-2.0

.PHONY: torture
torture: guest-tools ## Torture random pools (SEED=, SEEDS=, DURATION=, KERNEL=, CPUS=, NODES=, SELF_CHECK=y)
	@$(GUEST) --kernel $(GUEST_KERNEL) $(addprefix --cpus ,$(CPUS)) \
		$(addprefix --numa ,$(NODES)) \
		--timeout $$(awk 'BEGIN { printf "%d", 900 + ARGV[1] * (ARGV[2] + 10) }' \
			'$(or $(SEEDS),1)' '$(or $(DURATION),30)') \
		$(foreach name,SEED SEEDS DURATION SELF_CHECK,--env '$(name)=$($(name))') \
		tests/torture/torture.sh
