/* SPDX-License-Identifier: GPL-2.0 */
/* The files in sysfs and debugfs. Removal waits for their readers and writers. */
#ifndef KPOOL_FILES_H
#define KPOOL_FILES_H

struct kpool;

int kpool_sysfs_module_init(void);
void kpool_sysfs_module_exit(void);
int kpool_sysfs_add(struct kpool *pool);
void kpool_sysfs_announce(struct kpool *pool);
void kpool_sysfs_remove(struct kpool *pool);
void kpool_sysfs_notify_health(struct kpool *pool);

void kpool_debugfs_module_init(void);
void kpool_debugfs_module_exit(void);
void kpool_debugfs_add(struct kpool *pool);
void kpool_debugfs_remove(struct kpool *pool);

#endif /* KPOOL_FILES_H */
