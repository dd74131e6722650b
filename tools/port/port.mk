# SPDX-License-Identifier: GPL-2.0
.PHONY: port
# Through the environment, so that neither make nor the shell reads anything into the path.
port: export PORT_DIR := $(value DIR)
port: ## Convert the folder DIR= from workqueues to kpool, in place
	@test -n "$$PORT_DIR" || { echo "Name the folder: make port DIR=path" >&2; exit 2; }
	@$(NEED) coccinelle:spatch python3-dev:python3-config
	@tools/port/kpool-port -- "$$PORT_DIR"
