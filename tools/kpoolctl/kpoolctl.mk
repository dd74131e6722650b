# SPDX-License-Identifier: GPL-2.0
KPOOLCTL_LINK ?= -static

.PHONY: kpoolctl
kpoolctl: build/kpoolctl ## Build build/kpoolctl, a static program

build/kpoolctl: $(wildcard tools/kpoolctl/*.[ch]) VERSION
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -DKPOOL_VERSION='"$(file <VERSION)"' $(CPPFLAGS) $(CFLAGS) \
		$(KPOOLCTL_LINK) $(LDFLAGS) -o $@ $(filter %.c,$^)
