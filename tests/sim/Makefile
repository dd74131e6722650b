# SPDX-License-Identifier: GPL-2.0
# Builds the simulator, from the top of the checkout. TOP is where src/ and include/ are.

TOP := .
OUT := build/sim
SIM := tests/sim

# program/files.c stands in for those that are left out.
MODULE := $(filter-out %/sysfs.c %/parse.c %/params.c %/debugfs.c %/system.c, \
	    $(wildcard $(TOP)/src/*.c $(TOP)/src/*/*.c))
OWN := $(wildcard $(SIM)/*.c $(SIM)/*/*.c)
OBJECTS := $(MODULE:$(TOP)/%.c=$(OUT)/%.o) $(OWN:%.c=$(OUT)/%.o)

# kernel/kernel.h has all that these would declare.
WANTED := $(shell sed -n 's/^.include <\(.*\)>.*/\1/p' $$(find $(TOP)/src $(TOP)/include -name '*.[ch]'))
EMPTY := $(addprefix $(OUT)/include/,$(filter-out %/kpool.h,$(sort $(WANTED))))

# Fixed addresses and no uninitialised variables, so that a run replays.
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS := -std=gnu11 -O1 -g1 -pipe -Wall -Werror -fno-pie -fno-strict-aliasing -fcf-protection=none \
	 -fno-omit-frame-pointer -ftrivial-auto-var-init=pattern -DKPOOL_TEST_HOOKS \
	 -include $(SIM)/kernel/kernel.h -I$(TOP)/include -I$(OUT)/include \
	 $(addprefix -iquote ,$(sort $(dir $(MODULE))))

$(OUT)/sim: $(OBJECTS)
	gcc -no-pie -Wl,--wrap=kpool_admit_blocked $(SANITIZE) $(EXTRA) $^ -o $@

$(OUT)/src/%.o: $(TOP)/src/%.c $(SIM)/Makefile | $(EMPTY)
	@mkdir -p $(@D)
	gcc $(FLAGS) $(SANITIZE) $(EXTRA) -DSIM_$(if $(findstring invariant,$*),CHECKER,METERED) \
		-MMD -MP -c $< -o $@

$(OUT)/$(SIM)/%.o: $(SIM)/%.c $(SIM)/Makefile | $(EMPTY)
	@mkdir -p $(@D)
	gcc -iquote $(SIM)/machine -iquote $(SIM)/program $(FLAGS) $(CHECKED) -MMD -MP -c $< -o $@

# Only the stand-ins that touch the module's memory need to be checked.
$(patsubst %,$(OUT)/$(SIM)/machine/%.o,containers events kthread_worker locks rcu sleep thread \
	timers xarray): CHECKED := -fsanitize=address

$(EMPTY):
	@mkdir -p $(@D)
	@touch $@

-include $(OBJECTS:.o=.d)
