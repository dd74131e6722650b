/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPOOL_SYSTEM_H
#define KPOOL_SYSTEM_H

int kpool_system_module_init(void);
void kpool_system_module_exit(void);

#endif /* KPOOL_SYSTEM_H */
