# SPDX-License-Identifier: GPL-2.0
obj-m := kpool.o
kpool-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/src/*.c $(src)/src/*/*.c)))
ccflags-y := -I$(src)/include
CFLAGS_src/main.o := -DKPOOL_VERSION='"$(shell cat $(src)/VERSION)"'

GCOV_PROFILE := $(KPOOL_GCOV)
