# SPDX-License-Identifier: GPL-2.0
# The commands. What goes into the module is in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build

NEED := scripts/need.sh
GUEST := scripts/run-guest
GUEST_KERNEL = $(or $(KERNEL),stock-6.12)
SELECTION = $(addprefix --suite ,$(SUITE)) $(addprefix --kernel ,$(KERNEL)) \
	    $(addprefix --cpus ,$(CPUS)) $(addprefix --jobs ,$(JOBS)) \
	    $(if $(CASE),--case "$$CASE")

export PYTHONPATH := $(CURDIR)/scripts
export PYTHONPYCACHEPREFIX := $(CURDIR)/build/pycache

.PHONY: modules demo test test-all shell lint clean help guest-tools

modules: ## Build kpool.ko for the running kernel, or for KDIR=
	@test -e $(KDIR)/Makefile || { \
		echo "There are no kernel headers in $(KDIR)."; \
		echo "Install them (Debian: apt install linux-headers-$$(uname -r)) or set KDIR=."; \
		echo "'make demo' and 'make test' need neither."; \
		exit 1; } >&2
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

demo: guest-tools ## Watch a pool grow, queue and refuse, in QEMU
	@$(GUEST) --kernel $(GUEST_KERNEL) samples/demo/demo.sh

test: guest-tools ## Run the tests in QEMU (SUITE=, CASE=, KERNEL=, CPUS=, JOBS=)
	@scripts/run-tests $(SELECTION)

test-all: guest-tools ## Run them on every kernel, the long ones too
	@scripts/run-tests --all $(SELECTION)

shell: guest-tools ## Open a shell in a guest with kpool loaded (KERNEL=, MODULES=)
	@$(GUEST) --kernel $(GUEST_KERNEL) $(addprefix --modules ,$(MODULES)) \
		$(addprefix --programs ,$(wildcard tools/kpoolctl))

lint: guest-tools ## Run the static checks (CHECK= for some)
	@scripts/lint.sh $(CHECK)

clean: ## Remove what was built, but not the cached kernels
	rm -rf build
	find . -path ./.git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \
		-o -name Module.symvers -o -name modules.order \) -exec rm {} +

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

guest-tools:
	@$(NEED) gcc libc6-dev:/usr/include/stdio.h libelf-dev:/usr/include/gelf.h python3 \
		qemu-system-x86:qemu-system-x86_64 kmod cpio xz-utils:xz

include $(wildcard tests/*/*.mk tools/*/*.mk packaging/*.mk)
