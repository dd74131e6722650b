// SPDX-License-Identifier: GPL-2.0
/* main.c sets these up. */
#include "helpers.h"

struct kthread_worker kpool_spawner;
struct kthread_worker kpool_monitor;
struct workqueue_struct *kpool_wq, *kpool_plain_wq;
