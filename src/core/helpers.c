// SPDX-License-Identifier: GPL-2.0
/* main.c gives these their threads. */
#include "helpers.h"

struct kthread_worker kpool_spawner;
struct kthread_worker kpool_monitor;
