# SPDX-License-Identifier: GPL-2.0
GCOV_BUILD := build/debug-6.12-gcov

# gcov wants each guest's counts beside the compiler's notes; gcovr adds the guests up.
.PHONY: coverage
coverage: guest-tools ## Run the tests under gcov; fails below 95% of the lines in src/
	@$(NEED) gcovr
	@rm -rf $(GCOV_BUILD)/guests
	@scripts/run-tests --kernel debug-6.12 --coverage $(SELECTION)
	@for counts in $(GCOV_BUILD)/guests/*/out/gcov; do \
		cp -R $(GCOV_BUILD)/tree/src/. $$counts; done
	gcovr --filter src/ --fail-under-line 95 $(GCOV_BUILD)/guests
